"""Writes span JSONL as Prodigy reads it."""

import json
from bisect import bisect_left
from typing import Any, BinaryIO

from ..account import Account
from ..docs import CUTS_KEY, META_KEY, marks_of, text_of, token_edges
from ..files.json_rows import json_bytes
from ..origin import ORIGIN_KEY
from ..records import Mark
from . import PlacedDocs
from ._losses import count_boundary, count_other_annotation, has_own_tokens

# Ours: stretches with no label, and entities with a list of candidate `labels`.
UNKNOWN_KEY = "unknown"
LABELLED_BY_KEY = "labelled_by"


def write_jsonl(docs: PlacedDocs, stream: BinaryIO, account: Account) -> None:
    for place, doc in docs:
        text, marks = text_of(doc), marks_of(doc)
        row: dict[str, Any] = {"text": text}
        if doc.has_annotation("ENT_IOB") or any(mark.labels for mark in marks):
            row["spans"] = [_span(mark, text) for mark in marks if len(mark.labels) == 1]
            if unknown := [mark for mark in marks if len(mark.labels) != 1]:
                row[UNKNOWN_KEY] = [
                    {"start": mark.start, "end": mark.end, "labels": mark.labels}
                    | ({"kb_id": mark.kb_id} if mark.kb_id else {})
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
        if ORIGIN_KEY in doc.user_data:
            row[LABELLED_BY_KEY] = doc.user_data[ORIGIN_KEY]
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
