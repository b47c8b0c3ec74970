"""Label Studio's JSON-MIN export: one flat row an annotation, so a task's `id` repeats."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ..files.fields import meta_of, required
from ..files.input_file import InputFile
from ..files.json_rows import first_objects, json_objects
from ..records import Record
from . import UNLABELLED, Format
from .label_studio import TASKS_SAMPLED, region_mark, text_key

_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")


def detect(file: InputFile) -> bool:
    return any(
        "annotation_id" in row or ("spans" not in row and _regions(row))
        for row in first_objects(file)
    )


def read(file: InputFile) -> Iterator[Record]:
    rows = (
        (place, row, [region_mark(region, place, file) for region in _regions(row)])
        for place, row in json_objects(file)
    )
    head = list(islice(rows, TASKS_SAMPLED))
    key = text_key(
        file, [({k: row[k] for k in row if k not in _BOOKKEEPING}, marks) for _, row, marks in head]
    )
    rows_of_task: Counter[str] = Counter()
    for place, row, marks in chain(head, rows):
        complete = bool(marks) or row.get("annotation_id") not in (None, "")
        if not complete:
            file.account.add(UNLABELLED, place)
        task = str(row.get("id", place))
        rows_of_task[task] += 1
        text = required(row, key, str, place)
        yield Record(place, text, marks, complete, voice=str(rows_of_task[task]), meta=meta_of(row))


def _regions(row: dict[str, Any]) -> list[dict[str, Any]]:
    """The spans, under whichever keys the project chose."""
    return [
        item
        for value in row.values()
        if isinstance(value, list)
        for item in value
        if isinstance(item, dict) and ("labels" in item or "hypertextlabels" in item)
    ]


FORMAT = Format("label-studio-min", read, detect, rank=24, has_offsets=True, has_voices=True)
