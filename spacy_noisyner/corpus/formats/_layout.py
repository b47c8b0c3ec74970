"""How a file of token rows is laid out: its delimiter, its header, and which column is which."""

import csv
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

from ..files.input_file import HEAD_LINES, InputFile
from ..files.tables import HEADER_ROWS, WORKBOOK_SUFFIXES
from ..names import Names
from ..records import show
from ..schemes import UNKNOWN_TAG, UNTYPED_LABEL, is_tag, outside_tag, parse_tag
from ._token_rows import DELIMITERS, token_rows

DOCSTART = "-DOCSTART-"
_CHUNKS = {"NP", "VP", "PP"}


@dataclass(frozen=True)
class Layout:
    delimiter: str
    width: int
    # How many rows, titles included, stand above the data, and the last of them.
    heading: int = 0
    header: tuple[str, ...] = ()
    token: int = 0
    tag: int = -1
    # A column whose value changes with each sentence, in files with no blank lines.
    sentence: int | None = None
    is_numbered: bool = False
    # The tags of the first rows, and how many of those rows have one, from 0 to 1.
    tags: tuple[str, ...] = ()
    tagged_share: float = 0.0
    # Whether the tag column was chosen among several, with no header or option to go by.
    has_rivals: bool = False
    # Why the file cannot be read with no more said, though it has tags.
    doubt: str = ""


def find_layout(file: InputFile) -> Layout:
    csv.field_size_limit(2**31 - 1)
    delimiters: tuple[str, ...] = ("\t",)
    if file.suffix not in WORKBOOK_SUFFIXES:
        lines = [line for line in file.head if not line.startswith(("#", DOCSTART))] or file.head
        delimiters = tuple(
            each for each in DELIMITERS if 2 * sum(each in x.rstrip() for x in lines) >= len(lines)
        )
    layouts = [_layout(file.uncounted(), delimiter) for delimiter in delimiters or " "]
    return max(layouts, key=lambda layout: layout.tagged_share)


def _layout(file: InputFile, delimiter: str) -> Layout:
    width = 2
    if delimiter in "|/":
        pieces = islice((piece for line in file.head for piece in line.split()), HEAD_LINES)
        width = max(2, _commonest(piece.count(delimiter) + 1 for piece in pieces))
    rows = [cells for _, cells in islice(token_rows(file, delimiter, width), 2 * HEAD_LINES)]
    follows_gap = [not before for before, cells in pairwise([[], *rows]) if cells]
    rows = [cells for cells in rows if cells]
    heading = _heading(rows, file)
    header = rows[heading - 1] if heading else []
    data = [row for row in rows[heading:] if not row[0].startswith(DOCSTART) and row != header]
    data = [row for row in data if not row[0].startswith("#") or _is_plain(row[-1], file)]
    width = _commonest(len(row) for row in data if len(row) > 1)
    full = [row for row in data if len(row) == width or (len(row) > width and delimiter != " ")]
    columns = _Columns(full, width, header, file)
    if not (columns.tagged or columns.given("tag")):
        return Layout(delimiter, width)
    tag, rivals, doubt = columns.find_tag()
    token = columns.find_token(tag)
    if token is None:
        return Layout(
            delimiter, width, doubt="no column looks like text", **columns.tags(tag, data)
        )
    if not columns.given("tag"):
        if columns.are_notes(token, tag):
            return Layout(delimiter, width)
        if columns.has_types_apart(token, tag):
            doubt = "the tags seem to have their prefixes and their types in separate columns"
    return Layout(
        delimiter,
        width,
        heading,
        tuple(header),
        token,
        sentence=columns.find_sentence(token, tag, has_gaps=any(follows_gap[heading + 1 :])),
        is_numbered=token > 0 and sum(row[0].isdecimal() for row in full) > 0.6 * len(full),
        has_rivals=rivals > 1,
        doubt=doubt,
        **columns.tags(tag, data),
    )


