"""JSON records that hold a list of tokens and a list of tags."""

from collections.abc import Iterator, Sequence

from ..files.fields import label_name, required, whole_number
from ..files.input_file import InputFile
from ..files.json_rows import json_objects
from ..records import Record, show
from ..schemes import UNKNOWN_TAG, TagDecoder, name_tags
from . import UNLABELLED

NAMES_FILE = "tag_to_id.json"
_MAX_TAGS = 100_000


def read_tagged(
    file: InputFile, token_keys: Sequence[str], tag_keys: Sequence[str]
) -> Iterator[Record]:
    names = file.options.tag_names or _names_beside(file)
    decoder = TagDecoder(file)
    for place, row in json_objects(file):
        token_key = next((key for key in token_keys if key in row), token_keys[0])
        tag_key = file.options.tag_column or next((k for k in tag_keys if k in row), tag_keys[0])
        words = required(row, token_key, list, place)
        for word in words:
            if not isinstance(word, str):
                raise place.error(f"the token {show(word)} is not a string. Put it in quotes.")
        if any("tag" in key or "label" in key for key in row) or file.options.tag_column:
            tags = name_tags(required(row, tag_key, list, place), names, place)
        else:
            file.account.add(UNLABELLED, place)
            tags = [UNKNOWN_TAG] * len(words)
        yield decoder.record(words, tags, place)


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
