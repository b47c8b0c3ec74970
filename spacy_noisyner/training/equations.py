"""The equations of SCDL (Zhang et al., EMNLP 2021), by their numbers in the paper.

Each tensor has one row a word. A label is the set of tags that it allows. The losses are sums:
`Student.step` divides by the number of words, which is the paper's 1/MN. With a CRF head, a word's
distribution is its marginal.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ..corpus.tags import OUTSIDE
from ..models.distributions import TagDistribution


def consistent(teacher_probs: Tensor, allowed: Tensor) -> Tensor:
    """Equation 1: the words whose label agrees with the teacher's best tag."""
    return allowed.gather(1, teacher_probs.argmax(dim=1, keepdim=True)).squeeze(1)


def confident(teacher_probs: Tensor, threshold: float) -> Tensor:
    """Equation 2: the words on which the teacher is sure."""
    return teacher_probs.amax(dim=1) >= threshold


def soft_label_loss(log_probs: Tensor, targets: Tensor, selected: Tensor) -> Tensor:
    """Equation 3: cross-entropy with the teacher's distribution, on the selected words."""
    return -((targets * log_probs).sum(dim=1) * selected).sum()


def select(
    teacher_probs: Tensor, allowed: Tensor, *, consistency: bool, threshold: float | None
) -> Tensor:
    """Equation 4: the words that pass both tests, or those of the two that are switched on."""
    selected = torch.ones_like(allowed[:, 0])
    if consistency:
        selected &= consistent(teacher_probs, allowed)
    if threshold is not None:
        selected &= confident(teacher_probs, threshold)
    return selected


@torch.no_grad()
def update_average(teacher: Sequence[Tensor], student: Sequence[Tensor], alpha: float) -> None:
    """Equation 6: teacher = alpha * teacher + (1 - alpha) * student, in one pass."""
    torch._foreach_lerp_(list(teacher), list(student), 1 - alpha)


def label_loss(tags: TagDistribution, allowed: Tensor) -> Tensor:
    """Equation 8, for sets: minus the log-probability of the allowed tags. Unknown costs 0."""
    return -tags.log_likelihood(allowed)


def sharpen(probs: Tensor, class_balance: float) -> Tensor:
    """Square each probability, and divide by its tag's total to the power `class_balance`.

    This is not in the paper. It favours rare tags over O, which wins back missed entities.
    """
    totals = probs.sum(dim=0).clamp_min(torch.finfo(probs.dtype).tiny)
    weights = probs.square() / totals.pow(class_balance)
    return weights / weights.sum(dim=1, keepdim=True)


def limit_balance(class_balance: float, tag_counts: Tensor, max_lean: float) -> float:
    """Lower `class_balance` until `sharpen` favours the average entity tag by at most `max_lean`.

    That lean grows as entities get sparser and types more numerous.
    """
    rarity = float(tag_counts[OUTSIDE] / tag_counts[OUTSIDE + 1 :].mean())
    if rarity**class_balance > max_lean:
        return math.log(max_lean) / math.log(rarity)
    return class_balance


def harden(probs: Tensor) -> Tensor:
    """All the probability on the best tag."""
    return torch.zeros_like(probs).scatter_(1, probs.argmax(dim=1, keepdim=True), 1.0)
