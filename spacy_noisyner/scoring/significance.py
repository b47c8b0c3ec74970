"""Intervals and a paired test for F1, by resampling sentences.

Counts have a row a sentence, and F1's numerator and denominator as their columns: twice the right
entities, and the predicted plus the true ones.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

N_RESAMPLES = 2000
PERCENTILES = (2.5, 97.5)


def f1_interval(counts: NDArray) -> list[float]:
    scores = [_f1(weights @ counts) for weights in _resamples(len(counts))]
    return np.percentile(scores, PERCENTILES).tolist()


def lead_interval(ours: NDArray, theirs: NDArray) -> list[float]:
    leads = [_f1(weights @ ours) - _f1(weights @ theirs) for weights in _resamples(len(ours))]
    return np.percentile(leads, PERCENTILES).tolist()


def paired_p_value(ours: NDArray, theirs: NDArray) -> float:
    """How often as large a gap, either way, comes from swapping the two systems on random rows."""
    generator = np.random.default_rng(0)
    our_total, their_total, change = ours.sum(axis=0), theirs.sum(axis=0), theirs - ours
    gap = abs(_f1(our_total) - _f1(their_total))
    as_large = 0
    for _ in range(N_RESAMPLES):
        swapped = generator.integers(2, size=len(ours)) @ change
        as_large += abs(_f1(our_total + swapped) - _f1(their_total - swapped)) >= gap - 1e-12
    return (as_large + 1) / (N_RESAMPLES + 1)


def _resamples(n_rows: int) -> Iterator[NDArray]:
    generator = np.random.default_rng(0)
    for _ in range(N_RESAMPLES):
        yield np.bincount(generator.integers(n_rows, size=n_rows), minlength=n_rows)


def _f1(totals: NDArray) -> float:
    return float(totals[0] / totals[1]) if totals[1] else 0.0
