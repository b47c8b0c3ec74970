"""doccano's JSONL exports, of every version. Their offsets count UTF-16 units."""

from collections.abc import Iterator
from typing import Any

from ..account import Cause
from ..files.fields import make_mark, meta_of, optional_list, required
from ..files.input_file import InputFile
from ..files.json_rows import first_objects, json_objects
from ..options import UTF16
from ..records import Mark, Place, Record, show
from . import Format

SPAN_KEYS = ("entities", "label", "labels", "annotations")

NO_SPANS = Cause(
    "maybe-unseen",
    "made unknown",
    "record",
    "doccano gives no spans both for a text without entities and for one that nobody opened; "
    "pass --empty-is-outside if every text was read",
    routine=True,
)


def detect(file: InputFile) -> bool:
    rows = [row for row in first_objects(file) if "spans" not in row and "answer" not in row]
    lists = [row[key] for row in rows for key in SPAN_KEYS if isinstance(row.get(key), list)]
    spans = [span for spans in lists for span in spans]
    if not spans:
        return bool(lists)
    return any(not isinstance(span, dict) or "start_offset" in span for span in spans)


def read(file: InputFile) -> Iterator[Record]:
    for place, row in json_objects(file):
        usual_key = "data" if "data" in row and "text" not in row else "text"
        text = required(row, file.options.text_column or usual_key, str, place)
        # Early versions put all the members' spans in one list.
        by_member: dict[str, list[Mark]] = {}
        for span in (span for key in SPAN_KEYS for span in optional_list(row, key, place)):
            if isinstance(span, str) and not file.wants_labels:
                continue  # The class of a whole text.
            member = str(span.get("user", "")) if isinstance(span, dict) else ""
            by_member.setdefault(member, []).append(_mark(span, place))
        for number, marks in enumerate(by_member.values()):
            yield Record(place, text, marks, voice=str(number), unit=UTF16, meta=meta_of(row))
        if not by_member:
            complete = file.options.empty_is_outside
            if file.wants_labels and not complete:
                file.account.add(NO_SPANS, place)
            yield Record(place, text, complete=complete, voice="0", meta=meta_of(row))


def _mark(span: Any, place: Place) -> Mark:
    if isinstance(span, list) and len(span) == 3:
        return make_mark(span[0], span[1], [span[2]], place)
    if isinstance(span, dict):
        start, end = (span.get(f"{edge}_offset", span.get(edge)) for edge in ("start", "end"))
        return make_mark(start, end, [span.get("label")], place, span.get("text"))
    raise place.error(
        f"{show(span)} is not a span. Write it as [start, end, label], "
        "or pass --format jsonl to read only the texts."
    )


FORMAT = Format("doccano", read, detect, rank=30, has_offsets=True, has_voices=True)
