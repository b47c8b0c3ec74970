"""Tells the terms from the labels in a table of two columns that has no header."""

import re
from collections import Counter
from itertools import pairwise

from ...corpus.account import Account, Cause
from ...corpus.files.input_file import Row
from ...corpus.records import show
from ...corpus.spelling import label_key
from .columns import Columns, is_capitals, mostly_codes, n_filled, refuse

COLUMNS_GUESSED = Cause(
    "columns-guessed",
    "noted",
    "list",
    "with no header, the label column is told by its values; --label-column settles it",
)


def by_values(rows: list[Row], name: str, account: Account) -> Columns:
    pairs = [row for row in rows if n_filled(row) > 1] or refuse(rows[0], "the terms")
    if 2 * sum(len(row.cells) > 1 for row in rows) < len(rows):
        raise pairs[0].place.error(
            f"most rows have one cell, but this is {show(pairs[0].cells)}. Put double quotes round "
            "a term that holds the delimiter, or put the header 'term,label' above the rows."
        )
    shapes = Counter(tuple(i for i, cell in enumerate(row.cells) if cell) for row in pairs)
    [(used, _)] = shapes.most_common(1)
    label = _label_column(pairs, *used) if len(used) == 2 else None
    cells = [row.cell(label) for row in pairs]
    # In DRUG.csv, a column that never repeats is rather one of abbreviations.
    has_own_label = is_capitals(name) and name not in cells and len(set(cells)) == len(cells)
    if label is None or mostly_codes(cells) or has_own_label:
        refuse(pairs[0], "the terms from the labels")
    term = sum(used) - label
    # Above the first pair, a lone cell is a title, unless it is a term with an empty label.
    start = 0
    for index, (row, following) in enumerate(pairwise(rows[: rows.index(pairs[0]) + 1])):
        is_set_off = (following.place.line or 0) > (row.place.line or 0) + 1
        if is_set_off or len(row.cells) == 1 or not row.cell(term):
            start = index + 1
    # A first row whose label no other has may be a header in words that we do not know.
    first, *rest = cells
    labels = set(map(label_key, rest))
    if rest and label_key(first) not in labels and not is_capitals(first):
        if all(map(is_capitals, rest)):
            start = rows.index(pairs[0]) + 1
        elif len(rest) > 3 * len(labels) + 1 or (first.istitle() and "".join(rest).islower()):
            refuse(pairs[0], "a header from a term")
    account.add(COLUMNS_GUESSED, pairs[-1].place, f"column {label + 1}: {pairs[-1].cell(label)}")
    return Columns(start, max(used) + 1, term, label)


def _label_column(rows: list[Row], first: int, second: int) -> int | None:
    """Labels are few. In a list too short to show that, they look like DRUG or Disease."""
    values = {column: {row.cell(column) for row in rows} - {""} for column in (first, second)}
    fewer, more = sorted(values, key=lambda column: len(values[column]))
    if len(values[more]) >= max(4, 2 * len(values[fewer])):
        # Many of them are rather the preferred names of synonyms.
        return fewer if len(values[fewer]) <= max(20, len(values[more]) ** 0.5) else None
    if len(values[fewer]) >= 10:
        return None

    def only(shape: str) -> int | None:
        fitting = [c for c in values if all(re.fullmatch(shape, cell) for cell in values[c])]
        return fitting[0] if len(fitting) == 1 else None

    by_count = fewer if len(values[fewer]) < len(values[more]) else None
    # Under "Drug,Disease", capitals in one column do not make its terms labels.
    may_be_header = rows[0].cell(first).istitle() and rows[0].cell(second).istitle()
    by_capital = None if may_be_header else only(r"[A-Z][A-Za-z_-]+")
    guesses = (by_capital, by_count, only(r"[A-Z][A-Z_-]+"))
    return next((column for column in guesses if column is not None), None)
