"""One dictionary as a table that people edit in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..corpus.files.input_file import InputFile, Row
from ..corpus.files.tables import check_width, sheets
from ..corpus.files.workbooks import DateCell
from ..corpus.records import show
from .deriving import Counts
from .entries import FIELDS, Correction, parse_correction

_RECORDS = "records"

# What a spreadsheet would take for a formula, number, date or truth value, after any apostrophes.
_NOT_TEXT = re.compile(
    r"'*([=+\-@＝＋－＠]|[.($]?\d|(true|false)$"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-./ ]?\d)",
    re.IGNORECASE,
)


def read_table(kind: str, file: InputFile) -> list[Correction]:
    return [entry for _, rows in sheets(file) for entry in _read_rows(kind, rows)]


def table_bytes(
    kind: str, entries: Iterable[Correction], counts: Mapping[Correction, Counts] | None = None
) -> bytes:
    more_columns = () if counts is None else (*Counts._fields, _RECORDS)
    # Without the byte-order mark, Excel takes the file for one in the local code page.
    lines = ["\ufeff", _line([*FIELDS[kind], *more_columns])]
    for entry in entries:
        lines.append(entry_line(entry, () if counts is None else (*counts[entry], entry.records)))
    return "".join(lines).encode()


def entry_line(entry: Correction, counts: Sequence[int | None] = ()) -> str:
    cells = (_guarded(" ".join(getattr(entry, name).split())) for name in FIELDS[entry.kind])
    return _line([*cells, *counts])


def _read_rows(kind: str, rows: Iterator[Row]) -> Iterator[Correction]:
    header = next(rows, None)
    if header is None:
        return
    names = [cell.casefold() for cell in header.cells]
    for name in FIELDS[kind]:
        if names.count(name) != 1:
            raise header.place.error(
                f"the header is {show(header.cells, 100)}. It must name each of the columns "
                f"{', '.join(FIELDS[kind])} once."
            )
    for row in rows:
        check_width(row, len(names))
        cells = {name: row.cell(names.index(name)) for name in FIELDS[kind]}
        for name, cell in cells.items():
            if isinstance(cell, DateCell):
                raise row.place.error(
                    f"the spreadsheet has made a date of the {name}: {show(str(cell))}. "
                    "Type it again with an apostrophe in front."
                )
        # Counts alone are what is left of a row whose entry was cleared.
        if any(cells.values()):
            fields = {name: _unguarded(cell) for name, cell in cells.items()}
            entry = parse_correction({"kind": kind, **fields}, row.place)
            yield replace(entry, records=_records(dict(zip(names, row.cells, strict=False))))


def _records(cells: Mapping[str, str]) -> int | None:
    """Only a derived row has counts."""
    if not all(cells.get(name) for name in Counts._fields):
        return None
    count = re.match(r"\d{1,9}", cells.get(_RECORDS, ""))
    return int(count[0]) if count else 0


def _line(cells: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()


def _guarded(cell: str) -> str:
    return f"'{cell}" if _NOT_TEXT.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _NOT_TEXT.match(cell) else cell
