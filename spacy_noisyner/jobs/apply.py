"""`apply`: tags its input shard by shard, and keeps the shards until all are written."""

import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import srsly
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..corpus.account import Account, plural
from ..corpus.formats._docbin_writer import LOST_USER_DATA, write_docbin
from ..corpus.formats.docbin import docs_in
from ..corpus.grouping import group_by_size
from ..corpus.language import load_pipeline
from ..corpus.options import NO_OPTIONS, ReadOptions
from ..corpus.predicting import labelled_by
from ..corpus.progress import with_progress
from ..corpus.reading import count_doc, read_texts
from ..corpus.records import Place
from ..errors import InputError, NoisyNerError
from ..log import logger, showing_log
from ..output import Claim, digest, digest_files, write_file
from ..pipeline.term_linker import packed_index
from ..sources.terms import LinkCounts, TermIndex
from .cluster import Cluster, connect
from .corpus_output import CorpusOutput
from .device import use_gpu
from .entity_tables import with_document_name
from .results import CorpusResult
from .sources import Sources, Where, as_paths, files_read, pipeline_folders
from .table_output import TABLE_FORMATS, TableOutput, table_format

WORDS_IN_SHARD = 20_000
SHARD_FORMAT = b"1"

# Where a shard belongs, and its content.
Shard = tuple[Path, bytes]


@showing_log()
def apply(
    model: Where,
    texts: Sources,
    output: Where | None = None,
    *,
    terms: Where | Iterable[Where] | None = None,
    to: str | None = None,
    account_file: Where | None = None,
    gpu_id: int = -1,
    ray: str | None = None,
    options: ReadOptions = NO_OPTIONS,
) -> CorpusResult:
    """Find entities with a trained pipeline. Labels that the texts have are replaced.

    model: A pipeline's folder or name.
    texts: A file, folder or zip in any supported format, a list of those, or Docs.
    output: The file to write: a corpus, or tables in .xlsx, .csv or .tsv. A stopped job then
        resumes. Without one, the result holds the Docs.
    terms: A term list, or several, whose IDs the entities get in place of any others.
    to: The output's format, if its suffix does not say.
    account_file: Where to write the account as JSON.
    gpu_id: The GPU to use, or -1 for the CPU.
    ray: The HOST:PORT of a Ray cluster to work on.
    options: How to read the texts and the lists.
    """
    with ExitStack() as stack:
        paths, lists = (stack.enter_context(as_paths(each)) for each in (texts, terms or None))
        inputs = [*files_read(paths, options), *lists, *pipeline_folders(model)]
        out = _output(output, to, account_file, inputs)
        use_gpu(gpu_id)
        cluster = stack.enter_context(connect(ray))
        nlp = load_pipeline(str(model))
        index = TermIndex.from_paths(lists, nlp, options, out.account) if lists else None
        claim = stack.enter_context(out.claimed())
        folder = claim.work if claim else Path(stack.enter_context(TemporaryDirectory()))
        docs = (
            with_document_name(doc, record.place, paths) if isinstance(out, TableOutput) else doc
            for record, doc in read_texts(paths, nlp, options, out.account)
        )
        groups = group_by_size(with_progress(docs, "Tagging"), WORDS_IN_SHARD)
        contents = (_to_bytes(group, paths[0], out.account) for group in groups)
        shards = _tag_shards(contents, str(model), nlp, folder, cluster)
        place = Place(str(output or "The corpus"))
        # IDs are given after the shards, so a stopped run resumes with a changed list too.
        tagged = (doc for path in shards for doc in _read_shard(path, nlp, out.account, place))
        if isinstance(out, TableOutput):
            result = out.write_under(cast(Claim, claim), tagged, index or packed_index(nlp))
        elif index:
            counts = LinkCounts()
            result = replace(out.write_under(claim, _linked(tagged, index, counts)), links=counts)
        else:
            result = out.write_under(claim, tagged)
        for shard in folder.glob("*.shard"):
            shard.unlink()
        return result


def _output(
    path: Where | None, to: str | None, account_file: Where | None, inputs: list[Path]
) -> CorpusOutput | TableOutput:
    if path and (format := table_format(path, to)):
        return TableOutput(path, format, account_file, inputs)
    try:
        return CorpusOutput(path, to, account_file, inputs)
    except InputError as error:
        raise InputError(f"{error} For a table: {', '.join(TABLE_FORMATS)}.") from None


def _linked(docs: Iterable[Doc], index: TermIndex, counts: LinkCounts) -> Iterator[Doc]:
    for doc in docs:
        for span, link in index.link_entities(doc):
            counts.add(span.text, span.label_, link)
        yield doc


def _tag_shards(
    contents: Iterable[bytes], model: str, nlp: Language, folder: Path, cluster: Cluster | None
) -> list[Path]:
    """A shard's name covers the model and the text, so none that is kept can be stale."""
    identity, paths = _identity(model, nlp), []
    kept = set(folder.glob("*.shard"))

    def missing() -> Iterator[Shard]:
        seen = set(kept)
        for content in contents:
            paths.append(path := folder / f"{digest([SHARD_FORMAT, identity, content])}.shard")
            if path not in seen:
                seen.add(path)
                yield path, content

    if cluster:
        tagged = cluster.map(partial(_tag_on_worker, model, identity), missing())
    else:
        tagged = (_tag(nlp, shard) for shard in missing())
    for path, content in tagged:
        with write_file(path) as stream:
            stream.write(content)
    if n_kept := len(kept.intersection(paths)):
        logger.info(
            f"Resumed: an earlier run had tagged {n_kept:,} of {plural(len(paths), 'shard')}."
        )
    return paths


def _identity(model: str, nlp: Language) -> bytes:
    return (digest_files(nlp.path) if nlp.path else model).encode()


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
