"""Sets each text's labels against the opinions on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc

from ..corpus.decoding import best_valid_tags
from ..corpus.progress import with_progress
from ..corpus.sentences import sentence_ranges
from ..corpus.tags import OUTSIDE, tag_runs, visible_tokens
from ..corrections.finding import Stretch, overlapping
from ..scoring.differences import Kind, differences
from .opinions import Opinions

# Stored probabilities are fp16, which has nothing between this and 0.
LEAST_PROBABILITY = 3e-8


class Mention(NamedTuple):
    """An entity. Offsets count the characters of its record."""

    start: int
    end: int
    label: str
    text: str


@dataclass(frozen=True)
class Finding:
    """One place where the labels look wrong. `score` is the networks' probability for the fix."""

    kind: Kind
    score: float
    record: int
    labelled: tuple[Mention, ...]
    suggested: tuple[Mention, ...]

    @property
    def start(self) -> int:
        return min(mention.start for mention in (*self.labelled, *self.suggested))

    @property
    def end(self) -> int:
        return max(mention.end for mention in (*self.labelled, *self.suggested))


@dataclass(frozen=True)
class Sentence:
    """`score` is the networks' probability that its most doubtful word has a wrong label."""

    record: int
    start: int
    end: int
    text: str
    score: float
    findings: tuple[Finding, ...]
    # All the networks' entities, each with its probability.
    entities: dict[Mention, float]


def examine(docs: Sequence[Doc], opinions: Opinions) -> Iterator[Sentence]:
    offset = 0
    for record, doc in enumerate(with_progress(docs, "Auditing")):
        text = _Text(record, doc, opinions, offset)
        offset += len(text.tokens)
        if text.tokens:
            yield from text.sentences()


class _Text:
    """One record. Its stretches count visible tokens."""

    def __init__(self, record: int, doc: Doc, opinions: Opinions, offset: int) -> None:
        tag_set = opinions.tag_set
        self._record, self._doc, self._text, self._tag_set = record, doc, doc.text, tag_set
        self.tokens = visible_tokens(doc)
        self._places = np.array([token.i for token in self.tokens], dtype=np.int64)
        own = slice(offset, offset + len(self.tokens))
        self._given_tags = None if opinions.tags is None else opinions.tags[own]
        rows = opinions.probabilities[own].astype(np.float64)
        has_opinion = ~np.isnan(rows[:, OUTSIDE])
        rows[~has_opinion] = np.eye(len(tag_set))[OUTSIDE]
        rows = rows.clip(LEAST_PROBABILITY)
        self._log_probs = np.log(rows / rows.sum(axis=1, keepdims=True))
        self._is_judged = has_opinion & np.array([t.ent_iob > 0 for t in self.tokens], dtype=bool)

    def sentences(self) -> Iterator[Sentence]:
        labelled, label_tags = self._labels()
        best = best_valid_tags(self._log_probs) if self._given_tags is None else self._given_tags
        suggested = [Stretch(i, j, self._tag_set.label_of(best[i])) for i, j in tag_runs(best)]
        doubts = -np.expm1(self._log_probs[np.arange(len(best)), label_tags]) * self._is_judged
        findings = {
            each.extent: Finding(
                each.kind,
                self._probability(best, each.extent),
                self._record,
                *(tuple(map(self._mention, side)) for side in each),
            )
            for each in differences(labelled, suggested)
            if self._is_judged[slice(*each.extent[:2])].all()
        }
        whole = [(self._places[i], self._places[j - 1] + 1) for i, j, _ in (*labelled, *suggested)]
        places = list(findings)
        for edges in sentence_ranges(self._doc, whole):
            own = Stretch(*self._places.searchsorted(edges).tolist())
            if own.start < own.end:
                start, end, _, text = self._mention(own)
                yield Sentence(
                    self._record,
                    start,
                    end,
                    text,
                    float(doubts[own.start : own.end].max()),
                    tuple(findings[at] for at in overlapping(places, own)),
                    {
                        self._mention(at): self._probability(best, at)
                        for at in overlapping(suggested, own)
                    },
                )

    def _labels(self) -> tuple[list[Stretch], NDArray]:
        entities, tags = [], np.full(len(self.tokens), OUTSIDE)
        for span in self._doc.ents:
            first, last = self._places.searchsorted([span.start, span.end]).tolist()
            if first < last:
                entities.append(Stretch(first, last, span.label_))
                tags[first] = self._tag_set.begin_tag(span.label_)
                tags[first + 1 : last] = tags[first] + 1
        return entities, tags

    def _probability(self, tags: NDArray, at: Stretch) -> float:
        """Of these tags on the stretch, and that an entity at its end does not go on."""
        rows = np.arange(at.start, at.end)
        probability = np.exp(self._log_probs[rows, tags[rows]].sum())
        # A prediction's own confidence has allowed for that already.
        last = tags[at.end - 1]
        if last != OUTSIDE and at.end < len(tags) and self._given_tags is None:
            probability *= 1 - np.exp(self._log_probs[at.end, last + last % 2])
        return float(probability)

    def _mention(self, at: Stretch) -> Mention:
        start, last = self.tokens[at.start].idx, self.tokens[at.end - 1]
        return Mention(
            start, last.idx + len(last), at.label, self._text[start : last.idx + len(last)]
        )
