"""The columns of a term table, and what their values look like."""

import re
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from ...corpus.files.input_file import Row
from ...corpus.records import show

# As labels are typed: DRUG, BODY_PART.
is_capitals = re.compile(r"[A-Z][A-Z_ -]+").fullmatch
_is_code = re.compile(r"\S*\d\S*|[\d\W]*").fullmatch

# From a cell that says just this, the rest of a row is not part of the list.
NOTES = "#notes"


class Layout(NamedTuple):
    """The shape of a row that can be added to a list."""

    headings: Sequence[str]
    term: int
    label: int | None


USUAL_LAYOUT = Layout(("term", "label", "id"), 0, 1)


class Columns(NamedTuple):
    # The index of the first row of data.
    start: int
    width: int
    term: int
    label: int | None = None
    id: int | None = None
    synonyms: tuple[int, ...] = ()
    # Those of the synonyms' columns that may hold several a cell: not "Synonym 2".
    listing: tuple[int, ...] = ()
    header: Sequence[str] = ()

    def layout(self) -> Layout:
        """A column with no heading gets the one that would make it read as it does now."""
        usual = dict.fromkeys(self.synonyms, "synonyms")
        usual |= {
            i: name for name in ("term", "label", "id") if (i := getattr(self, name)) is not None
        }
        given = dict(enumerate(self.header))
        headings = [given.get(i) or usual.get(i, "") for i in range(self.width)]
        return Layout(without_last_blanks(headings), self.term, self.label)


def without_last_blanks(cells: Sequence[str]) -> list[str]:
    return list(cells[: max((i + 1 for i, cell in enumerate(cells) if cell), default=0)])


def could_be_terms(values: Sequence[str]) -> bool:
    return 2 * len(set(values)) > len(values) and not all(map(is_capitals, values))


def mostly_codes(values: Sequence[str]) -> bool:
    return 2 * sum(bool(_is_code(value)) for value in values) >= len(values)


def n_filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def refuse(row: Row, what: str) -> NoReturn:
    raise row.place.error(
        f"cannot tell {what} in {show(row.cells, 200)}. Name the columns, by heading or by number "
        "from 1, with --term-column and any of --label-column, --synonym-column and --id-column. "
        "With no label column, the file's name is the label."
    )
