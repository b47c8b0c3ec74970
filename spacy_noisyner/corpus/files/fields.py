"""Typed access to the fields of a JSON record, with one message for a wrong one."""

import json
import math
import re
from typing import Any, TypeVar

from ..records import Mark, Place, show

T = TypeVar("T")

_KINDS: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}
_SURROGATE = re.compile("[\ud800-\udfff]")
# As JSON or Python print them: {"start": 5, (5, 12, "DRUG") or "aspirin": [[5, 12]].
_SPANS = re.compile(
    r"""["']\w*(start|begin)\w*["']: ?\d+[,}]|[\[(]\d+, ?\d+, ?["']|": \[\[\d+, \d+\]"""
)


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
    if isinstance(value, str) and re.fullmatch(r"\s*-?\d{1,18}\s*", value):
        return int(value.strip())
    if type(value) is int or (type(value) is float and value.is_integer()):
        return int(value)
    raise place.error(f"{what} is {show(value)}. It must be a whole number.")


def label_name(value: Any, place: Place) -> str:
    name = str(value).strip() if type(value) in (str, int) else ""
    if not name or _SURROGATE.search(name):
        raise place.error(f"a span's label is {show(value)}. Give it a name.")
    return name


def meta_of(row: dict[str, Any]) -> dict[str, Any]:
    """What tells this text from the others: the row's `meta` and `id`."""
    meta = row["meta"] if isinstance(row.get("meta"), dict) else {}
    return meta if row.get("id") is None else {"id": row["id"], **meta}


def refuse_stray_spans(fields: dict[str, Any], place: Place) -> None:
    """Spans in a shape that no reader knows must not pass for raw text."""
    for name, value in fields.items():
        if _SPANS.search(value if isinstance(value, str) else json.dumps(value)):
            raise place.error(
                f"{show(name)} looks like spans, in a shape that is not read: {show(value)}. "
                "Export JSON, with a 'text' and 'spans' that each have a start, end and label."
            )


def make_mark(
    start: Any, end: Any, labels: list[Any], place: Place, quote: Any = None, confidence: Any = None
) -> Mark:
    is_number = type(confidence) is float and math.isfinite(confidence)
    return Mark(
        whole_number(start, "a span's start", place),
        whole_number(end, "a span's end", place),
        tuple(sorted({label_name(label, place) for label in labels})),
        quote if isinstance(quote, str) and quote else None,
        confidence if is_number else None,
    )
