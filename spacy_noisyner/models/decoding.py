"""From a distribution over tags for each word to entities."""

import numpy as np
from numpy.typing import NDArray

from ..data.tags import OUTSIDE, Tags, is_inside

LogProbs = NDArray[np.float32]


def best_valid_tags(log_probs: LogProbs) -> Tags:
    """The likeliest sequence in which each I follows the B or I of its own label (Viterbi)."""
    tags = log_probs.argmax(axis=1)
    if _is_valid(tags):
        return tags
    every_tag = np.arange(log_probs.shape[1])
    transitions = np.where(_may_follow(every_tag[:, None], every_tag[None, :]), 0.0, -np.inf)
    came_from = np.zeros(log_probs.shape, dtype=np.int64)
    scores = transitions[OUTSIDE] + log_probs[0]
    for i in range(1, len(log_probs)):
        paths = scores[:, None] + transitions
        came_from[i] = paths.argmax(axis=0)
        scores = paths.max(axis=0) + log_probs[i]
    tags[-1] = scores.argmax()
    for i in range(len(tags) - 1, 0, -1):
        tags[i - 1] = came_from[i, tags[i]]
    return tags


def span_confidence(log_probs: LogProbs, begin_tag: int, start: int, end: int) -> float:
    """The probability of a B at `start`, its I up to `end`, and no more of that I."""
    confidence = np.exp(
        log_probs[start, begin_tag] + log_probs[start + 1 : end, begin_tag + 1].sum()
    )
    if end < len(log_probs):
        confidence *= 1 - np.exp(log_probs[end, begin_tag + 1])
    return float(confidence)


def _may_follow(before: Tags, after: Tags) -> NDArray[np.bool_]:
    return ~is_inside(after) | (before == after) | (before == after - 1)


def _is_valid(tags: Tags) -> bool:
    return bool(_may_follow(np.append(OUTSIDE, tags)[:-1], tags).all())
