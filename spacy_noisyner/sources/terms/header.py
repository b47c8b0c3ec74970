"""Finds the columns of a term table by its header, and by the flags that name them."""

from collections.abc import Sequence
from itertools import takewhile

from ...corpus.account import Account, Cause
from ...corpus.files.input_file import Row
from ...corpus.files.tables import HEADER_ROWS
from ...corpus.options import ReadOptions
from ...corpus.records import show
from .columns import Columns, could_be_terms, is_capitals, mostly_codes, n_filled, refuse
from .headerless import by_values
from .headings import Heading, Role, heads_terms, plain, read_heading

UNREAD = Cause(
    "columns-unread",
    "noted",
    "list",
    "these columns are not read; --label-column, --synonym-column or --id-column names one",
)

_ROWS_SAMPLED = 1000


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
        return by_values(rows, name, account)
    chosen = _flagged(_first_wide(rows), flags)
    if Role.TERM not in chosen:
        rest = used.difference(*chosen.values())
        chosen[Role.TERM] = [rest.pop()] if len(rest) == 1 else refuse(rows[0], "the terms")
    synonyms = chosen.get(Role.SYNONYM, [])
    return _columns(chosen, max(used) + 1, synonyms if len(synonyms) == 1 else [])


def by_header(
    header: Row, rows: Sequence[Row], name: str, options: ReadOptions, account: Account
) -> Columns:
    chosen = _flagged(header, _flags(options))
    free = [i for i, cell in enumerate(header.cells) if cell]
    free = [i for i in free if not any(i in columns for columns in chosen.values())]
    headings = {i: heading for i in free if (heading := read_heading(header.cells[i]))}
    values = {i: [row.cell(i) for row in rows if row.cell(i)] for i in free}
    unknown = [i for i in free if i not in headings and not mostly_codes(values[i])]
    for i in headings:
        # An "entity" is a term to some, and a type to others.
        if plain(header.cells[i]) == "entity" and len(free) > 1 and not could_be_terms(values[i]):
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
            refuse(header, "the labels")
    chosen.setdefault(Role.ID, _best(headings, Role.ID)[:1])
    read = {i for columns in chosen.values() for i in columns}
    if unread := [cell for i, cell in enumerate(header.cells) if cell and i not in read]:
        account.add(UNREAD, header.place, unread)
    listing = [i for i in chosen[Role.SYNONYM] if header.cells[i][-1:].strip("0123456789")]
    return _columns(chosen, len(header.cells), listing)._replace(header=header.cells)


def _term_column(
    header: Row, headings: dict[int, Heading], unknown: list[int], values: dict[int, list[str]]
) -> int:
    others = [i for i in unknown if could_be_terms(values[i])]
    candidates = _best(headings, Role.TERM)
    if candidates and headings[candidates[0]].is_qualified:
        # In "Drug,Maker name", the name is not the drug's.
        candidates += [i for i in others if i < candidates[0]]
    # Beside an ID or a type, as ontologies have it, the label is the term's name.
    roles = [each.role for each in headings.values()]
    if not candidates and sum(map(roles.count, (Role.LABEL, Role.ID, Role.SYNONYM))) > 1:
        named = (i for i in headings if plain(header.cells[i]) == "label")
        candidates = [i for i in named if could_be_terms(values[i])]
    candidates = candidates or others or _best(headings, Role.DESCRIPTION)
    if not candidates and len(unnamed := values.keys() - headings.keys()) == 1:
        candidates = list(unnamed)
    candidates = candidates or _best(headings, Role.SYNONYM)
    return candidates[0] if len(candidates) == 1 else refuse(header, "the terms")


def _is_header(rows: list[Row], index: int, flags: dict[Role, list[str]]) -> bool:
    row = rows[index]
    if names := [name for names in flags.values() for name in names if not name.isdecimal()]:
        return any(_is_named(cell, names) for cell in row.cells) and n_filled(row) > 1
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
    is_first = n_filled(row) > max(map(n_filled, rows[:index]), default=1)
    return is_first and any(
        each.role != Role.REMARK
        and (not each.is_qualified or n_filled(row) > 2 or len(headings) > 1)
        for each in headings.values()
    )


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


def _columns(chosen: dict[Role, list[int]], width: int, listing: list[int]) -> Columns:
    label, id = (next(iter(chosen.get(role, ())), None) for role in (Role.LABEL, Role.ID))
    synonyms = tuple(chosen.get(Role.SYNONYM, ()))
    return Columns(0, width, chosen[Role.TERM][0], label, id, synonyms, tuple(listing))


def _best(headings: dict[int, Heading], role: Role) -> list[int]:
    ranks = {i: heading.rank for i, heading in headings.items() if heading.role == role}
    return [i for i in ranks if ranks[i] == min(ranks.values())]


def _is_named(cell: str, names: Sequence[str]) -> bool:
    return bool(cell) and any((plain(name) or name) == (plain(cell) or cell) for name in names)


def _first_wide(rows: list[Row]) -> Row:
    return max(rows[:HEADER_ROWS], key=lambda row: len(row.cells))
