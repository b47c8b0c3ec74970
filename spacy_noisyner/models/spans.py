"""A softmax for each span, over no entity and the labels, seen as a distribution over tags.

A span is indexed by its first word, and then by how many more words it has.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ..corpus.tags import OUTSIDE, Allowed, Tags
from .devices import to_device
from .packing import words_after

NO_ENTITY = 0
BEGINS, INSIDES = slice(1, None, 2), slice(2, None, 2)
# Keeps the logarithm finite where overlapping spans claim all of a word's probability.
LEAST_MARGINAL = 1e-8


class IndependentSpans:
    def __init__(self, scores: Tensor, lengths: Sequence[int], min_probability: float) -> None:
        self.lengths = lengths
        self._scores = scores
        self._min_probability = min_probability
        self._max_length = scores.shape[1]
        following = to_device(words_after(lengths), scores.device)
        self._ends_text = following == 0
        self._in_text = torch.arange(self._max_length, device=scores.device) <= following[:, None]

    def log_marginals(self) -> Tensor:
        """A tag has the sum of the spans that would give it. O has the rest, if there is any."""
        probs = self._probs
        reaching = probs.flip(1).cumsum(1).flip(1)
        begins, insides = reaching[:, 0], torch.zeros_like(reaching[:, 0])
        for distance in range(1, min(self._max_length, len(probs))):
            insides = insides + pad(reaching[:-distance, distance], (0, 0, distance, 0))
        entities = torch.stack([begins, insides], dim=2).flatten(1)
        tags = torch.cat([1 - entities.sum(dim=1, keepdim=True), entities], dim=1)
        return tags.clamp_min(LEAST_MARGINAL).log().log_softmax(dim=1)

    def log_likelihood(self, allowed: Tensor) -> Tensor:
        labels = self._possible_labels(allowed)
        may_be_none = ~(self._must_be_entity(allowed) & labels.any(dim=2))
        classes = torch.cat([may_be_none[..., None], labels], dim=2)
        log_probs = self._scores.log_softmax(dim=2).masked_fill(~classes, -torch.inf)
        return (log_probs.logsumexp(dim=2) * self._in_text).sum()

    @torch.no_grad()
    def best_tags(self, allowed: Allowed | None = None) -> Tags:
        """The spans that are likely enough, the likeliest first, each if its words are free."""
        is_likely = self._probs > self._min_probability
        if allowed is not None:
            is_likely &= self._possible_labels(to_device(allowed, is_likely.device))
        order = self._probs[is_likely].argsort(descending=True, stable=True)
        tags = np.full(len(is_likely), OUTSIDE, dtype=np.int64)
        for start, more_words, label in is_likely.nonzero()[order].tolist():
            own = tags[start : start + more_words + 1]
            if (own == OUTSIDE).all():
                own[0], own[1:] = 2 * label + 1, 2 * label + 2
        return tags

    def span_confidence(self, begin_tag: int, start: int, end: int, *, ends_text: bool) -> float:
        if end - start > self._max_length:
            return 0.0
        return float(self._probs[start, end - start - 1, begin_tag // 2])

    @cached_property
    def _probs(self) -> Tensor:
        return self._scores.softmax(dim=2)[..., NO_ENTITY + 1 :] * self._in_text[..., None]

    def _possible_labels(self, allowed: Tensor) -> Tensor:
        may_follow = allowed[:, OUTSIDE, None] | allowed[:, BEGINS].any(dim=1, keepdim=True)
        return self._spans_where(allowed[:, BEGINS], allowed[:, INSIDES], may_follow)

    def _must_be_entity(self, allowed: Tensor) -> Tensor:
        """An entity is taken to stop short of unknown words, or no one span would learn it."""
        may_begin = allowed[:, BEGINS].any(dim=1, keepdim=True)
        may_go_on = allowed[:, INSIDES].any(dim=1, keepdim=True)
        in_entity = ~allowed[:, OUTSIDE, None]
        is_unknown = allowed.all(dim=1, keepdim=True)
        begins = in_entity & (~may_go_on | is_unknown.roll(1, 0))
        return self._spans_where(begins, in_entity & ~may_begin, ~may_go_on | is_unknown).squeeze(2)

    def _spans_where(self, first: Tensor, later: Tensor, following: Tensor) -> Tensor:
        """The spans whose first word, later words and following word each pass their test."""
        n_words = len(first)
        may_end = self._ends_text[:, None] | following.roll(-1, 0)
        later, may_end = (pad(test, (0, 0, 0, self._max_length)) for test in (later, may_end))
        spans, so_far = [], first
        for last in range(self._max_length):
            spans.append(so_far & may_end[last : last + n_words])
            so_far = so_far & later[last + 1 : last + 1 + n_words]
        return torch.stack(spans, dim=1) & self._in_text[..., None]
