"""Label Studio's JSON export: an array of tasks, each with its annotations."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

from ..account import Account, Cause
from ..docs import META_KEY, marks_of
from ..files.fields import make_mark, meta_of, objects, required
from ..files.input_file import InputFile
from ..files.json_rows import first_objects, json_bytes, json_objects
from ..records import Mark, Place, Record, show
from . import UNLABELLED, Format, PlacedDocs
from ._losses import count_boundary, count_other_annotation, has_own_tokens

TASKS_SAMPLED = 200

CANCELLED = Cause("cancelled", "dropped", "annotation", "it was cancelled", routine=True)
NOT_SUBMITTED = Cause(
    "not-submitted", "dropped", "annotation", "a prediction or draft is no label", routine=True
)
OTHER_RESULT = Cause("other-result", "dropped", "result", "its type is not 'labels'", routine=True)
NO_LABEL = Cause("span-no-label", "made unknown", "span", "the region was given no label")
TWO_LABELS = Cause(
    "region-two-labels",
    "made unknown",
    "span",
    "the region has several labels, so its type is open",
    routine=True,
)
LOST_UNKNOWN = Cause(
    "lost-unknown", "not written", "span", "unknown text is left unmarked, and will read as O"
)
LOST_TOKENS = Cause("lost-tokens", "not written", "text", "the format has no tokens", routine=True)


def read(file: InputFile) -> Iterator[Record]:
    tasks = (
        (place, required(task, "data", dict, place), _annotations(task, place, file), meta_of(task))
        for place, task in json_objects(file)
    )
    head = list(islice(tasks, TASKS_SAMPLED))
    key = text_key(file, [(data, list(chain(*annotations))) for _, data, annotations, _ in head])
    for place, data, annotations, meta in chain(head, tasks):
        text = required(data, key, str, place)
        for number, marks in enumerate(annotations):
            yield Record(place, text, marks, voice=str(number), meta=meta)
        if not annotations:
            file.account.add(UNLABELLED, place)
            yield Record(place, text, complete=False, voice="0", meta=meta)


def _annotations(task: dict[str, Any], place: Place, file: InputFile) -> list[list[Mark]]:
    for kind in ("predictions", "drafts"):
        if isinstance(task.get(kind), list) and task[kind]:
            file.account.add(NOT_SUBMITTED, place, kind, count=len(task[kind]))
    annotations, targets = [], set()
    for annotation in objects(task, "annotations", place) or objects(task, "completions", place):
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            file.account.add(CANCELLED, place)
            continue
        marks = []
        for result in objects(annotation, "result", place):
            if result.get("type") in ("labels", "hypertextlabels", "paragraphlabels"):
                marks.append(region_mark(required(result, "value", dict, place), place, file))
                targets.add(str(result.get("to_name")))
            else:
                file.account.add(OTHER_RESULT, place, str(result.get("type")))
        annotations.append(marks)
    if len(targets) > 1:
        raise place.error(
            f"the spans are on several texts, {show(sorted(targets))}. Export one at a time."
        )
    return annotations


def region_mark(region: dict[str, Any], place: Place, file: InputFile) -> Mark:
    if "startOffset" in region or "hypertextlabels" in region:
        raise place.error(
            f"the span starts at {show(region.get('start'))}, a place in HTML or in a dialogue. "
            "Label plain text, in a project with a <Text> tag."
        )
    labels = required(region, "labels", list, place)
    if len(labels) != 1:
        file.account.add(TWO_LABELS if labels else NO_LABEL, place, str(region.get("text")))
    start, end = region.get("start"), region.get("end")
    mark = make_mark(start, end, labels, place, region.get("text"), region.get("score"))
    return mark._replace(kb_id=str(region.get("kb_id") or ""))


def text_key(file: InputFile, tasks: list[tuple[dict[str, Any], list[Mark]]]) -> str:
    """The project chose the key. Given the first tasks' data and spans, find which it is."""
    if file.options.text_column or not tasks:
        return file.options.text_column or "text"
    keys = sorted({key for data, _ in tasks for key in data if isinstance(data[key], str)})
    held = {
        key: sum(
            (mark.quote or "") in str(data.get(key)) for data, marks in tasks for mark in marks
        )
        for key in keys
    }
    keys = [key for key in keys if held[key] == max(held.values())]
    if len(keys) != 1 and "text" not in keys:
        raise file.at().error(
            f"cannot tell which key holds the text, of {show(keys or list(tasks[0][0]), 100)}. "
            "Name it with --text-column."
        )
    return "text" if "text" in keys else keys[0]


def write(docs: PlacedDocs, stream: BinaryIO, account: Account) -> None:
    """For a project with <Labels name="label" toName="text"> and <Text name="text">."""
    stream.write(b"[")
    for number, (place, doc) in enumerate(docs):
        text, marks = doc.text, marks_of(doc)
        task: dict[str, Any] = {"data": {"text": text}, "annotations": []}
        if doc.has_annotation("ENT_IOB") or any(mark.labels for mark in marks):
            task["annotations"] = [{"result": [result_of(x, text) for x in marks if x.labels]}]
            for mark in (mark for mark in marks if not mark.labels):
                account.add(LOST_UNKNOWN, place, text[mark.start : mark.end])
        if META_KEY in doc.user_data:
            task["meta"] = json.loads(doc.user_data[META_KEY])
        if has_own_tokens(doc, text):
            account.add(LOST_TOKENS, place)
        count_boundary(doc, place, account)
        count_other_annotation(doc, place, account)
        stream.write((b",\n" if number else b"\n") + json_bytes(task))
    stream.write(b"\n]\n")


def result_of(mark: Mark, text: str) -> dict[str, Any]:
    value = {
        "start": mark.start,
        "end": mark.end,
        "text": text[mark.start : mark.end],
        "labels": mark.labels,
    }
    if mark.confidence is not None:
        value["score"] = mark.confidence
    if mark.kb_id:
        value["kb_id"] = mark.kb_id
    return {"from_name": "label", "to_name": "text", "type": "labels", "value": value}


FORMAT = Format(
    "label-studio",
    read,
    detect=lambda file: any(
        isinstance(row.get("data"), dict) and "text" not in row for row in first_objects(file)
    ),
    rank=23,
    suffixes=(".json",),
    write=write,
    has_offsets=True,
    has_voices=True,
)
