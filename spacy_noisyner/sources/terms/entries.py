"""A term as a list gives it, all the rows that spell it alike, and a place where it is found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ...corpus.records import Mark, Place
from .columns import USUAL_LAYOUT, Layout


class Term(NamedTuple):
    text: str
    label: str | None
    place: Place
    kb_id: str = ""
    is_synonym: bool = False
    # A spaCy token pattern, of which `text` is the description.
    pattern: list[dict[str, Any]] | None = None
    # The name on its row, for a synonym that means just the same.
    synonym_of: str = ""
    layout: Layout = USUAL_LAYOUT

    @property
    def preferred_name(self) -> str:
        """A pattern that is more than fixed words has only its JSON, which is no name."""
        return "" if self.pattern and self.text.startswith("[{") else self.synonym_of or self.text


def foremost(terms: Sequence[Term]) -> list[Term]:
    """Those that say what a name means: a row with an ID, and then one whose own name it is."""
    best = min((not term.kb_id, term.is_synonym) for term in terms)
    return [term for term in terms if (not term.kb_id, term.is_synonym) == best]


@dataclass(eq=False)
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
    terms: list[Term] = field(default_factory=list)

    def add(self, term: Term) -> None:
        if term.label and term.label not in self.labels:
            self.labels = tuple(sorted((*self.labels, term.label)))
        self.terms.append(term)

    @cached_property
    def possible_ids(self) -> set[str]:
        return {term.kb_id for term in foremost(self.terms)} - {""}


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
