"""What a job is given, and the files that lie behind it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.account import Account
from ..corpus.options import ReadOptions
from ..corpus.progress import with_progress
from ..corpus.reading import companions, read_docs
from ..corpus.writing import write_docs
from ..errors import InputError

Where = str | PathLike[str]
# A file, folder or zip in any supported format, or Docs.
Source = Where | Iterable[Doc]
Sources = Source | Iterable[Where]


@contextmanager
def as_paths(sources: Sources | None) -> Iterator[list[Path]]:
    """Docs become a temporary file, so that they are checked and counted as any input is."""
    if sources is None:
        yield []
        return
    items = [sources] if isinstance(sources, str | PathLike) else list(sources)
    paths = [Path(item) for item in items if not isinstance(item, Doc)]
    if not (docs := [item for item in items if isinstance(item, Doc)]) and paths:
        yield paths
        return
    with TemporaryDirectory(prefix="noisyner-") as folder:
        write_docs(docs, file := Path(folder, "docs.spacy"))
        yield [*paths, file]


def optional_path(where: Where | None) -> Path | None:
    """project.yml can leave a file out only by passing "", which `Path` takes for a folder."""
    return Path(where) if where else None


def files_read(paths: Iterable[Path | None], options: ReadOptions) -> list[Path]:
    return [file for path in paths if path for file in (path, *companions(path, options))]


def pipeline_folders(*models: Where | None) -> list[Path]:
    """Where these pipelines lie, whether installed or not, found without loading them."""
    folders = []
    for model in map(str, filter(None, models)):
        folders.append(Path(model))
        with suppress(ValueError):
            if model.isidentifier() and (spec := find_spec(model)) and spec.origin:
                folders.append(Path(spec.origin).parent)
    return [folder for folder in folders if folder.exists()]


def read_labelled(path: Path, nlp: Language, options: ReadOptions, account: Account) -> list[Doc]:
    docs = list(with_progress(read_docs(path, nlp, options, account), "Reading"))
    if not any(doc.has_annotation("ENT_IOB") for doc in docs if len(doc)):
        raise InputError(f"{path} has no labels. Give a file with labelled text.")
    return docs
