"""Term lists in JSON: spaCy's patterns, a record for each concept, or the terms of each label."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ...corpus.account import Cause
from ...corpus.files.fields import label_name
from ...corpus.files.input_file import InputFile, Row
from ...corpus.files.json_rows import json_rows
from ...corpus.language import token_gap
from ...corpus.records import SURROGATE, Place, show
from .columns import is_capitals
from .entries import Term
from .header import by_header
from .headings import Role, plain, read_heading
from .patterns import fixed_words
from .tables import label_from_name, row_terms, table_terms

KEYS_ARE_LABELS = Cause("labels-from-keys", "noted", "list", "each key is the label of its terms")

# Under such a key is the whole list, and not the terms of one label.
_WRAPPERS = ("terms", "concepts", "entries", "items", "data", "records", "results", "patterns")

Items = Sequence[tuple[Place, Any]]


def json_terms(file: InputFile) -> Iterator[Term]:
    items = list(json_rows(file))
    if len(items) == 1 and isinstance(items[0][1], list) and not items[0][0].record:
        items = _numbered(*items[0])
    if len(items) == 1 and isinstance(items[0][1], dict):
        return _object_terms(*items[0], file)
    return _item_terms(items, file.path.stem, file)


def _object_terms(place: Place, whole: dict[str, Any], file: InputFile) -> Iterator[Term]:
    name, values = file.path.stem, whole.values()
    inner: list[Any] = [
        v for k, v in whole.items() if k.casefold() in _WRAPPERS and isinstance(v, list | dict)
    ]
    if len(inner) == 1 and isinstance(inner[0], dict):
        yield from _object_terms(place, inner[0], file)
    elif len(inner) == 1 and not _has_role(whole, Role.LABEL, file):
        yield from _item_terms(_numbered(place, inner[0]), name, file)
    elif _has_role(whole, Role.TERM, file):
        yield from _item_terms([(place, whole)], name, file)
    elif all(isinstance(value, dict) and _has_role(value, Role.TERM, file) for value in values):
        records = [{"id": key, **value} for key, value in whole.items()]
        yield from _item_terms(_numbered(place, records), name, file)
    elif all(isinstance(value, str) for value in values):
        yield from _item_terms(_numbered(place, list(map(list, whole.items()))), name, file)
    elif _keys_are_labels(whole, name):
        file.account.add(KEYS_ARE_LABELS, place, list(whole))
        for label, terms in whole.items():
            yield from _item_terms(_numbered(place, terms), label, file)
    else:
        raise place.error(
            f"cannot tell whether the keys of {show(whole, 100)} are labels or terms. Write "
            'labels in capitals, {"DRUG": ["aspirin"]}, or give records such as '
            '{"term": "aspirin", "label": "DRUG", "synonyms": ["ASA"]}.'
        )


def _has_role(whole: dict[str, Any], role: Role, file: InputFile) -> bool:
    """Whether the object is one record. Under the label NAME, a list would stand."""
    named = file.options.term_column if role == Role.TERM else file.options.label_column
    return any(
        plain(key) == plain(named) if named else (each := read_heading(key)) and each.role == role
        for key, value in whole.items()
        if isinstance(value, str) or key in ("pattern", "terms")
    )


def _keys_are_labels(whole: dict[str, Any], name: str) -> bool:
    """They may as well be names, each with its synonyms. Labels are fewer than their terms."""
    if not all(isinstance(value, list) for value in whole.values()):
        return False
    if all(map(is_capitals, whole)) and len(whole) <= 20:
        return True
    terms = [term for value in whole.values() for term in value]
    are_labels = all(isinstance(term, str) and is_capitals(term) for term in terms)
    return len(whole) ** 2 <= 2 * len(terms) and not (are_labels or is_capitals(name))


def _item_terms(items: Items, name: str, file: InputFile) -> Iterator[Term]:
    if not items:
        return
    if all(isinstance(item, str) for _, item in items):
        label = label_from_name(name, items[0][0], file)
        yield from (Term(item.strip(), label, place) for place, item in items)
    elif all(isinstance(item, list) for _, item in items):
        rows = [Row(place, list(map(_cell, item))) for place, item in items]
        yield from table_terms([row for row in rows if any(row.cells)], name, file)
    elif strays := [(place, item) for place, item in items if not isinstance(item, dict)]:
        raise strays[0][0].error(
            f"{show(strays[0][1])} is unlike the other items. Give only strings, or only records."
        )
    elif any("pattern" in item for _, item in items) and not file.options.term_column:
        yield from (_pattern_term(item, place, file) for place, item in items)
    else:
        yield from _record_terms(items, name, file)


def _record_terms(items: Items, name: str, file: InputFile) -> Iterator[Term]:
    keys = list(dict.fromkeys(key for _, item in items for key in item))
    rows = [Row(place, [_cell(item.get(key)) for key in keys]) for place, item in items]
    columns = by_header(Row(items[0][0], keys), rows, name, file.options, file.account)
    for column in {columns.term, columns.label, columns.id, *columns.synonyms}:
        for place, item in items if column is not None else ():
            value = item.get(keys[column or 0])
            parts = value if isinstance(value, list) else [value]
            if any(isinstance(part, list | dict) for part in parts):
                raise place.error(
                    f"{show(keys[column or 0])} is {show(value)}. Give a string or a list of them."
                )
    return row_terms(rows, columns, name, file)


def _cell(value: Any) -> str:
    """A list as a table's cell has it, with the | that keeps its commas from parting names."""
    if isinstance(value, list):
        return "".join(f"{_cell(each)}|" for each in value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else SURROGATE.sub("\ufffd", str(value).strip())


def _numbered(place: Place, values: list[Any]) -> list[tuple[Place, Any]]:
    return [(Place(place.file, record=number), each) for number, each in enumerate(values, 1)]


def _pattern_term(row: dict[str, Any], place: Place, file: InputFile) -> Term:
    label = row.get(file.options.label_column or "label")
    label = None if label in (None, "") else label_name(label, place)
    pattern, kb_id = row.get("pattern"), _cell(row.get(file.options.id_column or "id"))
    if isinstance(pattern, str):
        return Term(pattern.strip(), label, place, kb_id)
    if not (isinstance(pattern, list) and pattern and all(isinstance(x, dict) for x in pattern)):
        raise place.error(
            f"the 'pattern' of {show(row)} must be a string or a list of token objects, "
            'as in {"label": "DRUG", "pattern": "aspirin"}.'
        )
    fixed, gap = fixed_words(pattern), token_gap(file.vocab.lang)
    text = gap.join(fixed[1]) if fixed else json.dumps(pattern, ensure_ascii=False)
    return Term(text, label, place, kb_id, pattern=pattern)
