"""The formats that the general reader of records reads, and what tells them apart."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..files.input_file import InputFile
from ..files.json_rows import is_json
from ..files.tables import TABLE_SUFFIXES
from ..names import Names
from ..records import Record
from . import NAMES_FILE, Format
from ._jsonl_writer import write_jsonl
from ._rows import first_rows
from .span_records import RecordReader


def _is_doccano(row: dict[str, Any]) -> bool:
    """spaCy's training data has the same triples, but under "entities"."""
    if "spans" in row or "answer" in row:
        return False
    for key in ("label", "labels", "entities", "annotations"):
        match row.get(key):
            case [{"start_offset": _, "label": _}, *_]:
                return True
            case [[int(), *_], *_] if key != "entities":
                return True
    return False


def _detect_doccano(file: InputFile) -> bool:
    rows = first_rows(file)
    # The file of a member who labelled nothing.
    is_idle = all(
        [] in (row.get("label"), row.get("labels"))
        or (row.get("entities") == [] and {"Comments", "relations"} & {*row} and "text" in row)
        for row in rows
    )
    return bool(rows) and (is_idle or any(map(_is_doccano, rows)))


def _format(name: str, rank: int, detect: Callable[[InputFile], bool], **more: Any) -> Format:
    def read(file: InputFile) -> Iterator[Record]:
        return RecordReader(file, is_doccano=name == "doccano").read()

    def companion(file: InputFile) -> Path:
        return file.path.with_name(NAMES_FILE)

    return Format(name, read, detect, rank, companion=companion, **more)


def _has_key(*keys: str) -> Callable[[InputFile], bool]:
    return lambda file: any({*keys} <= {*row} for row in first_rows(file))


def _detect_tokens(file: InputFile) -> bool:
    names, rows = Names(file.options), first_rows(file)
    return (
        is_json(file)
        and bool(rows)
        and all(
            isinstance(names.value(row, "token"), list) and names.value(row, "tag") is not None
            for row in rows
        )
    )


FORMATS = [
    _format("bond", 20, _has_key("str_words")),
    _format("ccks", 21, _has_key("originalText")),
    _format("doccano", 30, _detect_doccano, has_voices=True),
    _format("huggingface", 31, _detect_tokens),
    _format(
        "jsonl", 40, is_json, suffixes=(".jsonl", ".ndjson"), write=write_jsonl, has_voices=True
    ),
    _format("table", 90, lambda file: file.suffix in TABLE_SUFFIXES, suffixes=TABLE_SUFFIXES),
]
