"""The best valid sequence of tags, from a distribution for each word."""

import numpy as np
from numpy.typing import NDArray

from .tags import OUTSIDE, Tags, valid_transitions


def best_valid_tags(log_probs: NDArray) -> Tags:
    """For one text: the likeliest sequence in which an I follows the B or I of its own label."""
    may_follow = valid_transitions(log_probs.shape[1])
    tags = log_probs.argmax(axis=1)
    # Each word's best tag is nearly always valid, and much quicker to find.
    if may_follow[np.append(OUTSIDE, tags)[:-1], tags].all():
        return tags
    return _viterbi(log_probs, np.where(may_follow, 0.0, -np.inf))


def _viterbi(log_probs: NDArray, transitions: NDArray) -> Tags:
    came_from = np.zeros(log_probs.shape, dtype=np.int64)
    scores = transitions[OUTSIDE] + log_probs[0]
    for i in range(1, len(log_probs)):
        paths = scores[:, None] + transitions
        came_from[i] = paths.argmax(axis=0)
        scores = paths.max(axis=0) + log_probs[i]
    tags = np.full(len(log_probs), scores.argmax())
    for i in range(len(tags) - 1, 0, -1):
        tags[i - 1] = came_from[i, tags[i]]
    return tags
