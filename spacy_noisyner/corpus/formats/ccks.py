"""CCKS clinical records: `originalText`, and `entities` with `start_pos` and `end_pos`."""

from collections.abc import Iterator

from ..files.fields import make_mark, meta_of, objects, required
from ..files.input_file import InputFile
from ..files.json_rows import first_objects, json_objects
from ..records import Record
from . import UNLABELLED, Format


def read(file: InputFile) -> Iterator[Record]:
    for place, row in json_objects(file):
        text = required(row, "originalText", str, place)
        marks = [
            make_mark(span.get("start_pos"), span.get("end_pos"), [span.get("label_type")], place)
            for span in objects(row, "entities", place)
        ]
        complete = row.get("entities") is not None
        if not complete:
            file.account.add(UNLABELLED, place)
        yield Record(place, text, marks, complete, meta=meta_of(row))


FORMAT = Format(
    "ccks",
    read,
    detect=lambda file: any("originalText" in row for row in first_objects(file)),
    rank=22,
    has_offsets=True,
)