class _Columns:
    """The first rows of a file, by column. A flag goes first, then a name, then the looks."""

    def __init__(
        self, rows: list[list[str]], width: int, header: list[str], file: InputFile
    ) -> None:
        self._cells = [[row[index] for row in rows] for index in range(width)]
        # What only some rows have, such as a type that is left out after an O.
        self._beyond = [row[width] if len(row) > width else "" for row in rows]
        is_comment = "".join(header).startswith("#") and len(header) != width
        self._header = [] if is_comment else header
        self._names = Names(file.options)
        named = self._named("tag")
        self._shares = [_tagged_share(x, file, i in named) for i, x in enumerate(self._cells)]
        self.tagged = [index for index, share in enumerate(self._shares) if share > 0.6]

    def _named(self, thing: str) -> list[int]:
        asked, keys = self._names.asked[thing] or "", self._names.of(self._header)[thing]
        found = [int(asked) - 1] if asked.isdecimal() else map(self._header.index, keys)
        return [index for index in found if 0 <= index < len(self._cells)]

    def given(self, thing: str) -> list[int]:
        return self._named(thing)[:1] if self._names.asked[thing] else []

    def tags(self, tag: int, data: list[list[str]]) -> dict[str, Any]:
        share = self._shares[tag] * len(self._beyond) / max(1, len(data))
        return {"tag": tag, "tags": tuple(self._cells[tag]), "tagged_share": share}

    def find_tag(self) -> tuple[int, int, str]:
        """The column, among how many it was chosen, and any doubt that remains."""
        if chosen := self.given("tag") or [i for i in self._named("tag") if i in self.tagged]:
            return chosen[0], 1, ""
        rivals = [i for i in self.tagged if not _is_chunks(self._cells[i])] or self.tagged
        rivals = [i for i in rivals if _entity_rows(self._cells[i])] or rivals[-1:]
        # Inner entities, and finer types, lie within the entities of the outer column.
        everything = set().union(*(_entity_rows(self._cells[i]) for i in rivals))
        outer = [i for i in rivals if _entity_rows(self._cells[i]) == everything]
        numbers = " and ".join(str(index + 1) for index in rivals)
        doubt = "" if outer else f"columns {numbers} all look like tags"
        if asked := self._names.asked["tag"]:
            doubt = f"no column is {asked!r}"
        return (outer or rivals)[-1], len(rivals), doubt

    def find_token(self, tag: int) -> int | None:
        cells = self._cells
        found = [index for index in range(len(cells)) if index != tag and any(cells[index])]
        if given := [index for index in self.given("token") if index in found]:
            return given[0]
        if len(cells) > 2 or len(cells[tag]) > 4:
            found = [index for index in found if not _is_ids(cells[index])]
        found = [index for index in found if index not in self.tagged] or found
        found = [index for index in found if not _repeats(cells[index])] or found
        # Parts of speech are few.
        most = max((len({*cells[index]}) for index in found), default=0)
        varied = [index for index in found if 2 * len({*cells[index]}) > most]
        return next(
            iter([index for index in self._named("token") if index in found] + varied), None
        )

    def find_sentence(self, token: int, tag: int, has_gaps: bool) -> int | None:
        repeating = [] if has_gaps else [i for i in range(token) if _repeats(self._cells[i])]
        found = self._named("sentence") + repeating[::-1]
        return next((index for index in found if index not in (token, tag)), None)

    def are_notes(self, token: int, tag: int) -> bool:
        """Such as those beside a blood group or a grade."""
        is_typed = any(is_tag(cell) and len(cell) > 1 for cell in self._cells[tag])
        phrases = sum(" " in cell.strip() for cell in self._cells[token])
        return not is_typed and 2 * phrases > len(self._cells[token])

    def has_types_apart(self, token: int, tag: int) -> bool:
        tags = self._cells[tag]
        others = [x for i, x in enumerate([*self._cells, self._beyond]) if token < i != tag]
        return any(
            (_is_untyped(tags) and _is_types(other)) or (_is_types(tags) and _is_untyped(other))
            for other in others
        )


