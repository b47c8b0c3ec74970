"""A term as a list gives it, all the rows that spell it alike, and a place where it is found."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ...corpus.records import Mark, Place


class Term(NamedTuple):
    text: str
    label: str | None
    place: Place
    kb_id: str = ""
    is_synonym: bool = False
    # A spaCy token pattern, of which `text` is the description.
    pattern: list[dict[str, Any]] | None = None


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
    # The IDs of the rows whose own name it is, and of those that have it as a synonym.
    ids: frozenset[str] = frozenset()
    ids_as_synonym: frozenset[str] = frozenset()

    def add(self, term: Term) -> None:
        if term.label and term.label not in self.labels:
            self.labels = tuple(sorted((*self.labels, term.label)))
        if term.kb_id and term.is_synonym:
            self.ids_as_synonym |= {term.kb_id}
        elif term.kb_id:
            self.ids |= {term.kb_id}

    @property
    def possible_ids(self) -> frozenset[str]:
        return self.ids or self.ids_as_synonym


class Match(NamedTuple):
    start: int
    end: int
    entry: Entry
    labels: tuple[str, ...]

    @property
    def mark(self) -> Mark:
        ids = self.entry.possible_ids
        kb_id = min(ids) if len(ids) == 1 and self.labels else ""
        return Mark(self.start, self.end, self.labels, kb_id=kb_id)
