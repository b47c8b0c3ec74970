"""Findings by string: one decision for every occurrence, and the terms that the labels lack."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from spacy.tokens import Doc

from ..corpus.progress import with_progress
from ..corpus.spelling import spelling
from ..corrections.applying import Dictionaries
from ..corrections.entries import MISSING, REDUNDANT, WRONG, Correction
from ..corrections.finding import SearchedText, Stretch, StringFinder, entities_of, overlapping
from ..errors import NoisyNerError
from ..scoring.differences import Kind
from .findings import Finding, Mention, Sentence

# Of a string's places in the text, those where the networks must find it for it to be a term.
LEAST_SHARE_FOR_TERM = 0.8
LEAST_SCORE_FOR_TERM = 0.5


@dataclass(frozen=True)
class Group:
    """Findings with the same strings and the same fix, worst first.

    `corrections` make that fix wherever they can, which is in `places` places. There are
    none for a fix that the dictionaries cannot express.
    """

    kind: Kind
    findings: tuple[Finding, ...]
    corrections: tuple[Correction, ...]
    places: int

    @property
    def score(self) -> float:
        """The errors that it should fix, times the share of its places that look wrong."""
        return sum(finding.score for finding in self.findings) * len(self.findings) / self.places


class NewTerm(NamedTuple):
    term: str
    label: str
    mentions: int
    score: float


def group_findings(findings: Iterable[Finding], docs: Sequence[Doc]) -> list[Group]:
    grouped: dict[object, list[Finding]] = defaultdict(list)
    for finding in findings:
        sides = finding.labelled, finding.suggested
        key = tuple(tuple((spelling(m.text), m.label) for m in side) for side in sides)
        grouped[finding.kind, key].append(finding)
    fixes = [(tuple(own), _corrections(own[0])) for own in grouped.values()]
    texts = _search(docs, [entry for _, entries in fixes for entry in entries])
    fixes = [
        (own, entries if _make(own[0], entries, texts[own[0].record]) else ())
        for own, entries in fixes
    ]
    places = _count_places([entry for _, entries in fixes for entry in entries], docs, texts)
    groups = [
        Group(own[0].kind, own, entries, max([len(own), *(places[_key(e)] for e in entries)]))
        for own, entries in fixes
    ]
    return sorted(groups, key=lambda group: -group.score)


def propose_terms(sentences: Iterable[Sentence], docs: Sequence[Doc]) -> list[NewTerm]:
    """Strings that no label marks, and that the networks nearly always take for one type."""
    labelled = {spelling(span.text).casefold() for doc in docs for span in doc.ents}
    found: dict[tuple[str, str], list[tuple[Mention, float]]] = defaultdict(list)
    for sentence in sentences:
        for mention, probability in sentence.entities.items():
            if (string := spelling(mention.text)).casefold() not in labelled and len(string) > 1:
                found[string, mention.label].append((mention, probability))
    finder = StringFinder(string for string, _ in found)
    places: Counter[str] = Counter()
    for doc in with_progress(docs, "Finding new terms"):
        places.update({string: len(own) for string, own in finder.search(doc).places.items()})
    terms = []
    for (string, label), own in found.items():
        score = sum(probability for _, probability in own) / len(own)
        if 0 < LEAST_SHARE_FOR_TERM * places[string] <= len(own) and score >= LEAST_SCORE_FOR_TERM:
            terms.append(NewTerm(" ".join(own[0][0].text.split()), label, len(own), score))
    return sorted(terms, key=lambda term: -term.mentions * term.score)


def _corrections(finding: Finding) -> tuple[Correction, ...]:
    if finding.suggested:
        return tuple(_correction_to(new, finding.labelled) for new in finding.suggested)
    return tuple(Correction(REDUNDANT, old.text, old.label) for old in finding.labelled)


def _search(docs: Sequence[Doc], entries: Iterable[Correction]) -> list[SearchedText]:
    finder = StringFinder(entry.new_string or entry.string for entry in entries)
    return list(map(finder.search, with_progress(docs, "Grouping")))


def _make(finding: Finding, entries: Sequence[Correction], text: SearchedText) -> bool:
    """Whether the dictionaries can hold these entries, and would then make this very fix."""
    try:
        dictionaries = Dictionaries(entries)
    except NoisyNerError:
        return False
    extent = Stretch(finding.start, finding.end)
    places = {s: list(overlapping(text.places.get(s, ()), extent)) for s in dictionaries.strings}
    before, after = (
        [Stretch(*m[:3]) for m in side] for side in (finding.labelled, finding.suggested)
    )
    result, _ = dictionaries.correct(SearchedText(text.text, places), before)
    return result == after and not any(entry.fault() for entry in entries)


def _correction_to(new: Mention, labelled: Sequence[Mention]) -> Correction:
    touched = [old for old in labelled if old.start < new.end and new.start < old.end]
    if not touched:
        return Correction(MISSING, new.text, new.label)
    # An entry may swallow other entities but not cut them, so it is about the one that is cut.
    old = max(touched, key=lambda m: (m.start < new.start or m.end > new.end, len(m.text)))
    return Correction(WRONG, old.text, old.label, new.text, new.label)


def _key(entry: Correction) -> tuple[str, str, str]:
    return entry.string, "" if entry.adds else entry.label, entry.new_string or entry.string


def _count_places(
    entries: Sequence[Correction], docs: Sequence[Doc], texts: Sequence[SearchedText]
) -> Counter[tuple[str, ...]]:
    targets = defaultdict(set)
    for string, label, new_string in map(_key, entries):
        targets[string, label].add(new_string)
    counts: Counter[tuple[str, ...]] = Counter()
    for text, entities in zip(texts, map(entities_of, docs), strict=True):
        for string, places in text.places.items():
            counts[string, "", string] += sum(not overlapping(entities, at) for at in places)
        for entity in entities:
            string = text.string_at(entity)
            for new in targets.get((string, entity.label), ()):
                counts[string, entity.label, new] += bool(text.places_over(entity, new))
    return counts
