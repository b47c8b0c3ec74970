"""The general reader of records: a text or its tokens, with spans, strings or tags.

They are the objects of a JSON file or the rows of a table, and `names.py` has their keys' names.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from ...errors import NoisyNerError
from ..account import Cause
from ..files.fields import (
    all_are,
    label_name,
    meta_of,
    objects,
    optional_list,
    required,
    whole_number,
)
from ..files.input_file import InputFile
from ..files.tables import TABLE_SUFFIXES
from ..names import Names, plain
from ..options import CODE_POINTS, TOKENS, UTF16
from ..origin import as_origin
from ..records import Mark, Place, Record, show
from . import SPAN_GROUPS, UNLABELLED
from ._jsonl_writer import LABELLED_BY_KEY, UNKNOWN_KEY
from ._rows import HEAD_ROWS, Placed, decoded, looks_coded, rows_of
from ._spans import SpanShapes, joined_pieces
from ._tag_lists import TagLists, find_tokens

NOT_ACCEPTED = Cause(
    "not-accepted", "dropped", "record", "the answer is not 'accept'", routine=True
)
TOKENS_DIFFER = Cause(
    "tokens-differ", "repaired", "record", "the tokens do not spell the text, so it is tokenised"
)
BROKEN_RESPONSE = Cause(
    "response-broken", "made unknown", "record", "the entities are cut off, or are not JSON"
)
NO_SPANS = Cause(
    "maybe-unseen",
    "made unknown",
    "record",
    "doccano gives no spans both for a text without entities and for one that nobody opened; "
    "pass --empty-is-outside if every text was read",
    routine=True,
)

# As JSON or Python print them: {"start": 5, (5, 12, "DRUG") or "aspirin": [[5, 12]].
_SPANS = re.compile(
    r"""["']\w*(start|begin)\w*["']: ?\d+[,}]|[\[(]\d+, ?\d+, ?["']|": \[\[\d+, \d+\]"""
)
_NOT_ENTITIES = ("spans", "tokens", "sents", "sentences", "meta", "relations", UNKNOWN_KEY)


