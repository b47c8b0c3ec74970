"""What a head gives: a distribution over the tag sequences of a batch of texts.

Each tensor has one row a word, with the texts end to end, and one column a tag.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..corpus.decoding import best_valid_tags
from ..corpus.tags import Allowed, Tags


class TagDistribution(Protocol):
    lengths: Sequence[int]

    def log_marginals(self) -> Tensor:
        """The log-probability of each tag at each word."""

    def log_likelihood(self, allowed: Tensor) -> Tensor:
        """The log-probability that every word, or span, keeps to its allowed tags."""

    def best_tags(self, allowed: Allowed | None = None) -> Tags:
        """Each text's best sequence, in which an I follows the B or I of its own label."""

    def span_confidence(self, begin_tag: int, start: int, end: int, *, ends_text: bool) -> float:
        """The probability of a B at `start`, its I up to `end`, and no more of that I."""


def split_texts(rows: NDArray, lengths: Sequence[int]) -> list[NDArray]:
    return np.split(rows, np.cumsum(lengths, dtype=np.int64))[:-1]


class IndependentTags:
    """A softmax for each word."""

    def __init__(self, log_probs: Tensor, lengths: Sequence[int]) -> None:
        self.lengths = lengths
        self._log_probs = log_probs

    def log_marginals(self) -> Tensor:
        return self._log_probs

    def log_likelihood(self, allowed: Tensor) -> Tensor:
        return self._log_probs.masked_fill(~allowed, -torch.inf).logsumexp(dim=1).sum()

    def best_tags(self, allowed: Allowed | None = None) -> Tags:
        log_probs = self._log_probs.numpy(force=True)
        if allowed is not None:
            log_probs = np.where(allowed, log_probs, -np.inf)
        texts = split_texts(log_probs, self.lengths)
        return np.concatenate([np.empty(0, dtype=np.int64), *map(best_valid_tags, texts)])

    def span_confidence(self, begin_tag: int, start: int, end: int, *, ends_text: bool) -> float:
        inside = self._log_probs[start + 1 : end + (not ends_text), begin_tag + 1]
        return chain_confidence(self._log_probs[start, begin_tag], inside, ends_text=ends_text)


def chain_confidence(begins: Tensor, continues: Tensor, *, ends_text: bool) -> float:
    """From the log-probabilities that a span begins, and that it goes on at each later word.

    Unless the span ends its text, the last of `continues` is for the word after it.
    """
    if ends_text:
        return float((begins + continues.sum()).exp())
    return float((begins + continues[:-1].sum()).exp() * (1 - continues[-1].exp()))
