"""Typed access to the fields of a JSON record, with one message for a wrong one."""

import re
from typing import Any, TypeVar

from ..names import Names
from ..records import SURROGATE, Place, show

T = TypeVar("T")

_KINDS: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}


def required(row: dict[str, Any], key: str, kind: type[T], place: Place) -> T:
    if key not in row:
        raise place.error(
            f"no {key!r} among the keys {show(list(row), 100)}. Add it, or check --format."
        )
    value = row[key]
    if not isinstance(value, kind):
        raise place.error(f"{key!r} is {show(value)}. It must be {_KINDS[kind]}.")
    return value


def optional_list(row: dict[str, Any], key: str, place: Place) -> list[Any]:
    return [] if row.get(key) is None else required(row, key, list, place)


def objects(row: dict[str, Any], key: str, place: Place) -> list[dict[str, Any]]:
    """The list of objects under `key`, which may be absent."""
    items = optional_list(row, key, place)
    for item in items:
        if not isinstance(item, dict):
            raise place.error(f"{key!r} holds {show(item)}. Each item must be an object.")
    return items


def whole_number(value: Any, what: str, place: Place) -> int:
    """An integer, also as spreadsheets and data frames spell it: "5" or 5.0."""
    if isinstance(value, str) and re.fullmatch(r"\s*-?\d{1,18}(\.0+)?\s*", value):
        return int(value.strip().partition(".")[0])
    if type(value) is int or (type(value) is float and value.is_integer()):
        return int(value)
    raise place.error(f"{what} is {show(value)}. It must be a whole number.")


def label_name(value: Any, place: Place) -> str:
    name = str(value).strip() if type(value) in (str, int) else ""
    if not name or SURROGATE.search(name):
        raise place.error(f"a span's label is {show(value)}. Give it a name.")
    return name


def meta_of(row: dict[str, Any], names: Names) -> dict[str, Any]:
    """What tells this text from the others: the row's `meta` and ID."""
    meta = row["meta"] if isinstance(row.get("meta"), dict) else {}
    text_id = names.value(row, "text_id")
    return meta if text_id is None else {"id": text_id, **meta}


def all_are(values: list[Any], *kinds: type) -> bool:
    return {*map(type, values)} <= {*kinds}
