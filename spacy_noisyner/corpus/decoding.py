"""The best valid sequence of tags, from a distribution for each word."""

import numpy as np
from numpy.typing import NDArray

from .tags import OUTSIDE, Tags, is_inside


def best_valid_tags(log_probs: NDArray) -> Tags:
    """The likeliest sequence in which an I follows the B or I of its own label.

    log_probs: One text's, with a row a word and a column a tag.
    """
    tags = log_probs.argmax(axis=1)
    steps = np.diff(tags, prepend=OUTSIDE)[is_inside(tags)]
    # Each word's best tag is nearly always valid, and much quicker to find.
    return tags if ((steps == 0) | (steps == 1)).all() else _viterbi(log_probs)


def _viterbi(log_probs: NDArray) -> Tags:
    """Linear in the tags: O and B follow the best tag of all, and an I the better of two."""
    scores = log_probs.astype(np.float64)
    scores[0, 2::2] = -np.inf
    for i in range(1, len(scores)):
        before = scores[i - 1]
        best = np.full_like(before, before.max())
        best[2::2] = np.maximum(before[1::2], before[2::2])
        scores[i] += best
    tags = scores.argmax(axis=1)
    for i in range(len(tags) - 1, 0, -1):
        if is_inside(tag := tags[i]):
            tags[i - 1] = tag - 1 + scores[i - 1, tag - 1 : tag + 1].argmax()
    return tags
