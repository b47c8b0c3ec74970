"""Raw text in one column of a CSV, TSV or xlsx file."""

from collections.abc import Iterator
from itertools import islice

from ..account import Cause
from ..files.fields import refuse_stray_spans
from ..files.input_file import InputFile, Row
from ..files.tables import HEADING, TABLE_SUFFIXES, WORKBOOK_SUFFIXES, check_width, peek, sheets
from ..records import Record, show
from . import Format

TEXT_NAMES = ("text", "texts", "sentence", "content", "body", "document", "note", "文本", "内容")

NO_TEXT = Cause("no-text", "dropped", "record", "the row's text cell is empty", routine=True)
OTHER_SHEET = Cause("sheet-skipped", "dropped", "sheet", "the sheet has no text column")


def read(file: InputFile) -> Iterator[Record]:
    skipped: list[Row] = []
    found_any = False
    for _, sheet in sheets(file):
        head, rows = peek(sheet)
        found = _find_column(head, file.options.text_column)
        if found is None:
            skipped += sorted(head, key=lambda row: -sum(map(bool, row.cells)))[:1]
            continue
        found_any = True
        start, column = found
        header = head[start - 1].cells if start else []
        for title in head[: max(0, start - 1)]:
            file.account.add(HEADING, title.place, " ".join(title.cells).strip())
        id_column = next((i for i, name in enumerate(header) if name.casefold() == "id"), None)
        for row in islice(rows, start, None):
            if file.suffix not in WORKBOOK_SUFFIXES and (start or not file.options.text_column):
                check_width(row, len(header) or 1)
            if not row.cell(column):
                file.account.add(NO_TEXT, row.place)
            elif row.cells != header:
                if file.wants_labels:
                    others = {name: row.cell(i) for i, name in enumerate(header) if i != column}
                    refuse_stray_spans(others, row.place)
                meta = {} if id_column is None else {"id": row.cell(id_column)}
                yield Record(row.place, str(row.cell(column)), complete=False, meta=meta)
    for row in skipped:
        if not found_any:
            raise row.place.error(
                f"no column is called {file.options.text_column or 'text'!r} in "
                f"{show(row.cells, 100)}. Pass --text-column with the name or number of the "
                "column that holds the texts."
            )
        file.account.add(OTHER_SHEET, row.place)


def _find_column(head: list[Row], wanted: str | None) -> tuple[int, int] | None:
    """The index of the first row of data, and that of the text column."""
    for name in (wanted.strip().casefold(),) if wanted else TEXT_NAMES:
        for index, row in enumerate(head):
            cells = [cell.casefold() for cell in row.cells]
            if cells.count(name) > 1:
                raise row.place.error(f"two columns are called {name!r}. Rename one of them.")
            if name in cells:
                return index + 1, cells.index(name)
    if wanted and wanted.isdecimal() and any(0 < int(wanted) <= len(row.cells) for row in head):
        column = int(wanted) - 1
        return int(head[0].cell(column).casefold() in TEXT_NAMES), column
    if head and not wanted and not any(any(row.cells[1:]) for row in head):
        return 0, 0
    return None


FORMAT = Format(
    "table",
    read,
    detect=lambda file: file.suffix in TABLE_SUFFIXES,
    rank=90,
    suffixes=TABLE_SUFFIXES,
    has_labels=False,
)
