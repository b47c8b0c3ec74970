"""Hugging Face datasets as JSON: `tokens` and `ner_tags`, which are names or numbers."""

from ..files.input_file import InputFile
from ..files.json_rows import first_objects
from . import Format
from ._tagged_json import NAMES_FILE, read_tagged

TOKEN_KEYS = ("tokens", "words")
TAG_KEYS = ("ner_tags", "tags", "labels", "ner")


def detect(file: InputFile) -> bool:
    return any(
        isinstance(row.get(key), list)
        and all(isinstance(token, str) for token in row[key])
        and ("text" not in row or any(name in row for name in TAG_KEYS))
        for row in first_objects(file)
        for key in TOKEN_KEYS
    )


FORMAT = Format(
    "huggingface",
    read=lambda file: read_tagged(file, TOKEN_KEYS, TAG_KEYS),
    detect=detect,
    rank=21,
    companion=lambda file: file.path.with_name(NAMES_FILE),
)
