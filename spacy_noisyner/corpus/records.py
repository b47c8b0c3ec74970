"""What every reader yields: one text with one source's labels, before it becomes a Doc."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ..errors import InputError
from .origin import Origin

SURROGATE = re.compile("[\ud800-\udfff]")
# The start of a mark that has only its string.
NOWHERE = -(2**62)


class Place(NamedTuple):
    """Where something stands. `record` counts from 1, for files whose lines do not tell."""

    file: str
    line: int | None = None
    record: int | None = None

    def __str__(self) -> str:
        line = f", line {self.line}" if self.line else ""
        record = f", record {self.record}" if self.record else ""
        return f"{self.file}{line}{record}"

    def error(self, message: str) -> InputError:
        return InputError(f"{self}: {message}")


class Mark(NamedTuple):
    """A stretch of characters. One label: an entity. Several: an open type. None: unknown."""

    start: int
    end: int
    labels: tuple[str, ...] = ()
    # The span's text, where the file stores it beside the offsets.
    quote: str | None = None
    confidence: float | None = None
    # Where the span stands, if not on its record's line.
    place: Place | None = None
    # The entity's ID in a term list or knowledge base.
    kb_id: str = ""


@dataclass
class Record:
    place: Place
    text: str
    marks: list[Mark] = field(default_factory=list)
    # Whether unmarked text is outside any entity. If not, it is unknown.
    complete: bool = True
    # Start and end of each token, where the file has its own.
    tokens: list[tuple[int, int]] | None = None
    # Who in the file gave the labels. The nth time that one voice has a text is put to the
    # vote with the nth time that another has it. None joins the vote on its first time.
    voice: str | None = ""
    # Who that is, where the voice is only their place among a text's annotators.
    annotator: str = ""
    # The likeliest unit of the offsets, if they come from the file and so need checking.
    unit: str | None = None
    # How much white space was taken off the start of a cell's text. Offsets may count it.
    indent: int = 0
    # Entities that are given as strings, still to be found in the text.
    mentions: list[Mark] = field(default_factory=list)
    # Those token edges that were made to fit the labels.
    cuts: list[int] = field(default_factory=list)
    starts_document: bool = False
    # If so, a label is not respelled to match the others.
    has_exact_labels: bool = False
    # What tells the user which text this is, such as its id or file.
    meta: dict[str, Any] = field(default_factory=dict)
    origin: Origin | None = None
    # The Doc that the record came from, which may carry more than labels.
    doc: Doc | None = None

    def with_marks(self, marks: list[Mark]) -> "Record":
        placed = [mark for mark in marks if mark.start != NOWHERE]
        mentions = [mark for mark in marks if mark.start == NOWHERE]
        return replace(self, marks=placed, mentions=mentions)


def only_id(marks: Iterable[Mark]) -> str:
    """The ID that the marks have, unless they disagree."""
    ids = {mark.kb_id for mark in marks} - {""}
    return ids.pop() if len(ids) == 1 else ""


def show(value: object, width: int = 60) -> str:
    """`value` on one short line, with control characters escaped, for a message."""
    shown = repr(value)
    return shown if len(shown) <= width else shown[: width - 3] + "..."
