"""The shapes in which a record gives its entities, with offsets or as strings."""

import math
import re
from collections.abc import Iterator
from typing import Any

from ..account import Cause
from ..files.fields import all_are, label_name, whole_number
from ..files.input_file import InputFile
from ..names import Names, flag, plain
from ..options import NO_OFFSETS
from ..records import NOWHERE, Mark, Record, show

NO_LABEL = Cause(
    "span-no-label", "made unknown", "span", "the region was given no label", routine=True
)
TWO_LABELS = Cause(
    "region-two-labels",
    "made unknown",
    "span",
    "the region has several labels, so its type is open",
    routine=True,
)

_NESTED = ("char_interval", "points", "span", "offset", "offsets", "position", "location", "range")
_GROUPS = ("mentions", "entities", "entitymentions", "strings", "values", "names")
# These may hold a standard form or a tokenizer's spelling, so are no check on the offsets.
_LOOSE_QUOTES = ("name", "value", "entityname", "word")


class SpanShapes:
    def __init__(self, file: InputFile, names: Names) -> None:
        self._file = file
        self._names = names
        # How many more pairs have had their string first than their label, by kind of pair.
        self._string_first: dict[type, float] = {list: 0.5, dict: -0.5}

    def marks(self, value: Any, record: Record, label: str | None = None) -> Iterator[Mark]:
        """`label` is that of the key above, in a file that lists its entities by label."""
        if isinstance(value, list):
            if label and len(value) == 2 and all(type(item) is int for item in value):
                value = [value]
            for item in value:
                yield from self._item(item, record, label)
        elif not isinstance(value, dict):
            yield from () if value in (None, "") else self._item(value, record, label)
        elif label:  # CLUENER's {string: [[start, end]]}
            for string, places in value.items():
                yield from (m._replace(quote=string) for m in self.marks(places, record, label))
        elif self._is_span(value):
            yield from self._item(value, record, None)
        elif inner := [k for k in Names.usual().of(value)["spans"] if _is_wrapper(value[k])]:
            yield from self.marks(value[inner[0]], record)
        else:
            for key, items in value.items():
                if isinstance(items, str) and items:
                    yield self._pair(key, items, record, dict)
                else:
                    yield from self.marks(items, record, label_name(key, record.place))

    def _is_span(self, item: dict[str, Any]) -> bool:
        keys = self._names.of(item)
        if keys["start"] and keys["end"]:
            return True
        strings = {key for key in keys["label"] + keys["mention"] if isinstance(item[key], str)}
        is_typed = any(plain(key) != "entity" for key in keys["label"] if key in strings)
        return len(strings) > 1 and bool(keys["mention"]) and is_typed

    def _item(self, item: Any, record: Record, label: str | None) -> Iterator[Mark]:
        if isinstance(item, dict):
            keys = self._names.of(item)
            # As in {"type": "DRUG", "mentions": ["zinc", "iron"]}.
            lists = () if keys["start"] else (key for key in item if isinstance(item[key], list))
            groups = [key for key in lists if plain(key) in _GROUPS]
            if groups and keys["label"]:
                label = label_name(item[keys["label"][0]], record.place)
                yield from self.marks(item[groups[0]], record, label)
            elif label or keys["label"] or keys["start"]:
                yield from self._object(item, record, label)
            elif len(item) == 1 or (item and all_are(list(item.values()), list)):
                yield from self.marks(item, record)
            else:
                raise self._not_a_span(item, record)
        elif isinstance(item, list):
            yield self._sequence(item, record, label)
        elif label and type(item) in (str, int, float):
            yield Mark(NOWHERE, NOWHERE, (label,), str(item))
        else:
            raise self._not_a_span(item, record)

    def _sequence(self, item: list[Any], record: Record, label: str | None) -> Mark:
        flat = [x for part in item for x in (part if isinstance(part, list) else [part])]
        at = next((i for i in range(len(flat) - 1) if all(map(_is_offset, flat[i : i + 2]))), None)
        if at is None or (len(flat) == 2 and not label):
            if len(flat) < 2 or not all(isinstance(x, str) for x in flat[:2]):
                raise self._not_a_span(item, record)
            return self._pair(flat[0], flat[1], record, list)
        rest = [x for x in flat[:at] + flat[at + 2 :] if type(x) in (str, int)]
        quote = None
        if len(rest) > (label is None):
            # A label may be a word of the text as well, but hardly the one at these offsets.
            start = whole_number(flat[at], "a span's start", record.place)
            quoted = [x for x in rest if isinstance(x, str) and x in record.text]
            quote = max(quoted, key=lambda x: record.text.startswith(x, start), default=None)
            if quote is None and at == 1:
                raise self._not_a_span(item, record)
            if quote is not None:
                rest.remove(quote)
        if label and rest and rest[0] != label:
            raise self._not_a_span({label: item}, record)
        return self._mark(flat[at], flat[at + 1], [label or next(iter(rest), None)], quote, record)

    def _pair(self, first: str, second: str, record: Record, kind: type) -> Mark:
        """A string and its label, in whichever order the texts bear out."""
        self._string_first[kind] += (first in record.text) - (second in record.text)
        string, label = (first, second) if self._string_first[kind] > 0 else (second, first)
        return Mark(NOWHERE, NOWHERE, (label_name(label, record.place),), string)

    def _object(self, item: dict[str, Any], record: Record, label: str | None) -> Iterator[Mark]:
        if ("startOffset" in item and "start" in item) or "hypertextlabels" in item:
            raise record.place.error(
                f"the span starts at {show(item.get('start'))}, a place in HTML or in a dialogue. "
                "Label plain text, in a project with a <Text> tag."
            )
        if item.get("is_entity") is False:
            return
        if not self._names.of(item)["end"]:
            item = _with_offsets(item, self._names)
        keys, value = self._names.of(item), self._names.value
        # The key above is then no label, but perhaps an annotator or a model.
        if label and item.get("label", label) != label:
            raise self._not_a_span({label: item}, record)
        label_key = None if label else next(iter(keys["label"]), None)
        quote_key = next((k for k in keys["mention"] if k != label_key and item[k]), None)
        quote = item[quote_key] if quote_key else None
        quote = str(quote) if type(quote) in (str, int) else None
        start, end = value(item, "start"), value(item, "end")
        if start is None and record.tokens and "token_start" in item:
            start, end = _on_tokens(item, record)
            quote = record.text[start:end]
        # LangExtract's other matches are of a part of the string, or of something like it.
        if quote and item.get("alignment_status") not in (None, "match_exact"):
            is_absent = start is not None and quote not in record.text
            start, end, quote = (start, end, None) if is_absent else (None, None, quote)
        if quote is None and start is None and "" in map(item.get, keys["mention"]):
            return  # A language model's way to say that it found none.
        if not (label or label_key) or (start in (None, "") and quote is None):
            raise self._not_a_span(item, record)
        labels = item[label_key] if label_key else label
        if isinstance(labels, list):
            # In a taxonomy, each label is a path.
            labels = [x[-1] if isinstance(x, list) and x else x for x in labels]
            if len(labels) != 1:
                self._file.account.add(TWO_LABELS if labels else NO_LABEL, record.place, quote)
        else:
            labels = [labels]
        # Prodigy's batch recipes give each span an answer. A refused one may have another type.
        labels = labels if item.get("answer", "accept") == "accept" else []
        if start not in (None, "") and plain(quote_key or "") in _LOOSE_QUOTES:
            is_there = quote and type(start) is int and record.text.startswith(quote, start)
            quote = quote if is_there else None
        mark = self._mark(start, end, labels, quote, record)
        is_string = mark.labels == (record.text[mark.start : mark.end],) and quote is None
        if is_string and plain(label_key or "") == "entity" and not self._names.asked["label"]:
            raise self._not_a_span(item, record)
        score, kb_id = value(item, "score"), value(item, "id")
        yield mark._replace(
            confidence=score if type(score) is float and math.isfinite(score) else None,
            kb_id=label_name(kb_id, record.place) if kb_id else "",
        )

    def _mark(self, start: Any, end: Any, labels: list[Any], quote: Any, record: Record) -> Mark:
        place = record.place
        names = tuple(sorted({label_name(label, place) for label in labels}))
        is_placed = not (start in (None, "") and end in (None, ""))
        if quote and not (is_placed and self._file.options.offsets != NO_OFFSETS):
            return Mark(NOWHERE, NOWHERE, names, quote)
        if self._file.options.offsets == NO_OFFSETS:
            raise place.error(f"the span at {show(start)} has no string. Leave out --offsets.")
        start = whole_number(start, "a span's start", place)
        return Mark(start, whole_number(end, "a span's end", place), names, quote or None)

    def _not_a_span(self, item: Any, record: Record) -> Exception:
        flags = ", ".join(map(flag, ("spans", "start", "end", "label", "mention")))
        return record.place.error(
            f"{show(item, 150)} is not a span, which has a label, and offsets or a string. Name "
            f"its keys with {flags}, or pass --format jsonl to read only the texts."
        )


