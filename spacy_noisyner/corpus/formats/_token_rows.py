"""The rows of a column file or workbook, as cells."""

import csv
import re
from collections.abc import Iterator

from ..files.input_file import InputFile, Row
from ..files.tables import OTHER_SHEET, WORKBOOK_SUFFIXES, peek, sheets

# What stands between the columns. With the last two, as in "Rome|NNP|B-LOC", spaces part the rows.
DELIMITERS = ("\t", " ", ",", ";", "|", "/")
_SPACES = re.compile("[ \t]+")


def token_rows(file: InputFile, delimiter: str, width: int = 2) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row, with its line. A row of none ends a sentence."""
    if file.suffix in WORKBOOK_SUFFIXES:
        return (row for _, sheet in sheets(file) for row in _sheet_rows(sheet, file))
    if delimiter in "|/":
        return _joined_rows(file, delimiter, width)
    return ((number, _split(line, delimiter)) for number, line in file.lines())


def _sheet_rows(sheet: Iterator[Row], file: InputFile) -> Iterator[tuple[int, list[str]]]:
    head, rows = peek(sheet)
    if head and not any(any(row.cells[1:]) for row in head):
        file.account.add(OTHER_SHEET, head[0].place)
        return
    last = 0
    for row in rows:
        line = row.place.line or 0
        if line > last + 1 or not last:
            yield line, []
        last = line
        yield line, _trimmed([str(cell) for cell in row.cells])


def _joined_rows(file: InputFile, mark: str, width: int) -> Iterator[tuple[int, list[str]]]:
    is_sentence = any(len(line.split()) > 1 for line in file.head if mark in line)
    for number, line in file.lines():
        pieces = _SPACES.split(line.strip(" \t")) if line.strip() else []
        yield from ((number, piece.rsplit(mark, width - 1)) for piece in pieces)
        if is_sentence or not pieces:
            yield number, []


def _split(line: str, delimiter: str) -> list[str]:
    """Only ASCII spaces and tabs are padding: U+3000 and NBSP are tokens."""
    # R quotes every cell, whatever the delimiter. No bare tag ends in a quote.
    if delimiter in ",;" or (line[:1] == '"' == line[-1:] and f'"{delimiter}"' in line):
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    elif delimiter == "\t" and "\t" in line:
        cells = line.split("\t")
    else:
        return _SPACES.split(line.strip(" \t")) if line[:1] not in " \t" else _indented(line)
    # A cell of nothing but spaces is the token " ".
    return _trimmed([cell.strip(" \t") or cell[:1] for cell in cells])


def _indented(line: str) -> list[str]:
    """A tag with only white space before it belongs to that white space."""
    cells = _SPACES.split(line.strip(" \t")) if line.strip() else []
    return [" ", *cells] if len(cells) == 1 else cells


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells
