"""The terms in the rows of a table."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ...corpus.account import Cause
from ...corpus.files.fields import label_name
from ...corpus.files.input_file import InputFile, Row
from ...corpus.files.table_writing import unguarded
from ...corpus.files.tables import HEADING, WORKBOOK_SUFFIXES, check_width
from ...corpus.files.workbooks import DateCell
from ...corpus.records import Place
from .columns import NOTES, Columns, without_last_blanks
from .entries import Term
from .header import find_columns

# The terms of a file or sheet with this name have no type.
UNTYPED_NAME = "unknown"

NAMED_BY_FILE = Cause(
    "label-from-name", "noted", "list", "with no label column, the list's name is the label"
)
NO_TERM = Cause("no-term", "dropped", "row", "the row has no term")
ROUNDED_ID = Cause(
    "id-rounded",
    "dropped",
    "ID",
    "a spreadsheet has rounded the ID; format its column as text, and enter the IDs again",
)
COMMAS = Cause(
    "synonyms-by-comma",
    "noted",
    "list",
    "commas part the synonyms in a cell; if they belong to the names, part those by |",
)

# A spreadsheet's errors, in any language, and what people and programs put in an empty cell.
_is_error = re.compile(r"#(N/[AD]|NV|[^\W\d][\w/]*[!?])").fullmatch
_is_nothing = re.compile(r"\W*|(?i:n/a|none|null)|nan|NaN|NA|\\N").fullmatch
_is_rounded = re.compile(r"\d([.,]\d+)?[eE]\+\d+").fullmatch
# Not inside brackets, as in t(9;22).
_OUTSIDE = r"(?![^(\[]{0,100}[)\]])"
_BETWEEN_TERMS = re.compile(rf"\||(?<!&amp)[;；]{_OUTSIDE}")
_BETWEEN_SYNONYMS = re.compile(rf"[|\n]|(?:[;；、]| / ){_OUTSIDE}")
# Not as in 1,2-DMH and N,N-dimethylamine.
_COMMA = re.compile(rf"(?:，|, |(?<=\w[^\W\d]),|(?<=\w\w),(?=[^\W\d]{{2}})){_OUTSIDE}")


def table_terms(rows: list[Row], name: str, file: InputFile) -> Iterator[Term]:
    rows = [row for row in map(_without_notes, rows) if any(row.cells)]
    if not rows:
        return
    columns = find_columns(rows, name, file.options, file.account)
    for row in rows[: columns.start]:
        file.account.add(HEADING, row.place, " ".join(row.cells).strip())
    body = rows[columns.start :]
    if columns.start:
        header = without_last_blanks(rows[columns.start - 1].cells)
        size = len(header)
        body = [row for row in body if row.cells[:size] != header or any(row.cells[size:])]
    if columns.width > 1:
        body = [row for row in body if row.cells[1:] or not row.cells[0].startswith(("#", "```"))]
    if file.suffix not in WORKBOOK_SUFFIXES:
        for row in body:
            check_width(row, columns.width)
    yield from row_terms(body, columns, name, file)


def row_terms(rows: list[Row], columns: Columns, name: str, file: InputFile) -> Iterator[Term]:
    if not rows:
        return
    default = label_from_name(name, rows[0].place, file) if columns.label is None else None
    between = dict.fromkeys(columns.synonyms, _BETWEEN_SYNONYMS)
    between |= {column: _synonym_separator(rows, column, file) for column in columns.listing}
    # Labels are few, so each is parsed once.
    labels_in: dict[str, Sequence[str | None]] = {}
    layout = columns.layout()
    for row in rows:
        names = _names(row, columns.term, _BETWEEN_TERMS)
        synonyms = [s for i in between for s in _values(row, i, between[i])]
        if not (names or synonyms):
            file.account.add(NO_TERM, row.place, row.cells)
        if (cell := row.cell(columns.label)) not in labels_in:
            labels_in[cell] = _values(row, columns.label, _BETWEEN_TERMS) or [default]
        kb_id = "" if columns.id is None else "|".join(_values(row, columns.id, _BETWEEN_TERMS))
        if _is_rounded(kb_id):
            file.account.add(ROUNDED_ID, row.place, kb_id)
            kb_id = ""
        for number, text in enumerate(texts := names + synonyms):
            synonym_of = texts[0] if number else ""
            for label in labels_in[cell]:
                yield Term(text, label, row.place, kb_id, number > 0, None, synonym_of, layout)


def cell_for(name: str) -> str:
    """What to put in a list's term column, so that it reads as this one name."""
    is_plain = _names(Row(Place(""), [name]), 0, _BETWEEN_TERMS) == [name]
    return name if is_plain and not name.startswith("#") else json.dumps([name], ensure_ascii=False)


def label_from_name(name: str, place: Place, file: InputFile) -> str | None:
    if name.casefold() == UNTYPED_NAME:
        return None
    file.account.add(NAMED_BY_FILE, Place(place.file), label := label_name(name, place))
    return label


def _without_notes(row: Row) -> Row:
    return Row(row.place, row.cells[: row.cells.index(NOTES)]) if NOTES in row.cells else row


def _synonym_separator(rows: list[Row], column: int, file: InputFile) -> re.Pattern:
    """Names hold commas too, so these part synonyms only where nothing else does."""
    cells = [(row, cell) for row in rows if (cell := row.cell(column))]
    with_commas = [(row.place, cell) for row, cell in cells if _COMMA.search(cell)]
    if not with_commas or any(_BETWEEN_SYNONYMS.search(c) for _, c in cells):
        return _BETWEEN_SYNONYMS
    file.account.add(COMMAS, *with_commas[0])
    return _COMMA


def _values(row: Row, column: int | None, between: re.Pattern) -> list[str]:
    return [name for name in _names(row, column, between) if not _is_nothing(name)]


def _names(row: Row, column: int | None, between: re.Pattern) -> list[str]:
    cell = row.cell(column)
    if isinstance(cell, DateCell):
        raise row.place.error(
            f"the spreadsheet holds a cell of this row as the date {cell}. "
            "Format the column as text, and type it again."
        )
    if not (cell := unguarded(cell)) or _is_error(cell):
        return []
    if cell.startswith(("['", '["', "[]")):
        # A list, as JSON and pandas write one.
        with suppress(ValueError, SyntaxError, MemoryError, RecursionError):
            return [name for each in ast.literal_eval(cell) if (name := str(each).strip())]
    if not between.search(cell):
        return [cell]
    return [name for each in between.split(cell) if (name := each.strip())]