def _is_wrapper(value: Any) -> bool:
    """As in {"entities": [...]}. With strings, the key is their label."""
    return isinstance(value, dict) or (isinstance(value, list) and str not in map(type, value))


def _is_offset(value: Any) -> bool:
    return type(value) in (int, float) or (isinstance(value, str) and value.strip().isdecimal())


def _with_offsets(item: dict[str, Any], names: Names) -> dict[str, Any]:
    """With a start and an end, where it has them one level down or has a length."""
    for key, inner in item.items():
        if plain(key) in map(plain, _NESTED) and isinstance(inner, list | dict):
            inner = inner[0] if isinstance(inner, list) and len(inner) == 1 else inner
            match inner:
                case [int(start), int(end)]:
                    inner = {"start": start, "end": end}
            if isinstance(inner, dict):
                item = {**{k: v for k, v in item.items() if k != key}, **inner}
                break
    start = names.value(item, "start")
    length = next((value for key, value in item.items() if plain(key) == "length"), None)
    return {**item, "end": start + length} if type(start) is type(length) is int else item


def _on_tokens(item: dict[str, Any], record: Record) -> tuple[int, int]:
    tokens = record.tokens or []
    first = whole_number(item["token_start"], "token_start", record.place)
    last = whole_number(item.get("token_end"), "token_end", record.place)
    if not 0 <= first <= last < len(tokens):
        raise record.place.error(
            f"tokens {first} to {last} are not among the {len(tokens)} of the text. "
            "Count from 0, with token_end inclusive."
        )
    return tokens[first][0], tokens[last][1]


def joined_pieces(marks: list[Mark], text: str) -> list[Mark]:
    """A transformers pipeline that does not aggregate gives each word piece its own tag."""
    joined: list[Mark] = []
    for mark in marks:
        tag = re.fullmatch("([BI])-(.+)", "".join(mark.labels))
        mark = mark._replace(labels=(tag[2],), quote=None) if tag and mark.start >= 0 else mark
        last = joined[-1] if joined and tag else None
        gap = text[last.end : mark.start] if last and last.labels == mark.labels else "other"
        if tag and last and (not gap or (tag[1] == "I" and gap.isspace())):
            joined[-1] = last._replace(end=mark.end)
        else:
            joined.append(mark)
    return joined
