"""Label Studio's exports: JSON, which has tasks with their annotations, and JSON-MIN and CSV."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

from ..account import Account, Cause
from ..docs import META_KEY, marks_of, text_of
from ..files.fields import meta_of, objects, required
from ..files.input_file import InputFile
from ..files.json_rows import json_bytes
from ..names import Names
from ..options import CODE_POINTS
from ..records import Mark, Place, Record, show
from . import UNLABELLED, Format, PlacedDocs
from ._losses import count_boundary, count_other_annotation, has_own_tokens
from ._rows import HEAD_ROWS, decoded, first_rows, rows_of
from ._spans import SpanShapes

CANCELLED = Cause("cancelled", "dropped", "annotation", "it was cancelled", routine=True)
NOT_SUBMITTED = Cause(
    "not-submitted", "dropped", "annotation", "a prediction or draft is no label", routine=True
)
OTHER_RESULT = Cause("other-result", "dropped", "result", "it marks no entity", routine=True)
LOST_TOKENS = Cause("lost-tokens", "not written", "text", "the format has no tokens", routine=True)

# Of a region, Label Studio keeps no key but its own. This starts the note that holds an ID.
_ID_NOTE = "kb_id: "
_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_ADDRESS = re.compile(r"([a-z][\w+-]*://|/data/|/storage-data/|upload/)\S+")
_LABEL_KEYS = ("labels", "taxonomy", "hypertextlabels", "paragraphlabels")


class _Annotation(NamedTuple):
    place: Place
    task: dict[str, Any]
    data: dict[str, Any]
    # Its place among the task's annotations, and who made it.
    number: int = 1
    annotator: object = None
    # None if the task was never annotated.
    regions: list[dict[str, Any]] | None = None


def _read(annotations: Iterator[_Annotation], file: InputFile) -> Iterator[Record]:
    head = list(islice(annotations, HEAD_ROWS))
    key = _text_key(file, head)
    shapes = SpanShapes(file, Names.usual())
    for place, task, data, number, annotator, regions in chain(head, annotations):
        text = required(data, key, str, place)
        is_address = _ADDRESS.fullmatch(text) and not any(
            x.get("text") and str(x["text"]) in text for x in regions or ()
        )
        if is_address and (regions or all(_ADDRESS.fullmatch(str(x.data.get(key))) for x in head)):
            raise place.error(
                f"the task holds a URL in place of its text: {show(text, 100)}. Put each "
                "file's text in its task's data, or import the texts themselves."
            )
        if regions is None:
            file.account.add(UNLABELLED, place)
        record = Record(place, text, [], regions is not None, voice=str(number), unit=CODE_POINTS)
        record.annotator, record.meta = str(annotator or ""), meta_of(task, Names.usual())
        yield record.with_marks(list(shapes.marks(regions or [], record)))


def _full_export(file: InputFile) -> Iterator[_Annotation]:
    for place, task in rows_of(file):
        data = required(task, "data", dict, place)
        for kind in ("predictions", "drafts"):
            if isinstance(task.get(kind), list) and task[kind]:
                file.account.add(NOT_SUBMITTED, place, kind, count=len(task[kind]))
        number = 0
        for each in objects(task, "annotations", place) or objects(task, "completions", place):
            if each.get("was_cancelled") or each.get("skipped"):
                file.account.add(CANCELLED, place)
                continue
            number += 1
            regions = _regions(objects(each, "result", place), place, file)
            yield _Annotation(place, task, data, number, each.get("completed_by"), regions)
        if not number:
            yield _Annotation(place, task, data)


def _regions(results: list[dict[str, Any]], place: Place, file: InputFile) -> list[dict[str, Any]]:
    by_edges: dict[str, list[dict[str, Any]]] = {}
    targets = set()
    for result in results:
        value = result.get("value")
        if not (isinstance(value, dict) and "start" in value):
            file.account.add(OTHER_RESULT, place, str(result.get("type")))
            continue
        targets.add(str(result.get("to_name")))
        if note := re.search(
            f'"{_ID_NOTE}(.*?)"', json.dumps(result.get("meta"), ensure_ascii=False)
        ):
            value = {**value, "kb_id": note[1]}
        by_edges.setdefault(f"{value['start']} {value.get('end')}", []).append(value)
    if len(targets) > 1:
        raise place.error(
            f"the spans are on several texts, {show(sorted(targets))}. Export one at a time."
        )
    regions = []
    # Beside a region's labels, its taxonomy, choices and comments only say more of it.
    for values in by_edges.values():
        kind = next((key for key in _LABEL_KEYS if any(x.get(key) for x in values)), None)
        own = [value for value in values if kind in value] or [values[0] | {"labels": []}]
        regions += own
        if len(own) < len(values):
            file.account.add(OTHER_RESULT, place, count=len(values) - len(own))
    return regions


def _flat_export(file: InputFile) -> Iterator[_Annotation]:
    """JSON-MIN and CSV have one row an annotation, so a task's `id` repeats."""
    rows_of_task: Counter[str] = Counter()
    for place, row in rows_of(file):
        regions = _flat_regions(row)
        is_annotated = bool(regions) or row.get("annotation_id") not in (None, "")
        rows_of_task[task := str(row.get("id", place))] += 1
        data = {k: v for k, v in row.items() if k not in _BOOKKEEPING and not _flat_regions({k: v})}
        number, annotator = rows_of_task[task], row.get("annotator")
        yield _Annotation(place, row, data, number, annotator, regions if is_annotated else None)


