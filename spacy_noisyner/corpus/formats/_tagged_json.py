"""JSON records that hold a list of tokens and a list of tags."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..files.fields import label_name, meta_of, refuse_stray_spans, required, whole_number
from ..files.input_file import InputFile
from ..files.json_rows import json_objects
from ..records import Place, Record, show
from ..schemes import UNKNOWN_TAG, TagDecoder, name_tags
from . import UNLABELLED

NAMES_FILE = "tag_to_id.json"
_MAX_TAGS = 100_000


def read_tagged(
    file: InputFile, token_keys: Sequence[str], tag_keys: Sequence[str]
) -> Iterator[Record]:
    names = file.options.tag_names or _names_beside(file)
    decoder = TagDecoder(file)
    if file.options.text_column:
        token_keys = [file.options.text_column, *token_keys]
    for place, row in json_objects(file):
        token_key = next((k for k in token_keys if isinstance(row.get(k), list)), token_keys[0])
        tag_key = file.options.tag_column or next((key for key in tag_keys if key in row), None)
        words = required(row, token_key, list, place)
        for word in words:
            if not isinstance(word, str):
                raise place.error(f"the token {show(word)} is not a string. Put it in quotes.")
        tags = [UNKNOWN_TAG] * len(words)
        if tag_key:
            given = required(row, tag_key, list, place)
            if file.wants_labels or names or all(isinstance(tag, str) for tag in given):
                tags = name_tags(given, names, place)
        elif file.wants_labels:
            _refuse_stray_labels(row, token_key, place)
            file.account.add(UNLABELLED, place)
        record = decoder.record(words, tags, place)
        record.meta = meta_of(row)
        yield record


def _refuse_stray_labels(row: dict[str, Any], token_key: str, place: Place) -> None:
    lists = {
        key: value for key, value in row.items() if key != token_key and isinstance(value, list)
    }
    refuse_stray_spans(lists, place)
    for key, value in lists.items():
        if value and len(value) == len(row[token_key]):
            raise place.error(
                f"no key has a usual name for tags, but {show(key)} has a value for each token. "
                "Name the key that holds the tags with --tag-column."
            )


def _names_beside(file: InputFile) -> list[str] | None:
    mapping = file.beside(NAMES_FILE)
    if not mapping.path.is_file():
        return None
    names: dict[int, str] = {}
    for place, row in json_objects(mapping):
        for name, value in row.items():
            number = whole_number(value, f"the number of {show(name)}", place)
            if number in names or not 0 <= number < _MAX_TAGS:
                raise place.error(f"{show(name)} has the number {number}. Number the tags from 0.")
            names[number] = label_name(name, place)
    return [names.get(number, "") for number in range(max(names, default=-1) + 1)]