def check_layout(layout: Layout, file: InputFile) -> None:
    if layout.tag < 0 or layout.doubt:
        rows = (cells for _, cells in token_rows(file.uncounted(), layout.delimiter, layout.width))
        rows = (cells for cells in rows if cells and not cells[0].startswith(("#", DOCSTART)))
        raise file.at().error(
            f"{layout.doubt or 'no column looks like tags'}, in rows such as "
            f"{show(list(islice(rows, 2)), 150)}. Name the columns with --text-column and "
            "--tag-column, by header or by number from 1, and the tags with --tag-names or "
            "--outside-tag."
        )


def _heading(rows: list[list[str]], file: InputFile) -> int:
    """A header has the usual names. An unknown one, or a title, is a first row with no tag."""
    names = Names(file.options)
    outside = file.options.outside_tag or outside_tag({row[-1] for row in rows})
    for index, row in enumerate(rows[:HEADER_ROWS]):
        if row[-1] == "O" or (is_tag(row[-1]) and len(row[-1]) > 2):
            break
        keys = names.of(row)
        is_once = index == 0 and all(other[-1] != row[-1] for other in rows[1:])
        if len({*keys["token"], *keys["tag"]}) > 1 or (is_once and keys["token"] and len(row) > 1):
            return index + 1
    has_prefixes = any(parse_tag(row[-1])[0] not in ("", "O", "?") for row in rows)
    for index, row in enumerate(rows[:HEADER_ROWS] if has_prefixes else ()):
        # A tag in lower case is a fault to report, not a heading to skip.
        if any(_is_plain(cell.upper(), file) or cell == outside for cell in row[1:]):
            return index
    return 0


def _commonest(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], -width), default=2)


def _is_plain(cell: str, file: InputFile) -> bool:
    numbered = file.options.tag_names is not None and cell.lstrip("-").isdecimal()
    return numbered or is_tag(cell) or bool(len(cell) > 2 and parse_tag(cell)[0])


def _tagged_share(column: list[str], file: InputFile, is_named: bool) -> float:
    """Dashes alone are bullets or placeholders. Bare labels such as PER count among plenty of O."""
    counts = Counter(column)
    outside = file.options.outside_tag or outside_tag(counts)
    plain = {cell for cell in counts if cell == outside or _is_plain(cell, file)}
    if plain <= {UNKNOWN_TAG} or (file.options.tag_names and len(counts) > 0.9 * len(column) > 4):
        return 0.0
    if plain <= {outside, UNKNOWN_TAG} and counts[outside] > (0 if is_named else 0.4) * len(column):
        return 1.0
    return sum(counts[cell] for cell in plain) / len(column)


def _entity_rows(column: list[str]) -> set[int]:
    return {index for index, cell in enumerate(column) if cell not in ("O", "0", "-", "_")}


def _is_chunks(column: list[str]) -> bool:
    return 2 * sum(parse_tag(cell)[1] in _CHUNKS for cell in column) > len(_entity_rows(column))


def _repeats(column: list[str]) -> bool:
    return sum(after in (before, "") for before, after in pairwise(column)) > 0.5 * len(column)


def _is_ids(column: list[str]) -> bool:
    return sum(any(map(str.isdigit, cell)) for cell in column) > 0.9 * len(column)


def _is_untyped(column: list[str]) -> bool:
    return {parse_tag(cell)[1] for cell in set(column)} - {""} == {UNTYPED_LABEL}


def _is_types(column: list[str]) -> bool:
    counts = Counter(column)
    has_prefix = any(parse_tag(cell)[0] not in ("", "O", "?") for cell in counts)
    return not has_prefix and len(counts) > 1 and max(counts.values()) > 0.4 * len(column)