class RecordReader:
    def __init__(self, file: InputFile, is_doccano: bool = False) -> None:
        self._file = file
        self._is_doccano = is_doccano
        self._is_table = file.suffix in TABLE_SUFFIXES
        self._names = Names(file.options)
        # Labels that will be replaced need no repair, nor even to be understood.
        self._labels = file if file.wants_labels else file.uncounted()
        self._shapes = SpanShapes(self._labels, self._names)

    def read(self) -> Iterator[Record]:
        file, rows = self._file, rows_of(self._file)
        head = list(islice(rows, HEAD_ROWS))
        if not head:
            return
        self._text_name = self._find_text([row for _, row in head])
        self._tags = TagLists(self._labels, self._names, [(x, self._words(x)) for _, x in head])
        rows = chain(head, rows)
        if file.wants_labels and all(self._is_one_span(row) for _, row in head):
            rows = self._grouped(rows)
        has_labels = False
        # Rows without labels are worth a word only in a file that has some with.
        first_raw, raw_rows = file.at(), 0
        for place, row in rows:
            if not self._is_accepted(row, place):
                continue
            record = self._record(row, place)
            try:
                records = self._labelled(record, row)
            except NoisyNerError:
                if file.wants_labels:
                    raise
                records = []
            if not records:
                first_raw, raw_rows = first_raw if raw_rows else place, raw_rows + 1
            has_labels = has_labels or bool(records)
            if has_labels and raw_rows:
                self._labels.account.add(UNLABELLED, first_raw, count=raw_rows)
                raw_rows = 0
            yield from records or [record]
        if raw_rows and file.wants_labels and not file.options.format:
            raise head[0][0].error(
                f"has no labels in a known shape, in records such as {show(head[0][1], 150)}. "
                "Name their key with --spans-column or --tag-column, or pass --format "
                f"{'table' if self._is_table else 'jsonl'} to read the texts as unlabelled."
            )

    def _find_text(self, head: list[dict[str, Any]]) -> str | None:
        """The likeliest name whose values look like text, and not like numbers or IDs."""
        keys = self._names.of(dict.fromkeys(key for row in head for key in row))["text"]

        def looks_like_text(key: str) -> bool:
            values = [row[key] for row in head if isinstance(row.get(key), str)]
            return any(not re.fullmatch(r"[!-~]*\d[!-~]*|Sentence: \d+|", x) for x in values)

        is_sure = self._names.asked["text"] or keys[:1] in (["text"], ["originalText"])
        sure = keys[:1] if is_sure and len(keys) == 1 else []
        return next(map(plain, chain(filter(looks_like_text, keys), sure)), None)

    def _is_accepted(self, row: dict[str, Any], place: Place) -> bool:
        answer = row.get("answer", "accept")
        if isinstance(decoded(answer), list | dict) or self._is_table:
            return True
        answer = str(answer).strip().lower()
        if answer in ("reject", "ignore"):
            self._file.account.add(NOT_ACCEPTED, place, answer)
            return False
        if answer != "accept" and self._file.wants_labels and not looks_coded(answer):
            raise place.error(
                f"the answer is {show(row['answer'])}. Make it accept, reject or ignore, "
                "or remove the key."
            )
        return True

    def _text_key(self, row: dict[str, Any]) -> str | None:
        keys = self._names.of(row)["text"]
        return next((key for key in keys if plain(key) == self._text_name), None)

    def _words(self, row: dict[str, Any]) -> list[Any] | None:
        for key in self._names.of(row)["token"]:
            words = decoded(row[key]) if self._is_table else row[key]
            if isinstance(words, list) and (key != self._text_key(row) or all_are(words, str)):
                return words
        return None

    def _record(self, row: dict[str, Any], place: Place) -> Record:
        """The text and tokens, with no labels yet."""
        key, words = self._text_key(row), self._words(row)
        if words is not None and (key is None or decoded(row[key]) == words):
            for word in (word for word in words if not isinstance(word, str)):
                raise place.error(f"the token {show(word)} is not a string. Put it in quotes.")
            record = self._tags.decoder.record(words, ["O"] * len(words), place)
            record.unit = TOKENS
        elif key is None:
            raise place.error(
                f"no text was found in the record {show(row, 150)}. "
                "Name the key that holds it with --text-column."
            )
        else:
            text = required(row, key, str, place)
            indent = len(text) - len(text.lstrip()) if self._is_table else 0
            text = text[indent:]
            record = Record(
                place, text, tokens=find_tokens(words or [], text, place), indent=indent
            )
            record.unit = UTF16 if self._is_doccano else CODE_POINTS
            if words and record.tokens is None and self._tags.find(row, words) is None:
                self._file.account.add(TOKENS_DIFFER, place)
        if record.tokens and "cuts" in row:
            cuts = optional_list(row, "cuts", place)
            record.cuts = [whole_number(cut, "a cut", place) for cut in cuts]
        record.complete, record.meta = False, meta_of(row, self._names)
        record.voice = str(self._names.value(row, "annotator") or "")
        return record

    def _labelled(self, bare: Record, row: dict[str, Any]) -> list[Record]:
        """One record for each annotator of the row; none if it has no labels."""
        words = self._words(row)
        if not self._names.asked["spans"] and (tags := self._tags.find(row, words)) is not None:
            return [
                self._tags.record(bare, words if words is not None else bare.text.split(), tags)
            ]
        lists = self._span_lists(bare, row)
        # Prodigy hands our own keys back unchanged, though the annotator has now seen the text.
        is_answered = str(row.get("answer")).strip().lower() == "accept"
        unknown = [] if is_answered else objects(row, UNKNOWN_KEY, bare.place)
        if not (lists or is_answered or unknown):
            return []
        by_member: dict[str | None, list[Mark]] = {}
        for value in lists:
            if self._is_doccano and isinstance(value, list):
                # Early versions put all the members' spans in one list.
                for span in value:
                    member = self._names.value(span, "annotator") if isinstance(span, dict) else ""
                    marks = by_member.setdefault(str(member or ""), [])
                    marks += self._shapes.marks([span], bare)
            elif marks := list(self._shapes.marks(value, bare)):
                if isinstance(value, list) and isinstance(value[0], dict) and "word" in value[0]:
                    marks = joined_pieces(marks, bare.text)
                by_member.setdefault(bare.voice, []).extend(marks)
        complete = (bool(lists) or is_answered) and not row.get("_is_binary")
        if not by_member:
            _refuse_stray_spans(row, self._text_key(row), bare.place)
            if self._is_doccano and not self._file.options.empty_is_outside:
                self._labels.account.add(NO_SPANS, bare.place)
                complete = False
        records = []
        for number, (member, marks) in enumerate(by_member.items() or [(bare.voice, [])]):
            marks = [mark for mark in marks if mark.labels != ("O",)]
            if "tokenized_text" in row and self._file.options.inclusive_ends is None:  # GLiNER
                marks = [mark._replace(end=mark.end + 1) for mark in marks]
            record = bare.with_marks(marks + [_unknown(span, bare.place) for span in unknown])
            record.complete, record.annotator = complete, member or ""
            record.origin = None if is_answered else as_origin(row.get(LABELLED_BY_KEY))
            record.voice = str(number) if self._is_doccano else bare.voice
            record.voice = None if row.get("_is_binary") else record.voice
            records.append(record)
        return records

    def _span_lists(self, bare: Record, row: dict[str, Any]) -> list[Any]:
        """The values that hold the row's entities, though they may be empty."""
        keys, classes = self._names.of(row), []
        found: list[Any] = []
        for thing in ("spans", "response"):
            for key in () if found else keys[thing]:
                value = decoded(row[key])
                if isinstance(value, str) and looks_coded(value):
                    self._labels.account.add(BROKEN_RESPONSE, bare.place, value)
                elif key == "spans" and isinstance(value, dict) and _are_groups(value):
                    if any(value.values()) and not row.get("ents"):
                        self._labels.account.add(SPAN_GROUPS, bare.place, next(iter(value)))
                elif (
                    isinstance(value, list) and all_are(value, str) and self._may_class(key, value)
                ):
                    classes += [value] if value else []
                elif isinstance(value, list | dict):
                    found.append(value)
        # The classes of a whole text are no fault beside spans, or if only the text is asked for.
        return found or (classes if self._file.options.format not in ("jsonl", "table") else [])

    def _may_class(self, key: str, value: list[str]) -> bool:
        is_raw = self._file.options.format in ("jsonl", "table")
        return plain(key) in ("label", "labels") and (bool(value) or is_raw)

    def _is_one_span(self, row: dict[str, Any]) -> bool:
        key = self._text_key(row)
        keys = self._names.of(name for name in row if name != key)
        # A table of notes may well have a name and a type.
        strings = [x for x in keys["mention"] if plain(x) not in ("name", "value")]
        strings = keys["mention"] if self._names.asked["mention"] else strings
        has_span = (keys["start"] and keys["end"]) or set(strings) - set(keys["label"][:1])
        return bool(key and keys["label"] and has_span)

    def _grouped(self, rows: Iterable[Placed]) -> Iterator[Placed]:
        """One row for each text, from one for each span. They may be in any order."""
        texts: dict[tuple[str, ...], Placed] = {}
        for place, row in rows:
            keys, text_key = self._names.of(row), self._text_key(row) or "text"
            text = required(row, text_key, str, place)
            own = {key: row[key] for key in keys["annotator"]} | {text_key: text}
            ids = {key: row[key] for key in keys["text_id"]}
            spans_key = self._names.asked["spans"] or "spans"
            _, whole = texts.setdefault(tuple(map(str, own.values())), (place, ids | own))
            span = {key: value for key, value in row.items() if key not in own}
            has_span = any(span.get(key) for key in keys["label"] + keys["mention"] + keys["end"])
            whole.setdefault(spans_key, []).extend([span] * has_span)
        return iter(texts.values())


def _are_groups(spans: dict[str, Any]) -> bool:
    """In Doc.to_json(), "spans" is an object of span groups, and the entities are "ents"."""
    groups = list(spans.values())
    return all_are(groups, list) and all(
        isinstance(span, dict) and "label" in span for group in groups for span in group
    )


def _unknown(span: dict[str, Any], place: Place) -> Mark:
    start, end = (whole_number(span.get(k), f"a span's {k}", place) for k in ("start", "end"))
    labels = {label_name(label, place) for label in optional_list(span, "labels", place)}
    return Mark(start, end, tuple(sorted(labels)), kb_id=str(span.get("kb_id") or ""))


def _refuse_stray_spans(row: dict[str, Any], text_key: str | None, place: Place) -> None:
    """A text must not pass for one without entities when they are under another key."""
    for key, value in row.items():
        if not value or key == text_key or plain(key).startswith((*_NOT_ENTITIES, "predict")):
            continue
        if _SPANS.search(value if isinstance(value, str) else json.dumps(value)):
            raise place.error(
                f"{show(key)} looks like spans, but is no usual name for them: {show(value)}. "
                "Name the key that holds the entities with --spans-column."
            )
