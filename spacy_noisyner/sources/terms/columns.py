"""Which column of a term table holds the terms, and which their labels."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from ...corpus.account import Account, Cause
from ...corpus.files.input_file import Row
from ...corpus.files.tables import HEADER_ROWS, HEADING
from ...corpus.records import show

COLUMNS_GUESSED = Cause(
    "columns-guessed",
    "noted",
    "list",
    "with no header, the label column is told by its values; a header 'term,label' settles it",
)
UNREAD = Cause("columns-unread", "noted", "list", "columns other than term and label are not read")
LONE_FIRST_LABEL = Cause(
    "maybe-header",
    "noted",
    "line",
    "read as a term, though no other row has its label; if it is a header, make it 'term,label'",
)

# In order of preference, where a table has several.
_TERM_NAMES = (
    *("term", "pattern", "phrase", "keyword", "text", "name", "word", "mention", "entity"),
    *("术语", "词", "词语", "名称", "实体"),
)
_LABEL_NAMES = ("label", "type", "category", "class", "tag", "kind", "标签", "类型", "类别")
# Chinese has no space before the last word of a heading such as 实体类型.
_HEADING_WORD = re.compile(r"[^\W_]+?(?=名称|类型|类别|标签)|[^\W_]+")


class Columns(NamedTuple):
    # The index of the first row of data.
    start: int
    term: int
    label: int | None
    width: int


def find_columns(rows: list[Row], account: Account) -> Columns:
    if columns := _by_header(rows):
        *titles, header = rows[: columns.start]
        used = (columns.term, columns.label)
        if unread := [name for i, name in enumerate(header.cells) if name and i not in used]:
            account.add(UNREAD, header.place, unread)
    else:
        columns = _by_values(rows, account)
        titles = rows[: columns.start]
    for row in titles:
        account.add(HEADING, row.place, " ".join(row.cells).strip())
    return columns


def _by_header(rows: list[Row]) -> Columns | None:
    is_one_column = not any(any(row.cells[1:]) for row in rows)
    for index, row in enumerate(rows[:HEADER_ROWS]):
        term, label = _named(row, _TERM_NAMES), _named(row, _LABEL_NAMES)
        filled = [column for column, cell in enumerate(row.cells) if cell]
        if is_one_column:
            # In a plain list, "name" further down is a term.
            if index == 0 and row.cells[0].casefold().removesuffix("s") in _TERM_NAMES:
                return Columns(1, 0, None, 1)
            return None
        if term is None and label is not None and len(filled) == 2 and _is_exact(row, label):
            term = sum(filled) - label
            # In "label,type", as ontologies have it, the label is the term's name.
            if row.cells[label].casefold() == "label" and _is_exact(row, term):
                term, label = label, term
        if term is not None and label is not None and term != label:
            if any(
                other.cell(label) == row.cells[label] != "" and other.cells != row.cells
                for other in rows
            ):
                continue  # Its "label" is a real one, which other rows have too.
            return Columns(index + 1, term, label, len(row.cells))
    return None


def _named(row: Row, names: tuple[str, ...]) -> int | None:
    """The column whose heading is one of `names`, or else ends in one, as "Entity type" does."""
    headings = [_HEADING_WORD.findall(cell.casefold()) for cell in row.cells]
    for longest in (1, 2):
        for name in names:
            for column, words in enumerate(headings):
                if 0 < len(words) <= longest and words[-1] in (name, f"{name}s"):
                    return column
    return None


def _is_exact(row: Row, label: int) -> bool:
    return row.cells[label].casefold() in _LABEL_NAMES


def _by_values(rows: list[Row], account: Account) -> Columns:
    pairs = [row for row in rows if sum(map(bool, row.cells)) > 1]
    if not pairs:
        used = {column for row in rows for column, cell in enumerate(row.cells) if cell}
        return Columns(0, min(used), None, min(used) + 1)
    if 2 * sum(len(row.cells) > 1 for row in rows) < len(rows):
        raise pairs[0].place.error(
            f"most rows have one cell, but this is {show(pairs[0].cells)}. Put double quotes round "
            "a term that holds the delimiter, or put the header 'term,label' above the rows."
        )
    shapes = Counter(tuple(i for i, cell in enumerate(row.cells) if cell) for row in pairs)
    [(used_columns, _)] = shapes.most_common(1)
    label = _label_column(pairs, *used_columns) if len(used_columns) == 2 else None
    # A column of numbers is more likely counts or codes than labels.
    if label is None or all(re.fullmatch(r"[\d.,]*", row.cell(label)) for row in pairs):
        raise pairs[0].place.error(
            f"cannot tell the terms from the labels in rows such as {show(pairs[0].cells)}. "
            "Put a header above them that calls two columns 'term' and 'label'."
        )
    term = sum(used_columns) - label
    account.add(COLUMNS_GUESSED, pairs[0].place, f"column {label + 1}: {pairs[0].cell(label)}")
    # Above the first pair, a lone cell that a blank row or the wrong column sets off is a title.
    start = 0
    for index, (row, following) in enumerate(pairwise(rows[: rows.index(pairs[0]) + 1])):
        if not row.cell(term) or (following.place.line or 0) > (row.place.line or 0) + 1:
            start = index + 1
    labels = Counter(row.cell(label) for row in pairs)
    if labels[pairs[0].cell(label)] == 1 and len(pairs) >= 3 * len(labels):
        account.add(LONE_FIRST_LABEL, pairs[0].place, pairs[0].cells)
    return Columns(start, term, label, max(used_columns) + 1)


def _label_column(rows: list[Row], first: int, second: int) -> int | None:
    """Labels are few. In a list too short to show that, they look like DRUG or Disease."""
    values = {column: {row.cell(column) for row in rows} - {""} for column in (first, second)}
    fewer, more = sorted(values, key=lambda column: len(values[column]))
    if len(values[more]) >= max(4, 2 * len(values[fewer])):
        return fewer

    def only(shape: str) -> int | None:
        fitting = [c for c in values if all(re.fullmatch(shape, cell) for cell in values[c])]
        return fitting[0] if len(fitting) == 1 else None

    by_count = fewer if len(values[fewer]) < len(values[more]) else None
    # Under "Drug,Disease", capitals in one column do not make its terms labels.
    may_be_header = rows[0].cell(first).istitle() and rows[0].cell(second).istitle()
    by_capital = None if may_be_header else only(r"[A-Z][A-Za-z_-]+")
    guesses = [by_capital, by_count] if len(rows) < 10 else []
    guesses.append(only(r"[A-Z][A-Z_-]+"))
    return next((column for column in guesses if column is not None), None)
