"""Hugging Face datasets as JSON: `tokens` and `ner_tags`, which are names or numbers."""

from ..files.input_file import InputFile
from ..files.json_rows import first_objects
from . import Format
from ._tagged_json import NAMES_FILE, read_tagged

TOKEN_KEYS = ("tokens", "words", "text")
TAG_KEYS = ("ner_tags", "tags", "labels", "ner", "label")


def detect(file: InputFile) -> bool:
    token_keys = [*filter(None, [file.options.text_column]), *TOKEN_KEYS]
    tag_keys = [file.options.tag_column] if file.options.tag_column else TAG_KEYS
    return any(
        _is_list_of(row.get(key), str)
        # Beside a text, tokens are those of span JSONL unless they have tags.
        and (
            not isinstance(row.get("text"), str)
            or any(_is_list_of(row.get(name), str, int) for name in tag_keys)
        )
        for row in first_objects(file)
        for key in token_keys
    )


def _is_list_of(value: object, *kinds: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, kinds) for x in value)


FORMAT = Format(
    "huggingface",
    read=lambda file: read_tagged(file, TOKEN_KEYS, TAG_KEYS),
    detect=detect,
    rank=21,
    companion=lambda file: file.path.with_name(NAMES_FILE),
)
