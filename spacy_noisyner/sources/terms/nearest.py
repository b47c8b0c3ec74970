"""The entries of a term list that are spelled most like a name. They are only suggestions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy
from rapidfuzz import fuzz, process
from spacy.util import minibatch
from tqdm.auto import tqdm

from ...corpus.spelling import fold, spelling
from .entries import Term
from .linking import Concept, TermIndex

N_NEAREST = 3
# Of 100: the share of two names' characters that they have in common, in order.
LEAST_SIMILARITY = 60
_PAIRS_AT_ONCE = 30_000_000


class Near(NamedTuple):
    name: str
    concept: Concept
    similarity: int


def nearest_entries(index: TermIndex, names: Sequence[tuple[str, str]]) -> list[list[Near]]:
    """For each name and label, the nearest concepts of a fitting type, the best first."""
    by_label: dict[str, list[int]] = defaultdict(list)
    for number, (_, label) in enumerate(names):
        by_label[label].append(number)
    found: list[list[Near]] = [[] for _ in names]
    with tqdm(
        None, "Suggesting", len(names), unit=" names", delay=2, leave=False, disable=None
    ) as bar:
        for label, numbers in by_label.items():
            listed = list(index.names_for(label))
            choices, terms = [folded for folded, _ in listed], [term for _, term in listed]
            for batch in minibatch(numbers, 1 + _PAIRS_AT_ONCE // (1 + len(choices))):
                scores = process.cdist(
                    [fold(spelling(names[number][0])) for number in batch],
                    choices,
                    scorer=fuzz.ratio,
                    score_cutoff=LEAST_SIMILARITY,
                    dtype=numpy.uint8,
                    workers=-1,
                )
                for number, row in zip(batch, scores, strict=True):
                    found[number] += islice(_best_first(row, terms, index), N_NEAREST)
                bar.update(len(batch))
    return found


def _best_first(scores: numpy.ndarray, terms: Sequence[Term], index: TermIndex) -> Iterator[Near]:
    seen = set()
    near = numpy.flatnonzero(scores > 0)
    for number in near[numpy.argsort(100 - scores[near], kind="stable")]:
        if (concept := index.concept_of(terms[number])) not in seen:
            seen.add(concept)
            yield Near(terms[number].text, concept, int(scores[number]))
