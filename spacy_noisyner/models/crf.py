"""A linear-chain CRF (Lafferty et al. 2001) over the parameters of a pytorch-crf layer.

pytorch-crf has no forbidden transitions, partial labels or marginals, and it pads.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torchcrf import CRF

from ..corpus.tags import OUTSIDE, Allowed, Tags, valid_transitions
from .devices import to_device
from .distributions import chain_confidence
from .packing import Packing

# Minus infinity would make gradients NaN.
FORBIDDEN = -1e4


class ChainTags:
    """A sequence's score is the sum of its tags' emissions and of its transitions."""

    def __init__(self, crf: CRF, emissions: Tensor, lengths: Sequence[int]) -> None:
        self.lengths = lengths
        device = emissions.device
        forbidden = to_device(~valid_transitions(crf.num_tags), device)
        self._transitions = crf.transitions.masked_fill(forbidden, FORBIDDEN)
        sizes = to_device(np.array([n for n in lengths if n], dtype=np.int64), device)
        self._last_words = sizes.cumsum(0) - 1
        starts = crf.start_transitions.masked_fill(forbidden[OUTSIDE], FORBIDDEN)
        # With the start and end scores folded in, no recurrence needs to know where a text ends.
        self._scores = emissions.index_add(
            0, self._last_words + 1 - sizes, starts.expand(len(sizes), -1)
        ).index_add(0, self._last_words, crf.end_transitions.expand(len(sizes), -1))
        self._forwards = Packing(lengths, device)

    def log_marginals(self) -> Tensor:
        before, _ = _sweep(self._scores, self._transitions, self._forwards)
        return (before + self._from_here).log_softmax(dim=1)

    def log_likelihood(self, allowed: Tensor) -> Tensor:
        labelled = self._scores.masked_fill(~allowed, FORBIDDEN)
        return self._log_partition(labelled) - self._log_partition(self._scores)

    @torch.no_grad()
    def best_tags(self, allowed: Allowed | None = None) -> Tags:
        scores = self._scores
        if not len(scores):
            return np.zeros(0, dtype=np.int64)
        if allowed is not None:
            scores = scores.masked_fill(to_device(~allowed, scores.device), -torch.inf)
        first, *rest = self._forwards.steps(scores)
        bests = [first]
        for step in rest:
            best = (bests[-1][: len(step), :, None] + self._transitions).amax(dim=1) + step
            bests.append(best - best.amax(dim=1, keepdim=True))
        tags = [bests.pop().argmax(dim=1)]
        for best in reversed(bests):
            going_on = len(tags[-1])
            with_next = best[:going_on] + self._transitions.T[tags[-1]]
            tags.append(torch.cat([with_next, best[going_on:]]).argmax(dim=1))
        return self._forwards.unpack(torch.cat(tags[::-1])).numpy(force=True)

    def span_confidence(self, begin_tag: int, start: int, end: int, *, ends_text: bool) -> float:
        later = self._from_here[start + 1 : end + (not ends_text)]
        tags_before = [begin_tag, *[begin_tag + 1] * len(later)][: len(later)]
        continues = (self._transitions[tags_before] + later).log_softmax(dim=1)[:, begin_tag + 1]
        return chain_confidence(self._marginals[start, begin_tag], continues, ends_text=ends_text)

    @cached_property
    def _marginals(self) -> Tensor:
        return self.log_marginals()

    @cached_property
    def _from_here(self) -> Tensor:
        """The log-sum over the rest of the text, given each tag here, up to a constant a word."""
        backwards = Packing(self.lengths, self._scores.device, backwards=True)
        return self._scores + _sweep(self._scores, self._transitions.T, backwards)[0]

    def _log_partition(self, scores: Tensor) -> Tensor:
        before, shift = _sweep(scores, self._transitions, self._forwards)
        return (before + scores)[self._last_words].logsumexp(dim=1).sum() + shift


def _sweep(scores: Tensor, transitions: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
    """The forward algorithm: for each word and tag, the log-sum over the paths that lead to it.

    Each word's row is shifted to near 0, or a long text would lose all precision. The sum of the
    shifts is returned too.
    """
    if not len(scores):
        return scores, scores.sum()
    steps = packing.steps(scores)
    rows = [torch.zeros_like(steps[0])]
    shifts = [scores.new_zeros(0, 1)]
    for step, going_on in zip(steps, packing.step_sizes[1:], strict=False):
        so_far = (rows[-1] + step)[:going_on]
        shifts.append(so_far.detach().amax(dim=1, keepdim=True))
        rows.append(((so_far - shifts[-1])[:, :, None] + transitions).logsumexp(dim=1))
    return packing.unpack(torch.cat(rows)), torch.cat(shifts).sum()
