"""Choosing between networks without gold: by how closely their entities match the noisy labels.

The figure is not an accuracy, and is never shown.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..corpus.passages import Passage
from ..corpus.tags import OUTSIDE, Tags, tag_runs
from .phase import Network
from .prediction import predict_corpus

SAMPLE_WORDS = 60_000


def closest_to_labels(networks: Sequence[Network], corpus: Sequence[Passage]) -> Network:
    """The first wins a tie."""
    sample = corpus[:: math.ceil(sum(map(len, corpus)) / SAMPLE_WORDS)]

    def agreement(network: Network) -> float:
        batches = predict_corpus(network.tagger, sample)
        return entity_agreement(np.concatenate([batch.best_tags() for batch in batches]), sample)

    return max(networks, key=agreement)


def entity_agreement(tags: Tags, passages: Sequence[Passage]) -> float:
    """Strict F1 of the passages' tags, end to end. An uncertain word is O on both sides."""
    is_certain = np.concatenate([passage.allowed.sum(axis=1) == 1 for passage in passages])
    found = _entities(np.where(is_certain, tags, OUTSIDE))
    labelled = _entities(np.concatenate([passage.certain_tags for passage in passages]))
    return 2 * len(found & labelled) / max(1, len(found) + len(labelled))


def _entities(tags: Tags) -> set[tuple[int, int, int]]:
    return {(start, end, tags[start]) for start, end in tag_runs(tags)}
