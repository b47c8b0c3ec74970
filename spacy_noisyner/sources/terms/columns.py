"""Which columns of a term table hold the terms, their labels, their synonyms and their IDs."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple, NoReturn

from ...corpus.account import Account, Cause
from ...corpus.files.input_file import Row
from ...corpus.files.tables import HEADER_ROWS
from ...corpus.options import ReadOptions
from ...corpus.records import show
from ...corpus.spelling import label_key
from .headings import Heading, Role, heads_terms, plain, read_heading

COLUMNS_GUESSED = Cause(
    "columns-guessed",
    "noted",
    "list",
    "with no header, the label column is told by its values; --label-column settles it",
)
UNREAD = Cause(
    "columns-unread",
    "noted",
    "list",
    "these columns are not read; --label-column, --synonym-column or --id-column names one",
)

# As labels are typed: DRUG, BODY_PART.
is_capitals = re.compile(r"[A-Z][A-Z_ -]+").fullmatch
_is_code = re.compile(r"\S*\d\S*|[\d\W]*").fullmatch
_ROWS_SAMPLED = 1000


class Columns(NamedTuple):
    # The index of the first row of data.
    start: int
    width: int
    term: int
    label: int | None = None
    id: int | None = None
    synonyms: tuple[int, ...] = ()


def find_columns(rows: list[Row], name: str, options: ReadOptions, account: Account) -> Columns:
    """`name` is the list's, and is the label if no column gives one."""
    if len(used := {i for row in rows for i, cell in enumerate(row.cells) if cell}) == 1:
        [column] = used
        first = rows[0].cell(column)
        is_header = heads_terms(first) or _is_named(first, [options.term_column or ""])
        return Columns(int(is_header), column + 1, column)
    flags = _flags(options)
    n_comments = len(list(takewhile(lambda row: row.cells[0].startswith("#"), rows)))
    for index, row in enumerate(rows[: min(n_comments, 100) + HEADER_ROWS]):
        if _is_header(rows, index, flags):
            sample = rows[index + 1 : _ROWS_SAMPLED]
            return by_header(row, sample, name, options, account)._replace(start=index + 1)
    if not flags:
        return _by_values(rows, name, account)
    chosen = _flagged(_first_wide(rows), flags)
    if Role.TERM not in chosen:
        rest = used.difference(*chosen.values())
        chosen[Role.TERM] = [rest.pop()] if len(rest) == 1 else _refuse(rows[0], "the terms")
    return _columns(chosen, max(used) + 1)


def by_header(
    header: Row, rows: Sequence[Row], name: str, options: ReadOptions, account: Account
) -> Columns:
    chosen = _flagged(header, _flags(options))
    free = [i for i, cell in enumerate(header.cells) if cell]
    free = [i for i in free if not any(i in columns for columns in chosen.values())]
    headings = {i: heading for i in free if (heading := read_heading(header.cells[i]))}
    values = {i: [row.cell(i) for row in rows if row.cell(i)] for i in free}
    unknown = [i for i in free if i not in headings and not _mostly_codes(values[i])]
    for i in headings:
        # An "entity" is a term to some, and a type to others.
        if plain(header.cells[i]) == "entity" and len(free) > 1 and not _could_be_terms(values[i]):
            headings[i] = Heading(Role.LABEL, (3, 0))
    if Role.TERM not in chosen:
        chosen[Role.TERM] = [term := _term_column(header, headings, unknown, values)]
        if (own := headings.pop(term, None)) and own.is_preferred:
            # Beside a preferred name, a plain "term" is another way to write it.
            plain_terms = (i for i in _best(headings, Role.TERM) if not headings[i].is_qualified)
            headings |= dict.fromkeys(plain_terms, Heading(Role.SYNONYM, (1, 0)))
        unknown = [i for i in unknown if i != term]
    chosen.setdefault(Role.SYNONYM, [i for i in headings if headings[i].role == Role.SYNONYM])
    # One heading may be merged across several columns.
    for i, cell in enumerate(header.cells):
        if not cell and i - 1 in chosen[Role.SYNONYM]:
            chosen[Role.SYNONYM].append(i)
    if Role.LABEL not in chosen:
        chosen[Role.LABEL] = _best(headings, Role.LABEL)
        may_hold_labels = unknown and not (options.term_column or is_capitals(name))
        if len(chosen[Role.LABEL]) > 1 or (may_hold_labels and not chosen[Role.LABEL]):
            _refuse(header, "the labels")
    chosen.setdefault(Role.ID, _best(headings, Role.ID)[:1])
    read = {i for columns in chosen.values() for i in columns}
    if unread := [cell for i, cell in enumerate(header.cells) if cell and i not in read]:
        account.add(UNREAD, header.place, unread)
    return _columns(chosen, len(header.cells))


