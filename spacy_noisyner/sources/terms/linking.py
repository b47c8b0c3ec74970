"""Gives a mention the ID that a term list has for its name and label."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span

from ...corpus.account import Account, printable
from ...corpus.options import ReadOptions
from ...corpus.records import Place
from ...corpus.spelling import fold, label_key, spelling
from ...log import logger
from .columns import USUAL_LAYOUT, Layout, is_capitals
from .entries import Term, foremost
from .lists import read_term_lists
from .matcher import TermMatcher
from .tables import NAMED_BY_FILE

# An index may be saved or pickled, so it holds no user's path.
NO_PLACE = Place("The term list")
_LABELS_SHOWN = 10


class Concept(NamedTuple):
    """What a list's names stand for. `id` is "" where the list gives none."""

    id: str
    preferred_name: str


class Link(NamedTuple):
    """`concept` is None for a name that is unlisted, or ambiguous among its `candidates`."""

    concept: Concept | None = None
    candidates: tuple[Concept, ...] = ()


class TermIndex:
    def __init__(self, terms: Iterable[Term], nlp: Language, layout: Layout = USUAL_LAYOUT) -> None:
        self.terms = list(terms)
        self.layout = layout
        self._matcher = TermMatcher(self.terms, nlp)
        self._concepts: dict[tuple[str, str], Concept] = {}
        for term in self.terms:
            known = self._concepts.get(key := _concept_key(term))
            if not (known and known.preferred_name):
                self._concepts[key] = Concept(term.kb_id, term.preferred_name)

    @classmethod
    def from_paths(
        cls, paths: Sequence[Path], nlp: Language, options: ReadOptions, account: Account
    ) -> "TermIndex":
        """The lists' terms, to link the entities of `nlp`."""
        account.strict |= options.strict
        terms = read_term_lists(paths, nlp.vocab, options, account)
        TermMatcher((term for term in terms if term.pattern), nlp)  # Names a bad pattern's line.
        own = {label for labels in nlp.pipe_labels.values() for label in labels}
        listed = {term.label for term in terms if term.label}
        strange = {label for label in listed if _key(label) not in map(_key, own)}
        # products.csv is called after its content, where PRODUCT.csv is called after a label.
        is_named = len(listed) == 1 and account.count(NAMED_BY_FILE.name)
        if is_untyped := bool(is_named and strange and not is_capitals(min(strange))):
            logger.info(f"{_some(strange)} is only the list's name, so its terms fit any label.")
        elif strange:
            logger.warning(
                f"Warning: the pipeline has no label {_some(strange)}, so those terms give no "
                f"IDs. Its own are: {_some(own) or 'none'}. Use those in the list's label column, "
                "or as the names of its files or sheets."
            )
        if not any(term.kb_id for term in terms):
            logger.warning("Warning: the list gives no IDs. If it has some, pass --id-column.")
        linked = (
            term._replace(place=NO_PLACE, label=None if is_untyped else term.label)
            for term in terms
            if term.synonym_of or not term.is_synonym
        )
        return cls(linked, nlp, terms[0].layout)

    def link(self, text: str, label: str) -> Link:
        for terms in self._matcher.terms_for(text):
            if fitting := [term for term in terms if fits(term, label)]:
                chosen = self._distinct(foremost(fitting))
                # A row without an ID is no rival to one with.
                rivals = [term for term in fitting if term.kb_id] or fitting
                return Link(chosen[0] if len(chosen) == 1 else None, self._distinct(rivals))
        return Link()

    def link_entities(self, doc: Doc) -> list[tuple[Span, Link]]:
        """Set the ID of each entity, or clear it. Its label and confidence stay."""
        links = [(span, self.link(span.text, span.label_)) for span in doc.ents]
        for span, link in links:
            kb_id = doc.vocab.strings.add(link.concept.id if link.concept else "")
            for token in span:
                token.ent_kb_id = kb_id
        return links

    def labels_of(self, text: str) -> list[str]:
        found = self._matcher.terms_for(text)
        return sorted({term.label for terms in found for term in terms if term.label})

    def names_for(self, label: str) -> Iterator[tuple[str, Term]]:
        """Each term that fits the label, after its folded spelling."""
        for entry in self._matcher.entries:
            if entry.written:
                yield from ((fold(entry.written), t) for t in entry.terms if fits(t, label))

    def concept_of(self, term: Term) -> Concept:
        return self._concepts[_concept_key(term)]

    def _distinct(self, terms: Iterable[Term]) -> tuple[Concept, ...]:
        concepts = map(self.concept_of, terms)
        return tuple({each.id or each.preferred_name: each for each in concepts}.values())


def fits(term: Term, label: str) -> bool:
    return not term.label or _key(term.label) == _key(label)


_key = lru_cache(maxsize=4096)(label_key)


def _concept_key(term: Term) -> tuple[str, str]:
    """With its label, since each sheet of a list may number its rows from 1."""
    return term.kb_id or fold(spelling(term.preferred_name)), _key(term.label or "")


def _some(labels: Collection[str]) -> str:
    more = " and others" if len(labels) > _LABELS_SHOWN else ""
    return printable(", ".join(sorted(labels)[:_LABELS_SHOWN])) + more
