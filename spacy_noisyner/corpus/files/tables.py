"""The rows of a CSV, TSV or xlsx file, as text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ...errors import NoisyNerError
from ..account import Cause
from ..limits import MAX_RECORD_CHARS
from ..records import show
from .input_file import InputFile, Row
from .workbooks import workbook_sheets

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *WORKBOOK_SUFFIXES)
# A header may stand this far down, under titles and notes.
HEADER_ROWS = 10
_DELIMITERS = "\t;,|"

HEADING = Cause("heading", "noted", "line", "a header, title or comment is skipped")
OTHER_SHEET = Cause("sheet-skipped", "dropped", "sheet", "the sheet has no text column")


def sheets(file: InputFile) -> Iterator[tuple[str, Iterator[Row]]]:
    """Each sheet's name and its rows that are not empty. A text file is one nameless sheet."""
    if file.suffix in WORKBOOK_SUFFIXES:
        yield from workbook_sheets(file)
    else:
        yield "", delimited_rows(file, find_delimiter(file))


def find_delimiter(file: InputFile) -> str:
    """The delimiter that gives the most lines the same number of cells.

    `csv.Sniffer` gives up on a table with a title above it, or with one column.
    """
    if file.head and (declared := re.fullmatch(r"sep=(.)", file.head[0])):
        return declared[1]
    csv.field_size_limit(MAX_RECORD_CHARS)

    def agreement(delimiter: str) -> int:
        rows = csv.reader(file.head, delimiter=delimiter, skipinitialspace=True)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    best = max(_DELIMITERS, key=agreement)
    if file.suffix in (".tsv", ".tab"):
        return best if agreement(best) > 0.7 * len(file.head) and not agreement("\t") else "\t"
    return best if agreement(best) else ","


def delimited_rows(file: InputFile, delimiter: str) -> Iterator[Row]:
    csv.field_size_limit(MAX_RECORD_CHARS)
    # Programs write TSV with no quoting at all, so there a stray quote is text.
    quoted = delimiter != "\t" or _is_well_quoted(file)
    for row in _parse(file, delimiter, quoted):
        first = row.cell(0)
        is_fence = first.startswith("```") and len(row.cells) == 1 and "\n" not in first
        if any(row.cells) and not (is_fence or (row.place.line == 1 and first.startswith("sep="))):
            yield row


def peek(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
    """The rows that may hold the header, and all the rows."""
    head = list(islice(rows, HEADER_ROWS))
    return head, chain(head, rows)


def check_width(row: Row, width: int) -> None:
    if any(row.cells[width:]):
        raise row.place.error(
            f"{show(row.cells)} has more cells than the table has columns ({width}). "
            "Put double quotes round a cell that holds the delimiter."
        )


def _is_well_quoted(file: InputFile) -> bool:
    try:
        cells = (cell for row in _parse(file, "\t", True) for cell in row.cells)
        return not any("\t" in cell and "\n" in cell for cell in cells)
    except NoisyNerError:
        return False


def _parse(file: InputFile, delimiter: str, quoted: bool) -> Iterator[Row]:
    # Spaces after a closing quote are stray, but the strict parser would stop at them.
    stray = re.compile(f'(?<=[^"{re.escape(delimiter)} ]") +(?={re.escape(delimiter)}|\r?$)')
    indented = re.compile(rf'(^|{re.escape(delimiter)})"?\s')
    dialect: dict[str, Any] = {"delimiter": delimiter, "quotechar": '"' if quoted else None}
    own_lines: list[str] = []

    def lines() -> Iterator[str]:
        for _, text in file.lines(keep_ends=True):
            own_lines.append(text)
            yield stray.sub("", text) if '" ' in text and not text.count('"') % 2 else text

    reader = csv.reader(lines(), skipinitialspace=True, strict=True, **dialect)
    line = 1
    try:
        for cells in reader:
            typed = csv.reader(own_lines, **dialect) if indented.search(own_lines[0]) else None
            yield Row(file.at(line), [cell.strip() for cell in cells], next(typed) if typed else ())
            line = reader.line_num + 1
            own_lines.clear()
    except csv.Error as error:
        raise file.at(line).error(
            f"the quotes in this row do not pair up ({error}). Close the cell's quotes, "
            'and write a quote inside it as "".'
        ) from None
