"""Streams the records of JSONL, or of a JSON array, each with its line.

srsly holds an array in memory whole. ijson names no line and limits no record, turns half an
emoji into "?" unseen, and refuses NaN and long integers.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from ...errors import NoisyNerError
from ..limits import MAX_JSON_DEPTH, MAX_RECORD_CHARS
from ..records import Place, show
from .input_file import InputFile, too_long
from .tables import TABLE_SUFFIXES

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_CHUNK = 1 << 16
_SPACE = re.compile(r"[\s\ufeff]*")
_ARRAY_OF_RECORDS = re.compile(r"\[\s*[\[\]{]")
_FENCE = re.compile(r"^[ \t]*```[\w \t]*(?=\r?$)", re.MULTILINE)
_RECORD = r'\s*(\[\s*)?\{\s*"[^"\n]+"\s*:'


def json_rows(file: InputFile) -> Iterator[tuple[Place, Any]]:
    with file.open() as stream:
        is_fenced = _FENCE.search(stream.read(_CHUNK))
    with io.StringIO(unfenced(file.read())) if is_fenced else file.open() as stream:
        yield from _Scanner(stream, file.name)


def json_bytes(value: Any, indent: int | None = None) -> bytes:
    """UTF-8, in which half a surrogate pair can only stand as a JSON escape."""
    return json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="backslashreplace")


def is_json(file: InputFile) -> bool:
    if file.suffix in (*JSON_SUFFIXES, *TABLE_SUFFIXES):
        return file.suffix in JSON_SUFFIXES
    with file.open() as stream:
        head = stream.read(_CHUNK)
    # A note may well quote some JSON, but a language model's answer is saved for it.
    return re.match(_RECORD, unfenced(head) if file.wants_labels else head) is not None


def unfenced(text: str) -> str:
    """What stands between Markdown's code fences, if there are any, on the same lines."""
    parts = _FENCE.split(text)
    if len(parts) == 1:
        return text
    return "".join(part if i % 2 else "\n" * part.count("\n") for i, part in enumerate(parts))


class _Scanner:
    def __init__(self, stream: TextIO, name: str) -> None:
        self._stream = stream
        self._name = name
        self._buffer = ""
        self._position = 0
        self._line = 1
        self._decoder = json.JSONDecoder(object_pairs_hook=self._object, strict=False)

    def __iter__(self) -> Iterator[tuple[Place, Any]]:
        while self._peek():
            if len(self._buffer) - self._position < 1000:
                self._read_more()
            if not _ARRAY_OF_RECORDS.match(self._buffer, self._position):
                yield Place(self._name, self._line), self._value()
                continue
            self._position += 1
            number = 0
            while self._peek() != "]":
                number += 1
                yield Place(self._name, self._line, number), self._value()
                if self._peek() == ",":
                    self._position += 1
                elif self._peek() != "]":
                    raise self._invalid("expecting ',' or ']'", self._position)
            self._position += 1

    def _peek(self) -> str:
        """The next character that is not white space; "" at the end of the file."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            self._advance(space.end() if space else self._position)
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._position)
                break
            except json.JSONDecodeError as error:
                # No literal or escape is longer than this, so an earlier fault is a real one.
                cut_short = error.pos > len(self._buffer) - 16 or "Unterminated" in error.msg
                if not (cut_short and self._read_more()):
                    raise self._invalid(error.msg, error.pos) from None
            except RecursionError:
                raise too_deep(Place(self._name, self._line)) from None
            except NoisyNerError:
                raise
            except ValueError:
                raise self._invalid("a number is too long", self._position) from None
        brackets = sum(self._buffer.count(char, self._position, end) for char in "[{")
        if brackets > MAX_JSON_DEPTH and depth(value) > MAX_JSON_DEPTH:
            raise too_deep(Place(self._name, self._line))
        self._advance(end)
        return value

    def _advance(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        held = len(self._buffer) - self._position
        if held >= MAX_RECORD_CHARS:
            raise too_long(Place(self._name, self._line))
        more = self._stream.read(min(max(_CHUNK, held), MAX_RECORD_CHARS - held))
        if more:
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            for key, value in pairs:
                if result[key] is not value and result[key] != value:
                    raise Place(self._name, self._line).error(
                        f"the key {show(key)} stands twice in one object. Keep one of the two."
                    )
        return result

    def _invalid(self, reason: str, position: int) -> Exception:
        line = self._line + self._buffer.count("\n", self._position, position)
        near = self._buffer[max(self._position, position - 20) : position + 20]
        start = f" in the record that starts on line {self._line}" if line != self._line else ""
        return Place(self._name, line).error(
            f"not valid JSON{start}: {reason.removesuffix(' at')} near {show(near)}. "
            "Mend it, or export the file again if it was cut short."
        )


def too_deep(place: Place) -> Exception:
    return place.error(
        f"JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels. Flatten the record."
    )


def depth(value: Any) -> int:
    levels, level = 0, [value]
    while level := [item for item in level if isinstance(item, list | dict)]:
        levels += 1
        level = [x for item in level for x in (item.values() if isinstance(item, dict) else item)]
    return levels
