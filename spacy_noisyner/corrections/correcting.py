"""Applies correction dictionaries to a Doc."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from spacy.tokens import Doc, Span

from ..corpus.account import Account, Cause
from ..corpus.docs import token_edges
from ..corpus.labels import CANDIDATES_KEY
from ..corpus.records import Place
from ..corpus.spelling import spelling
from .applying import Change, Dictionaries
from .entries import FIELDS, Correction
from .finding import Stretch, StringFinder, entities_of

CORRECTED = {
    kind: Cause(f"corrected-{kind}", "repaired", "span", f"by the {kind} dictionary", routine=True)
    for kind in FIELDS
}


class Corrector:
    def __init__(self, entries: Iterable[Correction] = ()) -> None:
        self._dictionaries = Dictionaries(entries)
        self._finder = StringFinder(self._dictionaries.strings)
        self.entries = self._dictionaries.entries

    def correct(self, doc: Doc) -> list[Change]:
        text = self._finder.search(doc)
        open_types = {t.i for span in doc.spans.get(CANDIDATES_KEY, ()) for t in span}
        blocked = [
            Stretch(token.idx, token.idx + len(token))
            for token in (doc if text.places else ())
            if (token.ent_iob_ == "B" and not token.ent_type) or token.i in open_types
        ]
        _, changes = self._dictionaries.correct(text, entities_of(doc), blocked)
        if changes:
            _make_changes(doc, changes)
        return changes

    def correct_corpus(self, docs: Iterable[Doc], name: str, account: Account) -> Iterator[Doc]:
        """`account` has counted the docs' entities, and is kept true."""
        for number, doc in enumerate(docs, 1):
            for entry, before, after in self.correct(doc):
                account.add(CORRECTED[entry.kind], Place(name, record=number), entry.text)
                account.entities.update(entity.label for entity in after)
                account.entities -= Counter(entity.label for entity in before)
            yield doc


def replace_entities(
    doc: Doc, old: Collection[Stretch], new: Mapping[Stretch, Span | None]
) -> None:
    """Touch only the tokens that change, so that unknown and blocked ones stay as they are.

    Each new entity comes with the span whose IDs it takes over, if any.
    """
    starts, _ = token_edges(doc)

    def span_at(place: Stretch) -> Span:
        return Span(
            doc, bisect_left(starts, place.start), bisect_left(starts, place.end), place.label
        )

    removed, added = list(map(span_at, old)), list(map(span_at, new))
    for span, forerunner in zip(added, new.values(), strict=True):
        if forerunner is not None:
            span.id, span.kb_id = forerunner.id, forerunner.kb_id
    for span in (*removed, *added):
        for token in span:
            token.ent_id = token.ent_kb_id = 0
        # spaCy keeps an extension by offsets, so the model's confidence would outlive its entity.
        if Span.has_extension("confidence") and span._.confidence is not None:
            span._.confidence = None
    doc.set_ents([], outside=removed, default="unmodified")
    doc.set_ents(added, default="unmodified")


def _make_changes(doc: Doc, changes: Sequence[Change]) -> None:
    spans = dict(zip(entities_of(doc), doc.ents, strict=True))
    present = set(spans)
    for change in changes:
        present.difference_update(change.before)
        present.update(change.after)
    added: dict[Stretch, Span | None] = {}
    for entry, before, after in changes:
        # Not the IDs of a neighbour that it swallows.
        own = [spans[s] for s in before if s in spans and spelling(spans[s].text) == entry.string]
        added |= dict.fromkeys(present.intersection(after), own[-1] if own else None)
    replace_entities(doc, spans.keys() & {s for c in changes for s in c.before}, added)
