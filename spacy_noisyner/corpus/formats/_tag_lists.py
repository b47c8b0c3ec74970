"""Records that have a list of tokens, and a list of tags to go with it."""

import re
from typing import Any

from ..files.fields import all_are, label_name, required, whole_number
from ..files.input_file import InputFile
from ..files.json_rows import json_rows
from ..names import Names, plain
from ..options import TOKENS
from ..records import Place, Record, show
from ..schemes import TagDecoder, is_tag, name_tags
from . import NAMES_FILE
from ._rows import decoded

_MAX_TAGS = 100_000


class TagLists:
    def __init__(
        self, file: InputFile, names: Names, head: list[tuple[dict[str, Any], list[Any] | None]]
    ) -> None:
        """`head` has the first records, each with its tokens."""
        self._names = names
        self._tag_names = file.options.tag_names
        sample = {tag for row, words in head for tag in self.find(row, words) or ()}
        if any(str(tag).isdecimal() for tag in sample):
            self._tag_names = self._tag_names or _names_beside(file)
        self.decoder = TagDecoder(file, None if self._tag_names else sample)

    def find(self, row: dict[str, Any], words: list[Any] | None) -> list[Any] | None:
        """The first list that has a name for tags, and looks like tags."""
        keys = self._names.of(row)
        for key in keys["tag"]:
            tags = decoded(row[key])
            if isinstance(tags, str):
                tags = re.split(r"[\s,]+", tags.strip())
                if not any(is_tag(tag) and tag not in ("-", "B", "I") for tag in tags):
                    continue
            if not isinstance(tags, list) or not all_are(tags, str, int, float):
                continue
            is_plain = any(isinstance(tag, str) and is_tag(tag) for tag in tags)
            is_sure = words is not None and plain(key).startswith(("nert", "tag"))
            is_sure = is_sure or bool(tags and words and len(tags) == len(words))
            # Beside spans, other tags are parts of speech or topics.
            if is_plain or (is_sure and not any(_has_spans(row[x]) for x in keys["spans"])):
                return tags
        return None

    def record(self, bare: Record, words: list[Any], tags: list[Any]) -> Record:
        words = [str(word.get("text") if isinstance(word, dict) else word) for word in words]
        if self._tag_names or not (self.decoder.outside == "0" and all_are(tags, str)):
            tags = name_tags(tags, self._tag_names, bare.place)
        record = self.decoder.record(words, tags, bare.place)
        record.meta, record.voice = bare.meta, bare.voice
        if bare.unit != TOKENS and (tokens := find_tokens(words, bare.text, bare.place)):
            starts, ends = (
                {old[side]: new[side] for old, new in zip(record.tokens or (), tokens, strict=True)}
                for side in (0, 1)
            )
            record.marks = [
                m._replace(start=starts[m.start], end=ends[m.end]) for m in record.marks
            ]
            record.text, record.tokens = bare.text, tokens
        return record


def _has_spans(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all_are(value, list, dict)


def find_tokens(words: list[Any], text: str, place: Place) -> list[tuple[int, int]] | None:
    """Found by their text where they have one, since their offsets may be in either unit."""
    tokens, position = [], 0
    for token in words:
        word = token.get("text") if isinstance(token, dict) else token
        if word is None and isinstance(token, dict):
            start, end = (
                whole_number(token.get(k), f"a token's {k}", place) for k in ("start", "end")
            )
            word = text[start:end]
        if not isinstance(word, str) or not word:
            return None
        start = text.find(word, position)
        if start < 0 or text[position:start].strip():
            return None
        position = start + len(word)
        tokens.append((start, position))
        if isinstance(token, dict) and token.get("ws") and text.startswith(" ", position):
            position += 1
    return tokens if tokens and not text[position:].strip() else None


def _names_beside(file: InputFile) -> list[str] | None:
    mapping = file.beside(NAMES_FILE)
    if not mapping.path.is_file():
        return None
    names: dict[int, str] = {}
    for place, row in json_rows(mapping):
        for name, value in required({NAMES_FILE: row}, NAMES_FILE, dict, place).items():
            number = whole_number(value, f"the number of {show(name)}", place)
            if number in names or not 0 <= number < _MAX_TAGS:
                raise place.error(f"{show(name)} has the number {number}. Number the tags from 0.")
            names[number] = label_name(name, place)
    return [names.get(number, "") for number in range(max(names, default=-1) + 1)]
