"""How a file of token rows is laid out: its delimiter, its header, and which column is which."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from ..files.input_file import HEAD_LINES, InputFile, Row
from ..files.tables import HEADER_ROWS, OTHER_SHEET, WORKBOOK_SUFFIXES, peek, sheets
from ..names import Names
from ..records import show
from ..schemes import UNKNOWN_TAG, UNTYPED_LABEL, is_tag, outside_tag, parse_tag

DOCSTART = "-DOCSTART-"
# What stands between the columns. With the last two, as in "Rome|NNP|B-LOC", spaces part the rows.
_DELIMITERS = ("\t", " ", ",", ";", "|", "/")
_SPACES = re.compile("[ \t]+")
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


def find_layout(file: InputFile) -> Layout:
    csv.field_size_limit(2**31 - 1)
    delimiters: tuple[str, ...] = ("\t",)
    if file.suffix not in WORKBOOK_SUFFIXES:
        lines = [line for line in file.head if not line.startswith(("#", DOCSTART))] or file.head
        delimiters = tuple(
            each for each in _DELIMITERS if 2 * sum(each in x.rstrip() for x in lines) >= len(lines)
        )
    layouts = [_layout(file.uncounted(), delimiter) for delimiter in delimiters or " "]
    return max(layouts, key=lambda layout: layout.tagged_share)


def _layout(file: InputFile, delimiter: str) -> Layout:
    width = 2
    if delimiter in "|/":
        pieces = islice((piece for line in file.head for piece in line.split()), HEAD_LINES)
        width = max(2, _commonest(piece.count(delimiter) + 1 for piece in pieces))
    rows = [cells for _, cells in islice(token_rows(file, delimiter, width), 2 * HEAD_LINES)]
    after_gaps = [
        i for i, gap in enumerate(x for x, cells in pairwise([[], *rows]) if cells) if not gap
    ]
    rows = [cells for cells in rows if cells]
    names = Names(file.options)
    heading = _heading(rows, names, file)
    has_gaps = max(after_gaps, default=0) > heading
    header = rows[heading - 1] if heading else []
    data = [row for row in rows[heading:] if not row[0].startswith(DOCSTART) and row != header]
    data = [row for row in data if not row[0].startswith("#") or _is_plain(row[-1], file)]
    width = _commonest(len(row) for row in data if len(row) > 1)
    full = [row for row in data if len(row) == width or (len(row) > width and delimiter != " ")]
    columns = [[row[index] for row in full] for index in range(width)]
    is_comment = "".join(header).startswith("#") and len(header) != width
    keys = names.of([] if is_comment else header)

    def named(thing: str) -> list[int]:
        asked = names.asked[thing] or ""
        found = [int(asked) - 1] if asked.isdecimal() else map(header.index, keys[thing])
        return [index for index in found if 0 <= index < width]

    def given(thing: str) -> list[int]:
        return named(thing)[:1] if names.asked[thing] else []

    shares = [_tagged_share(column, file, i in named("tag")) for i, column in enumerate(columns)]
    tagged = [index for index, share in enumerate(shares) if share > 0.6]
    if not (tagged or given("tag")):
        return Layout(delimiter, width)
    chosen = given("tag") or [index for index in named("tag") if index in tagged][:1]
    rivals = [index for index in tagged if not _is_chunks(columns[index])] or tagged
    rivals = [index for index in rivals if _entity_rows(columns[index])] or rivals[-1:]
    # Inner entities, and finer types, lie within the entities of the outer column.
    everything = set().union(*(_entity_rows(columns[index]) for index in rivals))
    outer = [index for index in rivals if _entity_rows(columns[index]) == everything]
    tag = (chosen or outer or rivals)[-1]
    others = [index for index in range(width) if index != tag]
    texts = (
        others if width == 2 and len(full) < 5 else [i for i in others if not _is_ids(columns[i])]
    )
    texts = [index for index in texts if index not in tagged] or texts
    texts = [index for index in texts if not _repeats(columns[index])] or texts
    # Parts of speech are few.
    most = max((len({*columns[index]}) for index in texts), default=0)
    texts = (
        given("token")
        + [index for index in named("token") if index in texts]
        + [index for index in texts if 2 * len({*columns[index]}) > most]
    )
    repeating = [i for i in others if _repeats(columns[i]) and i < min(texts, default=0)]
    sentences = named("sentence") or ([] if has_gaps else repeating[-1:])
    sentences = [index for index in sentences if index not in (*texts[:1], tag)]
    doubt = ""
    if names.asked["tag"] and not given("tag"):
        doubt = f"no column is {names.asked['tag']!r}"
    elif not (chosen or outer):
        doubt = f"columns {' and '.join(str(index + 1) for index in rivals)} all look like tags"
    elif not texts or texts[0] == tag or not any(columns[texts[0]]):
        doubt = "no column looks like text"
    elif not given("tag") and _has_types_apart(columns, tag, [i for i in others if i > texts[0]]):
        doubt = "the tags seem to have their prefixes and their types in separate columns"
    return Layout(
        delimiter,
        width,
        heading,
        tuple(header),
        texts[0] if texts else 0,
        tag,
        sentences[0] if sentences else None,
        width > 2 and sum(map(str.isdecimal, columns[0])) > 0.6 * len(full) and texts[:1] != [0],
        tuple(columns[tag]),
        shares[tag] * len(full) / max(1, len(data)),
        len(rivals) > 1 and not chosen,
        doubt,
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


def _heading(rows: list[list[str]], names: Names, file: InputFile) -> int:
    """A header has the usual names. An unknown one, or a title, is a first row with no tag."""
    for index, row in enumerate(rows[:HEADER_ROWS]):
        if row[-1] == "O" or (is_tag(row[-1]) and len(row[-1]) > 2):
            break
        keys = names.of(row)
        if len({*keys["token"], *keys["tag"]}) > 1:
            return index + 1
    has_prefixes = any(parse_tag(row[-1])[0] not in ("", "O", "?") for row in rows)
    for index, row in enumerate(rows[:HEADER_ROWS] if has_prefixes else ()):
        # A tag in lower case is a fault to report, not a heading to skip.
        if any(_is_plain(cell.upper(), file) or cell == "0" for cell in row[1:]):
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


def _has_types_apart(columns: list[list[str]], tag: int, others: list[int]) -> bool:
    def is_untyped(index: int) -> bool:
        return {parse_tag(cell)[1] for cell in columns[index]} - {""} == {UNTYPED_LABEL}

    def is_types(index: int) -> bool:
        counts = Counter(columns[index])
        has_prefix = any(parse_tag(cell)[0] not in ("", "O", "?") for cell in counts)
        return not has_prefix and len(counts) > 1 and max(counts.values()) > 0.4 * counts.total()

    return any(
        (is_untyped(tag) and is_types(other)) or (is_types(tag) and is_untyped(other))
        for other in others
    )
