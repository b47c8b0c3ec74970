"""A term as a list gives it, all the rows that spell it alike, and a place where it is found."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ...corpus.records import Mark, Place


class Term(NamedTuple):
    text: str
    label: str | None
    place: Place
    # A spaCy token pattern, of which `text` is the description.
    pattern: list[dict[str, Any]] | None = None
    is_synonym: bool = False


@dataclass(eq=False, slots=True)
class Entry:
    """All the rows that spell one term."""

    text: str
    place: Place
    # The form in which it is compared, or "" for a pattern that is more than fixed words.
    written: str
    needs_its_case: bool = False
    # Whether every row has it with a capital first.
    is_capitalised: bool = False
    # Empty for a term with no type.
    labels: tuple[str, ...] = ()


class Match(NamedTuple):
    start: int
    end: int
    entry: Entry
    labels: tuple[str, ...]

    @property
    def mark(self) -> Mark:
        return Mark(self.start, self.end, self.labels)
