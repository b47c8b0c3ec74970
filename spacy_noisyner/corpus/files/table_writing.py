"""Writes tables row by row, as a workbook or as delimited text. No text becomes a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain, count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ..account import Account, Cause
from ..records import Place

# Excel's limit, less the header.
ROWS_IN_SHEET = 1_048_575
TEXT, WHOLE, SHARE = "@", "0", "0.00"

CELL_CUT = Cause("cell-cut", "not written", "cell", "a cell holds only 32,767 characters")

# After any apostrophes, so that the one we add can be told from a text's own.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
# Half a surrogate pair has no UTF-8, and many programs stop reading at a zero.
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")

Cell = str | int | float | None


class Column(NamedTuple):
    heading: str
    width: int
    number_format: str = TEXT


class Table(NamedTuple):
    name: str
    columns: Sequence[Column]
    rows: Iterable[Sequence[Cell]]


def write_workbook(tables: Iterable[Table], path: Path, account: Account, name: str) -> None:
    """A sheet for each table, or several for a long one. `name` is the file's, for `account`."""
    import xlsxwriter  # Most runs write no workbook.

    # The rows wait beside the draft, so that they go with it if the command is killed.
    with TemporaryDirectory(dir=path.parent) as waiting:
        settings = {"constant_memory": True, "tmpdir": waiting, "use_zip64": True}
        book = xlsxwriter.Workbook(path, settings)
        for table in tables:
            rows = iter(table.rows)
            for number in count(1):
                first = list(islice(rows, 1))
                if number > 1 and not first:
                    break
                title = table.name if number == 1 else f"{table.name} {number}"
                own = islice(chain(first, rows), ROWS_IN_SHEET)
                _write_sheet(book, Table(title, table.columns, own), account, name)
        book.close()


def write_delimited(table: Table, path: Path, delimiter: str) -> None:
    # Without the byte-order mark, Excel takes the file for one in the local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream, delimiter=delimiter)
        for row in chain([[column.heading for column in table.columns]], table.rows):
            writer.writerow(_guarded(cell) if isinstance(cell, str) else cell for cell in row)


def unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running a cell of delimited text."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _guarded(text: str) -> str:
    return _writable(f"'{text}" if _FORMULA.match(text) else text)


def _writable(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)


def _write_sheet(book: Any, table: Table, account: Account, name: str) -> None:
    sheet = book.add_worksheet(table.name)
    bold = book.add_format({"bold": True, "bg_color": "#E8ECF1", "bottom": 1})
    for index, column in enumerate(table.columns):
        # The filter's button covers the end of a heading.
        width = max(column.width, len(column.heading) + 4)
        # In a text column, an ID that is typed in later keeps its zeros too.
        look = book.add_format({"num_format": column.number_format, "align": "left"})
        sheet.set_column(index, index, width, look)
        sheet.write_string(0, index, _writable(column.heading), bold)
    line = 0
    for line, row in enumerate(table.rows, 1):
        for index, cell in enumerate(row):
            if isinstance(cell, str):
                if cell and sheet.write_string(line, index, _writable(cell)):
                    account.add(CELL_CUT, Place(f"{name}, sheet {table.name!r}", line + 1))
            elif cell is not None:
                sheet.write_number(line, index, cell)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, line, len(table.columns) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
