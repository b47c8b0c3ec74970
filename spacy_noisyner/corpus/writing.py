"""Writes Docs in any format that has a writer. A file appears whole or not at all."""

from collections.abc import Iterable
from pathlib import Path

from spacy.tokens import Doc

from ..output import write_file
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
    with write_file(path) as stream:
        write(placed, stream, account or Account())
