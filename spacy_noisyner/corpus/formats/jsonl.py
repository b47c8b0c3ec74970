"""Span JSONL as spaCy and Prodigy write it, and JSONL of raw text, which has no spans."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, BinaryIO

from ..account import Account, Cause
from ..docs import CUTS_KEY, META_KEY, marks_of, token_edges
from ..files.fields import (
    make_mark,
    meta_of,
    objects,
    optional_list,
    refuse_stray_spans,
    required,
    whole_number,
)
from ..files.input_file import InputFile
from ..files.json_rows import is_json, json_bytes, json_rows
from ..records import Mark, Place, Record, show
from . import SPAN_GROUPS, UNLABELLED, Format, PlacedDocs
from ._losses import count_boundary, count_other_annotation, has_own_tokens

SPAN_KEYS = ("spans", "ents", "entities")
# Ours: stretches with no label, and entities with a list of candidate `labels`.
UNKNOWN_KEY = "unknown"
# Other keys that may hold offsets.
_NOT_SPANS = ("spans", "tokens", "sents", "meta", UNKNOWN_KEY)

NOT_ACCEPTED = Cause(
    "not-accepted", "dropped", "record", "the answer is not 'accept'", routine=True
)
TOKENS_DIFFER = Cause(
    "tokens-differ", "repaired", "record", "the tokens do not spell the text, so it is tokenised"
)


def read(file: InputFile) -> Iterator[Record]:
    has_labels = False
    # Rows without labels are worth a word only in a file that has some with.
    first_raw, raw_rows = file.at(), 0
    for place, row in json_rows(file):
        # spaCy's classic training pair: [text, {"entities": [...]}].
        if isinstance(row, list) and len(row) == 2 and isinstance(row[1], dict):
            row = {**row[1], "text": row[0]}
        if not isinstance(row, dict):
            raise place.error(
                f"expected an object with a 'text', found {show(row)}. Check --format."
            )
        answer = str(row.get("answer", "accept")).strip().lower()
        if answer in ("reject", "ignore"):
            file.account.add(NOT_ACCEPTED, place, answer)
            continue
        if answer != "accept" and file.wants_labels:
            raise place.error(
                f"the answer is {show(row['answer'])}. Make it accept, reject or ignore, "
                "or remove the key."
            )
        record = _record(row, place, file)
        if record.complete or record.marks:
            has_labels = True
        else:
            first_raw, raw_rows = first_raw if raw_rows else place, raw_rows + 1
        if has_labels and raw_rows:
            file.account.add(UNLABELLED, first_raw, count=raw_rows)
            raw_rows = 0
        record.meta = meta_of(row)
        if record.tokens:
            record.cuts = [
                whole_number(x, "a cut", place) for x in optional_list(row, "cuts", place)
            ]
        yield record


def _record(row: dict[str, Any], place: Place, file: InputFile) -> Record:
    key = file.options.text_column or "text"
    if key not in row:
        raise place.error(
            f"no {key!r} among the keys {show(list(row), 100)}. "
            "Name the key that holds the text with --text-column."
        )
    text = required(row, key, str, place)
    tokens = _tokens(row, text, place)
    if tokens is None and row.get("tokens"):
        file.account.add(TOKENS_DIFFER, place)
    # In Doc.to_json(), "spans" is an object of span groups, and the entities are "ents".
    keys = [key for key in SPAN_KEYS if row.get(key) is not None]
    if isinstance(groups := row.get("spans"), dict):
        keys.remove("spans")
        if any(groups.values()) and not row.get("ents"):
            file.account.add(SPAN_GROUPS, place, next(name for name in groups if groups[name]))
    marks = [_mark(span, tokens, place) for k in keys for span in optional_list(row, k, place)]
    if not keys and file.wants_labels:
        others = {
            k: v for k, v in row.items() if k not in _NOT_SPANS and isinstance(v, list | dict)
        }
        refuse_stray_spans(others, place)
    for span in objects(row, UNKNOWN_KEY, place):
        labels = optional_list(span, "labels", place)
        marks.append(make_mark(span.get("start"), span.get("end"), labels, place))
    if row.get("_is_binary"):
        return Record(place, text, marks, complete=False, tokens=tokens, voice=None)
    voice = str(row.get("_annotator_id") or row.get("_session_id") or "")
    return Record(place, text, marks, bool(keys) or "answer" in row, tokens, voice)


def _mark(span: Any, tokens: list[tuple[int, int]] | None, place: Place) -> Mark:
    if isinstance(span, list) and len(span) == 3:
        return make_mark(span[0], span[1], [span[2]], place)
    if not isinstance(span, dict):
        raise place.error(f"{show(span)} is not a span. Give it a start, an end and a label.")
    start, end = span.get("start"), span.get("end")
    if start is None and tokens and "token_start" in span:
        first = whole_number(span["token_start"], "token_start", place)
        last = whole_number(span.get("token_end"), "token_end", place)
        if not 0 <= first <= last < len(tokens):
            raise place.error(
                f"tokens {first} to {last} are not among the {len(tokens)} of the text. "
                "Count from 0, with token_end inclusive."
            )
        start, end = tokens[first][0], tokens[last][1]
    # Prodigy's batch recipes give each span an answer. A refused one may have another type.
    labels = [span.get("label")] if span.get("answer", "accept") == "accept" else []
    mark = make_mark(start, end, labels, place, span.get("text"), span.get("confidence"))
    return mark._replace(kb_id=str(span.get("kb_id") or ""))


def _tokens(row: dict[str, Any], text: str, place: Place) -> list[tuple[int, int]] | None:
    """Found by their text where they have one, since their offsets may be in either unit."""
    tokens, position = [], 0
    for token in optional_list(row, "tokens", place):
        word = token.get("text") if isinstance(token, dict) else token
        if word is None and isinstance(token, dict):
            start, end = (
                whole_number(token.get(k), f"a token's {k}", place) for k in ("start", "end")
            )
            word = text[start:end]
        if not isinstance(word, str) or not word:
            return None
        start = text.find(word, position)
        if start < 0 or text[position:start].strip():
            return None
        position = start + len(word)
        tokens.append((start, position))
        if isinstance(token, dict) and token.get("ws") and text.startswith(" ", position):
            position += 1
    return tokens if tokens and not text[position:].strip() else None


def write(docs: PlacedDocs, stream: BinaryIO, account: Account) -> None:
    for place, doc in docs:
        text, marks = doc.text, marks_of(doc)
        row: dict[str, Any] = {"text": text}
        if doc.has_annotation("ENT_IOB") or any(mark.labels for mark in marks):
            row["spans"] = [_span(mark, text) for mark in marks if len(mark.labels) == 1]
            if unknown := [mark for mark in marks if len(mark.labels) != 1]:
                row[UNKNOWN_KEY] = [
                    {"start": mark.start, "end": mark.end, "labels": mark.labels}
                    for mark in unknown
                ]
        if has_own_tokens(doc, text):
            row["tokens"] = [
                {
                    "text": x.text,
                    "start": x.idx,
                    "end": x.idx + len(x),
                    "id": x.i,
                    "ws": bool(x.whitespace_),
                }
                for x in doc
            ]
            if CUTS_KEY in doc.user_data:
                row["cuts"] = doc.user_data[CUTS_KEY]
            starts, ends = token_edges(doc)
            for span in row.get("spans", ()):
                span["token_start"] = bisect_left(starts, span["start"])
                span["token_end"] = bisect_left(ends, span["end"])
        if META_KEY in doc.user_data:
            row["meta"] = json.loads(doc.user_data[META_KEY])
        count_boundary(doc, place, account)
        count_other_annotation(doc, place, account)
        stream.write(json_bytes(row) + b"\n")


def _span(mark: Mark, text: str) -> dict[str, Any]:
    span = {
        "start": mark.start,
        "end": mark.end,
        "label": mark.labels[0],
        "text": text[mark.start : mark.end],
    }
    if mark.kb_id:
        span["kb_id"] = mark.kb_id
    return span if mark.confidence is None else {**span, "confidence": mark.confidence}


FORMAT = Format(
    "jsonl",
    read,
    is_json,
    rank=40,
    suffixes=(".jsonl", ".ndjson"),
    write=write,
    has_offsets=True,
    has_voices=True,
)
