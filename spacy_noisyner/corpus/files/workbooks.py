"""The rows of an xlsx workbook, as the spreadsheet shows them."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from ...errors import NoisyNerError
from ..account import Cause
from ..records import Place, show
from .archives import check_zip_size
from .input_file import InputFile, Row

HIDDEN_SHEET = Cause("hidden-sheet", "dropped", "sheet", "the sheet is hidden", routine=True)


class DateCell(str):
    """A workbook cell that the spreadsheet holds as a date, whatever was typed."""


def workbook_sheets(file: InputFile) -> Iterator[tuple[str, Iterator[Row]]]:
    import openpyxl  # Slow to import, and most runs open no workbook.

    with file.path.open("rb") as stream:
        with _workbook_faults(file):
            check_zip_size(zipfile.ZipFile(stream), file.at())
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        for sheet in book.worksheets:
            place = Place(f"{file.name}, sheet {sheet.title!r}")
            if sheet.sheet_state == "visible":
                yield sheet.title, _sheet_rows(file, sheet, place.file)
            else:
                file.account.add(HIDDEN_SHEET, place)


def _sheet_rows(file: InputFile, sheet: Any, name: str) -> Iterator[Row]:
    # Some programs declare a wrong size, and openpyxl would stop there.
    sheet.reset_dimensions()
    rows = enumerate(sheet.iter_rows(), 1)
    while True:
        with _workbook_faults(file):
            batch = [
                Row(Place(name, line), [*map(_cell_text, cells)], [str(x.value) for x in cells])
                for line, cells in islice(rows, 1000)
            ]
        if not batch:
            return
        yield from (row for row in batch if any(row.cells))


@contextmanager
def _workbook_faults(file: InputFile) -> Iterator[None]:
    try:
        # openpyxl warns of styles and extensions that it skips, which hold no cells.
        with warnings.catch_warnings(action="ignore"):
            yield
    except NoisyNerError:
        raise
    except Exception as error:  # openpyxl lets every fault of zip and XML parsing through.
        raise file.at().error(
            f"not a readable workbook ({show(str(error))}). Save it again as .xlsx or CSV."
        ) from None


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        # Excel writes a carriage return as _x000D_.
        return re.sub("_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), value).strip()
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return DateCell(value)
    # The number 7 in the format 000 shows as 007.
    digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
    return (str(value) if isinstance(value, int) else f"{value:.15g}").zfill(digits)