def _term_column(
    header: Row, headings: dict[int, Heading], unknown: list[int], values: dict[int, list[str]]
) -> int:
    others = [i for i in unknown if _could_be_terms(values[i])]
    candidates = _best(headings, Role.TERM)
    if candidates and headings[candidates[0]].is_qualified:
        # In "Drug,Maker name", the name is not the drug's.
        candidates += [i for i in others if i < candidates[0]]
    # Beside an ID or a type, as ontologies have it, the label is the term's name.
    roles = [each.role for each in headings.values()]
    if not candidates and sum(map(roles.count, (Role.LABEL, Role.ID, Role.SYNONYM))) > 1:
        named = (i for i in headings if plain(header.cells[i]) == "label")
        candidates = [i for i in named if _could_be_terms(values[i])]
    candidates = candidates or others or _best(headings, Role.DESCRIPTION)
    if not candidates and len(unnamed := values.keys() - headings.keys()) == 1:
        candidates = list(unnamed)
    candidates = candidates or _best(headings, Role.SYNONYM)
    return candidates[0] if len(candidates) == 1 else _refuse(header, "the terms")


def _is_header(rows: list[Row], index: int, flags: dict[Role, list[str]]) -> bool:
    row = rows[index]
    if names := [name for names in flags.values() for name in names if not name.isdecimal()]:
        return any(_is_named(cell, names) for cell in row.cells) and _n_filled(row) > 1
    headings = {i: heading for i, cell in enumerate(row.cells) if (heading := read_heading(cell))}
    for column in list(headings):
        below = [other.cell(column) for other in rows[:_ROWS_SAMPLED] if other.cells != row.cells]
        # In "Ann,NAME" and "007,CODE", these are labels like those of the other rows.
        is_label = all(is_capitals(cell) for cell in (row.cells[column], *below) if cell)
        if row.cells[column] in below or (
            is_label and not all(map(is_capitals, filter(None, row.cells)))
        ):
            del headings[column]
    if sum(each.role != Role.REMARK for each in headings.values()) > 1:
        return True
    # One known word is enough only in the first full row.
    is_first = _n_filled(row) > max(map(_n_filled, rows[:index]), default=1)
    return is_first and any(
        each.role != Role.REMARK
        and (not each.is_qualified or _n_filled(row) > 2 or len(headings) > 1)
        for each in headings.values()
    )


def _by_values(rows: list[Row], name: str, account: Account) -> Columns:
    pairs = [row for row in rows if _n_filled(row) > 1] or _refuse(rows[0], "the terms")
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
    if label is None or _mostly_codes(cells) or has_own_label:
        _refuse(pairs[0], "the terms from the labels")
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
            _refuse(pairs[0], "a header from a term")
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


def _flags(options: ReadOptions) -> dict[Role, list[str]]:
    flags = {
        Role.TERM: [options.term_column],
        Role.LABEL: [options.label_column],
        Role.SYNONYM: options.synonym_column or [],
        Role.ID: [options.id_column],
    }
    return {role: list(filter(None, names)) for role, names in flags.items() if any(names)}


def _flagged(header: Row, flags: dict[Role, list[str]]) -> dict[Role, list[int]]:
    def columns(role: Role, name: str) -> list[int]:
        if found := [i for i, cell in enumerate(header.cells) if _is_named(cell, [name])]:
            return found
        if name.isdecimal() and 0 < int(name) <= len(header.cells):
            return [int(name) - 1]
        if role == Role.SYNONYM and "," in name:
            return [i for each in name.split(",") for i in columns(role, each.strip())]
        raise header.place.error(
            f"--{role.value}-column is {show(name)}, and the columns are "
            f"{show(header.cells, 200)}. Give one of them, or its number from 1."
        )

    return {
        role: [i for name in names for i in columns(role, name)] for role, names in flags.items()
    }


def _columns(chosen: dict[Role, list[int]], width: int) -> Columns:
    label, id = (next(iter(chosen.get(role, ())), None) for role in (Role.LABEL, Role.ID))
    return Columns(0, width, chosen[Role.TERM][0], label, id, tuple(chosen.get(Role.SYNONYM, ())))


def _best(headings: dict[int, Heading], role: Role) -> list[int]:
    ranks = {i: heading.rank for i, heading in headings.items() if heading.role == role}
    return [i for i in ranks if ranks[i] == min(ranks.values())]


def _is_named(cell: str, names: Sequence[str]) -> bool:
    return bool(cell) and any((plain(name) or name) == (plain(cell) or cell) for name in names)


def _could_be_terms(values: Sequence[str]) -> bool:
    return 2 * len(set(values)) > len(values) and not all(map(is_capitals, values))


def _mostly_codes(values: Sequence[str]) -> bool:
    return 2 * sum(bool(_is_code(value)) for value in values) >= len(values)


def _n_filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _first_wide(rows: list[Row]) -> Row:
    return max(rows[:HEADER_ROWS], key=lambda row: len(row.cells))


def _refuse(row: Row, what: str) -> NoReturn:
    raise row.place.error(
        f"cannot tell {what} in {show(row.cells, 200)}. Name the columns, by heading or by number "
        "from 1, with --term-column and any of --label-column, --synonym-column and --id-column. "
        "With no label column, the file's name is the label."
    )