def _flat_regions(row: dict[str, Any]) -> list[dict[str, Any]]:
    """The spans, under whichever keys the project chose."""
    lists = (value for value in map(decoded, row.values()) if isinstance(value, list))
    items = (item for value in lists for item in value if isinstance(item, dict))
    return [item for item in items if "start" in item and not item.keys().isdisjoint(_LABEL_KEYS)]


def _text_key(file: InputFile, head: list[_Annotation]) -> str:
    """The project chose the key. It is the one whose values hold the spans' strings."""
    if file.options.text_column or not head:
        return file.options.text_column or "text"
    quotes = [(each.data, str(x.get("text", ""))) for each in head for x in each.regions or ()]
    keys = sorted({key for each in head for key, x in each.data.items() if x and type(x) is str})
    held = {key: sum(quote in str(data.get(key)) for data, quote in quotes) for key in keys}
    keys = [key for key in keys if held[key] == max(held.values())]
    if len(keys) != 1 and "text" not in keys:
        raise file.at().error(
            f"cannot tell which key holds the text, in {show(head[0].data, 150)}. "
            "Name it with --text-column."
        )
    return "text" if "text" in keys else keys[0]


def write(docs: PlacedDocs, stream: BinaryIO, account: Account) -> None:
    """For a project with <Labels name="label" toName="text"> and <Text name="text">."""
    stream.write(b"[")
    for number, (place, doc) in enumerate(docs):
        text, marks = text_of(doc), marks_of(doc)
        task: dict[str, Any] = {"data": {"text": text}, "annotations": []}
        if doc.has_annotation("ENT_IOB") or any(mark.labels for mark in marks):
            task["annotations"] = [{"result": [result_of(mark, text) for mark in marks]}]
        if META_KEY in doc.user_data:
            task["meta"] = json.loads(doc.user_data[META_KEY])
        if has_own_tokens(doc, text):
            account.add(LOST_TOKENS, place)
        count_boundary(doc, place, account)
        count_other_annotation(doc, place, account)
        stream.write((b",\n" if number else b"\n") + json_bytes(task))
    stream.write(b"\n]\n")


def result_of(mark: Mark, text: str) -> dict[str, Any]:
    """Unknown text is a region with no label."""
    value = {
        "start": mark.start,
        "end": mark.end,
        "text": text[mark.start : mark.end],
        "labels": mark.labels,
    }
    if mark.confidence is not None:
        value["score"] = mark.confidence
    result = {"from_name": "label", "to_name": "text", "type": "labels", "value": value}
    return result | ({"meta": {"text": [_ID_NOTE + mark.kb_id]}} if mark.kb_id else {})


def _is_full(file: InputFile) -> bool:
    return any(isinstance(row.get("data"), dict) and "text" not in row for row in first_rows(file))


def _is_flat(file: InputFile) -> bool:
    rows = first_rows(file)
    return any(
        "annotation_id" in row or ("spans" not in row and _flat_regions(row)) for row in rows
    )


FORMATS = [
    Format(
        "label-studio",
        lambda file: _read(_full_export(file), file),
        _is_full,
        rank=23,
        suffixes=(".json",),
        write=write,
        has_voices=True,
    ),
    Format(
        "label-studio-min",
        lambda file: _read(_flat_export(file), file),
        _is_flat,
        rank=24,
        has_voices=True,
    ),
]
