"""Scoring tags against passages, which is much quicker than through Docs."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..corpus.passages import Passage, sentence_bounds
from ..corpus.tags import OUTSIDE, Tags, tag_runs


def count_entities(tags: Tags, passages: Sequence[Passage]) -> NDArray[np.int64]:
    """A row for each sentence: its right, found and true entities.

    tags: Those of the passages' words, end to end. An uncertain word is O on both sides.
    """
    rows, offset = [np.empty((0, 3), dtype=np.int64)], 0
    for passage in passages:
        is_certain = passage.allowed.sum(axis=1) == 1
        found = _entities(np.where(is_certain, tags[offset : offset + len(passage)], OUTSIDE))
        true = _entities(passage.certain_tags)
        starts = [start for start, _ in sentence_bounds(passage.words)]
        rows.append(counts := np.zeros((len(starts), 3), dtype=np.int64))
        for column, entities in enumerate((found & true, found, true)):
            for start, _, _ in entities:
                counts[bisect_right(starts, start) - 1, column] += 1
        offset += len(passage)
    return np.concatenate(rows)


def f1_terms(counts: NDArray) -> NDArray:
    """F1's numerator and denominator in each sentence, as `significance` takes them."""
    return np.column_stack([2 * counts[:, 0], counts[:, 1] + counts[:, 2]])


def f1_of(counts: NDArray) -> float:
    right, total = f1_terms(counts).sum(axis=0)
    return float(right / max(1, total))


def _entities(tags: Tags) -> set[tuple[int, int, int]]:
    return {(start, end, tags[start]) for start, end in tag_runs(tags)}
