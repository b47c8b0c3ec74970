"""`noisyner apply`: tags its input shard by shard, and keeps the shards until all are written."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

import srsly
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from tqdm import tqdm

from ..corpus.account import Account, plural
from ..corpus.formats._docbin_writer import LOST_USER_DATA, write_docbin
from ..corpus.formats.docbin import docs_in
from ..corpus.grouping import group_by_size
from ..corpus.language import load_pipeline
from ..corpus.options import ReadOptions
from ..corpus.predicting import labelled_by
from ..corpus.reading import count_doc, read_texts
from ..corpus.records import Place
from ..errors import NoisyNerError
from ..output import claim, write_file
from .cluster import Cluster
from .device import use_gpu
from .job_data import Report
from .stamp import checksum

WORDS_IN_SHARD = 20_000
SHARD_FORMAT = b"1"

# Where a shard belongs, and its content.
Shard = tuple[Path, bytes]


@contextmanager
def tagging(
    model: str,
    texts: Path,
    output: Path,
    options: ReadOptions,
    account: Account,
    cluster: Cluster | None,
    report: Report,
) -> Iterator[Iterator[Doc]]:
    """Give the tagged texts to a block that writes `output`. If it fails, the next call resumes."""
    nlp = load_pipeline(model)
    if nlp.path and output.resolve().is_relative_to(nlp.path.resolve()):
        raise NoisyNerError(f"{output} is inside the pipeline's folder. Choose a place outside.")
    identity = _identity(model, nlp)

    def tagged_docs(folder: Path) -> Iterator[Doc]:
        paths: list[Path] = []
        docs = (doc for _, doc in read_texts([texts], nlp, options, account))
        groups = group_by_size(docs, WORDS_IN_SHARD)
        contents = (_to_bytes(group, texts, account) for group in groups)
        shards = _missing_shards(contents, identity, folder, paths)
        if cluster:
            tagged = cluster.map(partial(_tag_on_worker, model, identity), shards)
        else:
            tagged = (_tag(nlp, shard) for shard in shards)
        n_new = 0
        for path, content in tqdm(tagged, "Tagging", unit=" shards", leave=False, disable=None):
            with write_file(path) as stream:
                stream.write(content)
            n_new += 1
        if n_kept := len(set(paths)) - n_new:
            report(
                f"Resumed: an earlier run had tagged {n_kept:,} of {plural(len(paths), 'shard')}."
            )
        for path in paths:
            yield from _read_shard(path, nlp, account, Place(str(output)))

    with claim(output.with_name(output.name + "-shards")) as claimed:
        yield tagged_docs(claimed.work)
        for shard in claimed.work.glob("*.shard"):
            shard.unlink()


def _identity(model: str, nlp: Language) -> bytes:
    return checksum(nlp.path) if nlp.path else model.encode()


def _missing_shards(
    contents: Iterable[bytes], identity: bytes, folder: Path, paths: list[Path]
) -> Iterator[Shard]:
    """Lists every shard in `paths`. A name covers the model and the text, so none can be stale."""
    seen = set()
    for content in contents:
        name = hashlib.sha256(SHARD_FORMAT + identity + content).hexdigest()
        paths.append(path := folder / f"{name}.shard")
        if name not in seen and not path.exists():
            yield path, content
        seen.add(name)


def _tag(nlp: Language, shard: Shard) -> Shard:
    path, content = shard
    losses = Account()
    docs = docs_in(DocBin().from_bytes(content), nlp.vocab)
    tagged = _to_bytes(labelled_by(nlp, docs), path, losses)
    return path, srsly.msgpack_dumps([tagged, losses.count(LOST_USER_DATA.name)])


def _tag_on_worker(model: str, identity: bytes, shard: Shard, gpu_id: int) -> Shard:
    return _tag(_workers_pipeline(model, identity, gpu_id), shard)


@lru_cache(maxsize=1)
def _workers_pipeline(model: str, identity: bytes, gpu_id: int) -> Language:
    use_gpu(gpu_id)
    nlp = load_pipeline(model)
    if _identity(model, nlp) != identity:
        raise NoisyNerError(f"{model} is another pipeline there. Give every node the same one.")
    return nlp


def _to_bytes(docs: Iterable[Doc], source: Path, account: Account) -> bytes:
    stream = io.BytesIO()
    write_docbin(((Place(str(source)), doc) for doc in docs), stream, account)
    return stream.getvalue()


def _read_shard(path: Path, nlp: Language, account: Account, output: Place) -> Iterator[Doc]:
    try:
        content, n_lost = srsly.msgpack_loads(path.read_bytes())
        stored = DocBin().from_bytes(content)
    except (ValueError, TypeError) as error:
        raise NoisyNerError(f"{path} is damaged. Delete it, and run this again.") from error
    if n_lost:
        account.add(LOST_USER_DATA, output, count=n_lost)
    return (count_doc(doc, account) for doc in docs_in(stored, nlp.vocab))
