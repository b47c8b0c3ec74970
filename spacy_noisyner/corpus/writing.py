"""Writes Docs in any format that has a writer. A file appears whole or not at all."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from spacy.tokens import Doc

from .account import Account
from .formats import choose_writer
from .records import Place


def write_docs(
    docs: Iterable[Doc],
    path: Path,
    format: str | None = None,
    account: Account | None = None,
    name: str = "",
) -> None:
    """Write in `format`, or in the one that the suffix names.

    `account` is told of any loss, under `name` if the file is to be moved there.
    """
    path = Path(path)
    write = choose_writer(path, format)
    placed = ((Place(name or str(path), record=number), doc) for number, doc in enumerate(docs, 1))
    with atomic_file(path) as stream:
        write(placed, stream, account or Account())


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A stream that becomes `path` if the block succeeds, and leaves nothing if it fails."""
    if path.exists() and not path.is_file():
        raise Place(str(path)).error("is a folder or a device. Name a file to write.")
    # Through a link, it is the file behind it that is replaced.
    target = path.resolve()
    draft = target.with_name(f".noisyner-{uuid.uuid4().hex}.tmp")
    with new_parents(path):
        try:
            with _open_draft(draft, path) as stream:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        except BaseException:
            with suppress(OSError):
                draft.unlink(missing_ok=True)
            raise


@contextmanager
def new_parents(path: Path) -> Iterator[None]:
    """Make the folders above `path`. If the block fails, those still empty are removed again."""
    new_folders = [folder for folder in path.resolve().parents if not folder.exists()]
    try:
        with refusing_unwritable(path):
            path.resolve().parent.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        with suppress(OSError):
            for folder in new_folders:
                folder.rmdir()
        raise


@contextmanager
def refusing_unwritable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Place(str(path)).error(
            f"cannot be written ({error.strerror}). Choose another place."
        ) from None


def _open_draft(draft: Path, path: Path) -> BinaryIO:
    with refusing_unwritable(path):
        return draft.open("xb")
