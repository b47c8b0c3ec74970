"""Streams the records of JSONL, or of one JSON array, each with its line."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

from ...errors import NoisyNerError
from ..limits import MAX_JSON_DEPTH, MAX_RECORD_CHARS
from ..records import Place, show
from .input_file import InputFile, too_long
from .tables import WORKBOOK_SUFFIXES

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_CHUNK = 1 << 16
_HEAD_ROWS = 50
_SPACE = re.compile(r"[\s\ufeff]*")
_ARRAY_OF_RECORDS = re.compile(r"\[\s*[\[\]{]")


def json_rows(file: InputFile) -> Iterator[tuple[Place, Any]]:
    with file.open() as stream:
        scanner = _Scanner(stream, file.name)
        while scanner.peek():
            if scanner.at_array_of_records():
                yield from scanner.array()
            else:
                yield Place(file.name, scanner.line), scanner.value()


def json_objects(file: InputFile) -> Iterator[tuple[Place, dict[str, Any]]]:
    for place, row in json_rows(file):
        if not isinstance(row, dict):
            raise place.error(f"expected a JSON object, found {show(row)}. Check --format.")
        yield place, row


def json_bytes(value: Any, indent: int | None = None) -> bytes:
    """UTF-8, in which half a surrogate pair can only stand as a JSON escape."""
    return json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="backslashreplace")


def is_json(file: InputFile) -> bool:
    if file.suffix in JSON_SUFFIXES:
        return True
    if file.suffix in WORKBOOK_SUFFIXES:
        return False
    with file.open() as stream:
        return re.match(r'\s*(\[\s*)?\{\s*"[^"\n]+"\s*:', stream.read(_CHUNK)) is not None


def first_objects(file: InputFile) -> list[dict[str, Any]]:
    """The first records of a JSON file, for detecting its format; none for any other file."""
    rows = islice(json_rows(file), _HEAD_ROWS) if is_json(file) else ()
    return [row for _, row in rows if isinstance(row, dict)]


class _Scanner:
    def __init__(self, stream: TextIO, name: str) -> None:
        self.line = 1
        self._stream = stream
        self._name = name
        self._buffer = ""
        self._position = 0
        self._decoder = json.JSONDecoder(object_pairs_hook=self._object, strict=False)

    def peek(self) -> str:
        """The next character that is not white space; "" at the end of the file."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            self._advance(space.end() if space else self._position)
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def at_array_of_records(self) -> bool:
        if len(self._buffer) - self._position < 1000:
            self._read_more()
        return _ARRAY_OF_RECORDS.match(self._buffer, self._position) is not None

    def array(self) -> Iterator[tuple[Place, Any]]:
        self._position += 1
        number = 0
        while self.peek() != "]":
            number += 1
            yield Place(self._name, self.line, number), self.value()
            if self.peek() == ",":
                self._position += 1
            elif self.peek() != "]":
                raise self._invalid("expecting ',' or ']'", self._position)
        self._position += 1

    def value(self) -> Any:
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
                raise self._too_deep() from None
            except NoisyNerError:
                raise
            except ValueError:
                raise self._invalid("a number is too long", self._position) from None
        brackets = sum(self._buffer.count(char, self._position, end) for char in "[{")
        if brackets > MAX_JSON_DEPTH and _depth(value) > MAX_JSON_DEPTH:
            raise self._too_deep()
        self._advance(end)
        return value

    def _advance(self, position: int) -> None:
        self.line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        held = len(self._buffer) - self._position
        if held >= MAX_RECORD_CHARS:
            raise too_long(Place(self._name, self.line))
        more = self._stream.read(min(max(_CHUNK, held), MAX_RECORD_CHARS - held))
        if more:
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            for key, value in pairs:
                if result[key] is not value and result[key] != value:
                    raise Place(self._name, self.line).error(
                        f"the key {show(key)} stands twice in one object. Keep one of the two."
                    )
        return result

    def _invalid(self, reason: str, position: int) -> Exception:
        line = self.line + self._buffer.count("\n", self._position, position)
        near = self._buffer[max(self._position, position - 20) : position + 20]
        start = f" in the record that starts on line {self.line}" if line != self.line else ""
        return Place(self._name, line).error(
            f"not valid JSON{start}: {reason.removesuffix(' at')} near {show(near)}. "
            "Mend it, or export the file again if it was cut short."
        )

    def _too_deep(self) -> Exception:
        return Place(self._name, self.line).error(
            f"JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels. Flatten the record."
        )


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [x for item in level for x in (item.values() if isinstance(item, dict) else item)]
    return depth
