"""From an answer to marks on its text, by the code that reads a file of such answers."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.vocab import Vocab

from ...corpus.account import Account, Cause
from ...corpus.alignment import tidy_marks
from ...corpus.files.input_file import InputFile
from ...corpus.formats._rows import decoded
from ...corpus.formats._spans import SpanShapes
from ...corpus.mentions import find_mentions
from ...corpus.names import Names
from ...corpus.options import NO_OFFSETS, ReadOptions
from ...corpus.records import SURROGATE, Mark, Record
from ...errors import InputError
from .answers import Answer, Unanswered
from .entity_types import EntityTypes

CUT_OFF = Cause(
    "llm-cut-off",
    "made unknown",
    "answer",
    "the answer is cut off; a higher --llm-max-tokens asks again",
)
REFUSED = Cause("llm-refused", "made unknown", "answer", "the model refused")
UNREADABLE = Cause("llm-unreadable", "made unknown", "answer", "the answer is no list of entities")
UNANSWERED = Cause(
    "llm-unanswered", "made unknown", "request", "the server failed; the next run asks again"
)
OTHER_TYPE = Cause("llm-other-type", "made unknown", "span", "the type was not asked for")

# An object with prose round it. After a "[", it may be just one item of a list that is cut off.
_IN_PROSE = re.compile(r"[^\[{]*(\{.*\})[^\[\]{}]*", re.DOTALL)


class AnswerReader:
    def __init__(self, types: EntityTypes, vocab: Vocab, account: Account) -> None:
        self._types, self._account = types, account
        # A model's offsets are made up.
        self._file = InputFile(Path(), "", vocab, ReadOptions(offsets=NO_OFFSETS))
        self._names = Names(self._file.options)

    def marks(self, answer: Answer | Unanswered, record: Record, model: str) -> list[Mark] | None:
        """None if the answer says nothing sure of the text."""
        if isinstance(answer, Unanswered):
            cause, said = UNANSWERED, answer.message
        elif answer.is_cut_off or answer.is_refusal:
            cause, said = CUT_OFF if answer.is_cut_off else REFUSED, answer.content
        elif (mentions := self._mentions(answer.content, record)) is None:
            cause, said = UNREADABLE, answer.content
        else:
            found = find_mentions(replace(record, mentions=mentions), self._account)
            marks = [self._of_asked_type(mark, record) for mark in found]
            return tidy_marks(replace(record, marks=marks), self._account)
        self._account.add(cause, record.place, f"{model}: {said}")
        return None

    def _mentions(self, content: str, record: Record) -> list[Mark] | None:
        value = _value_in(content)
        shapes = SpanShapes(self._file, self._names)
        try:
            if isinstance(value, dict) and any(map(self._types.spelled, value)):
                # The shape that was asked for, in which a type may be called START or LABEL.
                return [
                    mark
                    for label, strings in value.items()
                    if self._types.spelled(label) or isinstance(strings, list)
                    for mark in shapes.marks(_as_strings(strings), record, label)
                ]
            if not isinstance(value, list | dict):
                return None
            mentions = list(shapes.marks(value, record))
        except InputError:
            return None
        # {"error": "I cannot help"} has the shape of an entity too.
        if mentions:
            labels = (label for mention in mentions for label in mention.labels)
            return mentions if any(map(self._types.spelled, labels)) else None
        says_none = not value or (isinstance(value, dict) and self._names.of(value)["spans"])
        return [] if says_none else None

    def _of_asked_type(self, mark: Mark, record: Record) -> Mark:
        labels = sorted(filter(None, set(map(self._types.spelled, mark.labels))))
        if mark.labels and not labels:
            self._account.add(OTHER_TYPE, record.place, mark.labels[0])
        # Its IDs and confidences are made up too.
        return Mark(mark.start, mark.end, tuple(labels))


def _value_in(content: str) -> Any:
    content = SURROGATE.sub("\ufffd", content).rpartition("</think>")[2]
    if "<think>" in content or content.count("```") > 2:
        return None  # Only a draft, or several answers.
    value = decoded(content)
    in_prose = isinstance(value, str) and _IN_PROSE.fullmatch(content)
    return decoded(in_prose[1]) if in_prose else value


def _as_strings(items: Any) -> Any:
    """Two years would pass for a pair of offsets."""
    if not isinstance(items, list):
        return items
    return [str(item) if type(item) is int else item for item in items if item not in ("", None)]
