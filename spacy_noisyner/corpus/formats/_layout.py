"""How a column file is laid out: its delimiter, its header, and which column is which."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from ..files.input_file import InputFile
from ..files.tables import HEADER_ROWS
from ..records import show
from ..schemes import UNKNOWN_TAG, is_tag, parse_tag

DOCSTART = "-DOCSTART-"

_TOKEN_NAMES = ("token", "tokens", "word", "words", "form", "char", "text", "字", "词")
_TAG_NAMES = ("ner", "ner_tag", "ner_tags", "tag", "tags", "label", "labels", "entity", "标签")
_SENTENCE_NAME = re.compile(r"sent(ence)?[ _]?(#|id|idx|no|number)?")
_SPACES = re.compile("[ \t]+")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    width: int
    token: int
    tag: int
    # A column whose value changes with each sentence, in files with no blank lines.
    sentence: int | None
    # The lines, titles included, that stand above the data.
    heading: tuple[str, ...]
    # How many of the first lines have a tag in the tag column, from 0 to 1.
    tagged_share: float
    # Whether the tag column was chosen among several, with no header or option to go by.
    tag_in_doubt: bool = False


def split_line(line: str, delimiter: str) -> list[str]:
    """Only ASCII spaces and tabs are padding: U+3000 and NBSP are tokens."""
    # R quotes every cell, whatever the delimiter. No bare tag ends in a quote.
    if delimiter in ",;" or (line[:1] == '"' == line[-1:] and f'"{delimiter}"' in line):
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    elif delimiter == "\t" and "\t" in line:
        cells = line.split("\t")
    else:
        cells = _SPACES.split(line.strip(" \t"))
        return [" ", *cells] if len(cells) == 1 and cells[0] and line[:2] == "  " else cells
    # A cell of nothing but spaces is the token " ".
    cells = [cell.strip(" \t") or cell[:1] for cell in cells]
    while cells and cells[-1] in ("", " "):
        cells.pop()
    return cells


def find_layout(file: InputFile) -> Layout:
    lines = [line[:1000] for line in file.head if not line.lstrip().startswith(DOCSTART)]
    layouts = [_layout(file, lines, delimiter) for delimiter in "\t ,;"]
    return max(layouts, key=lambda layout: layout.tagged_share)


def _layout(file: InputFile, lines: list[str], delimiter: str) -> Layout:
    if delimiter == "\t" and 2 * sum("\t" in line.rstrip() for line in lines) < len(lines):
        return Layout(delimiter, 2, 0, 1, None, (), -1.0)
    rows = [split_line(line, delimiter) for line in lines]
    header = next((i for i, row in enumerate(rows[:HEADER_ROWS]) if _is_header(row, file)), -1)
    names = [cell.casefold() for cell in rows[header]] if header >= 0 else []
    data = [row for row in rows[header + 1 :] if row and not is_comment(row)]
    widths = Counter(len(row) for row in data if len(row) > 1)
    width = max(widths, key=lambda width: (widths[width], -width), default=2)
    full = [row for row in data if len(row) == width]
    shares = [_count_tags([row[i] for row in full], file) for i in range(width)]
    # The last column of tags: CoNLL-2003 has chunk tags before its entity tags.
    tag = max(range(width), key=lambda i: (shares[i] > 0.4 * len(full), i))
    tag = _column(file.options.tag_column, names, _TAG_NAMES, tag)
    is_numbered = width > 2 and all(row[0].isdecimal() for row in full)
    token = _column(file.options.text_column, names, _TOKEN_NAMES, int(is_numbered or tag == 0))
    if not (0 <= token < width and 0 <= tag < width and token != tag):
        return Layout(delimiter, width, token, tag, None, (), 0.0)
    tags = [row[tag] for row in full]
    # Bare labels such as PER count as tags among plenty of O.
    is_bare = tags.count("O") > 0.4 * len(tags) and not any(is_tag(t) for t in set(tags) - {"O"})
    tagged = len(tags) if is_bare else shares[tag]
    if header < 0 and not is_bare:
        # An unknown header, or a title, is a first line with no tag that more lines follow.
        header = _untagged_heading(rows, tag, file) - 1
    heading = tuple(lines[: header + 1])
    sentence = next((i for i, name in enumerate(names) if _SENTENCE_NAME.fullmatch(name)), None)
    untitled = len(data) - (0 if names else len(heading))
    share = tagged / max(1, untitled)
    several = sum(count > 0.9 * len(full) for count in shares) > 1
    in_doubt = several and not names and file.options.tag_column is None
    return Layout(delimiter, width, token, tag, sentence, heading, share, in_doubt)


def is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and ("=" in cells[0] or "=" in cells[2:3] or len(cells) == 1)


def _count_tags(column: list[str], file: InputFile) -> int:
    """Dashes alone are bullets or placeholders, not unknown tags."""
    tags = [cell for cell in column if is_plain_tag(cell, file)]
    return 0 if set(tags) == {UNKNOWN_TAG} else len(tags)


def is_plain_tag(cell: str, file: InputFile) -> bool:
    numbered = file.options.tag_names is not None and cell.lstrip("-").isdecimal()
    return numbered or cell == "O" or is_tag(cell) or bool(len(cell) > 2 and parse_tag(cell)[0])


def _is_header(cells: list[str], file: InputFile) -> bool:
    names = {cell.casefold() for cell in cells}
    asked = {
        (name or "").casefold() for name in (file.options.text_column, file.options.tag_column)
    }
    named = names & {*_TOKEN_NAMES, *_TAG_NAMES, *(n for n in asked if n and not n.isdecimal())}
    return len(named) > 1 and not any(map(is_tag, cells))


def _untagged_heading(rows: list[list[str]], tag: int, file: InputFile) -> int:
    for index, row in enumerate(rows[:HEADER_ROWS]):
        # A tag in lower case is a fault to report, not a heading to skip.
        if any(is_plain_tag(cell.upper(), file) for cell in row[tag : tag + 1] + row[-1:]):
            return index
    return 0


def _column(asked: str | None, names: list[str], usual: tuple[str, ...], default: int) -> int:
    if asked is None:
        return next((names.index(name) for name in usual if name in names), default)
    if asked.casefold() in names:
        return names.index(asked.casefold())
    return int(asked) - 1 if asked.isdecimal() else -1


def check_layout(layout: Layout, file: InputFile) -> None:
    columns = {layout.token, layout.tag}
    if len(columns) < 2 or not columns <= set(range(layout.width)):
        raise file.at().error(
            f"cannot tell the token column from the tag column in {show(file.head[:2])}. "
            "Pass --text-column and --tag-column with header names or numbers from 1."
        )
