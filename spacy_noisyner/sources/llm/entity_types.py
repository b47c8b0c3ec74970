"""The table of the types to ask for."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

from spacy.vocab import Vocab

from ...corpus.account import Account
from ...corpus.files.archives import input_files
from ...corpus.files.input_file import InputFile, Row, undecodable_line
from ...corpus.files.tables import HEADER_ROWS, HEADING, WORKBOOK_SUFFIXES, check_width, sheets
from ...corpus.options import ReadOptions
from ...corpus.records import Place, show
from ...corpus.spelling import label_key
from ..terms.headings import Role, plain, read_heading

MAX_TYPES = 200

_DESCRIPTIONS = (
    "desc",
    "definition",
    "definicion",
    "meaning",
    "explanation",
    "描述",
    "说明",
    "定义",
)


class EntityTypes:
    def __init__(self, descriptions: dict[str, str]) -> None:
        self.descriptions = descriptions
        self._by_key = {label_key(label): label for label in descriptions}

    def spelled(self, label: str) -> str | None:
        """The label as the table spells it, if the table has it."""
        return self._by_key.get(label_key(label))


def read_types(path: Path, vocab: Vocab, options: ReadOptions, account: Account) -> EntityTypes:
    """The encoding in `options` is the texts', so only a table that is not UTF-8 takes it."""
    types: dict[str, tuple[str, str]] = {}
    with ExitStack() as cleanup:
        for file in input_files(path, vocab, options, account, cleanup):
            if options.encoding and not undecodable_line(file.path, "utf-8"):
                file.options = replace(options, encoding=None)
            for place, label, description in _rows(file):
                if types.setdefault(label_key(label), (label, description))[1] != description:
                    raise place.error(f"the label {show(label)} has two descriptions. Keep one.")
                if len(types) > MAX_TYPES:
                    raise place.error(f"the limit is {MAX_TYPES} types. Give each type one row.")
    if not types:
        raise Place(str(path)).error(
            "holds no types. Give a CSV, TSV or xlsx table with the header 'label,description', "
            "and rows such as 'DRUG,a medicine or its brand name'."
        )
    return EntityTypes(dict(types.values()))


def _rows(file: InputFile) -> Iterator[tuple[Place, str, str]]:
    for _, rows in sheets(file):
        for row in islice(rows, HEADER_ROWS):
            if columns := _columns(row):
                yield from _body(rows, row, columns, file)
                break
            file.account.add(HEADING, row.place, " ".join(row.cells).strip())


def _columns(row: Row) -> tuple[int, int] | None:
    roles = [
        Role.DESCRIPTION
        if plain(cell).removesuffix("s") in _DESCRIPTIONS
        else (heading := read_heading(cell)) and heading.role
        for cell in row.cells
    ]
    # With no column of labels, one headed "name" or "entity" has them.
    label = Role.LABEL if Role.LABEL in roles else Role.TERM
    if label in roles and Role.DESCRIPTION in roles:
        return roles.index(label), roles.index(Role.DESCRIPTION)
    return None


def _body(
    rows: Iterator[Row], header: Row, columns: tuple[int, int], file: InputFile
) -> Iterator[tuple[Place, str, str]]:
    for row in rows:
        if row.cells == header.cells or not re.search(r"\w", "".join(row.cells)):
            continue
        if row.cells[0].startswith("#") and not any(row.cells[1:]):
            file.account.add(HEADING, row.place, row.cells[0])
            continue
        if file.suffix not in WORKBOOK_SUFFIXES:
            check_width(row, len(header.cells))
        label, description = (" ".join(row.cell(column).split()) for column in columns)
        if not (label and description):
            raise row.place.error(
                f"the row {show(row.cells)} has no {'description' if label else 'label'}. "
                "Fill it in, or delete the row."
            )
        if label == "O":
            raise row.place.error("O is the tag of words outside any entity. Delete the row.")
        yield row.place, label, description
