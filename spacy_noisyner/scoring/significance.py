"""Intervals and a paired test for F1, by resampling sentences.

Counts have a row a sentence, and F1's numerator and denominator as their columns: twice the right
entities, and the predicted plus the true ones. `ours` and `theirs` count the same sentences.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

SIGNIFICANCE = 0.05
# The batch keeps memory small on a large test set.
RESAMPLING: dict[str, Any] = {"n_resamples": 2000, "batch": 50, "vectorized": True, "rng": 0}


def f1_interval(counts: NDArray) -> list[float]:
    """The 95% bootstrap interval of F1."""
    return _interval(lambda rows: _f1(counts, rows), len(counts))


def lead_interval(ours: NDArray, theirs: NDArray) -> list[float]:
    """The 95% bootstrap interval of our F1 less theirs."""
    return _interval(lambda rows: _f1(ours, rows) - _f1(theirs, rows), len(ours))


def paired_p_value(ours: NDArray, theirs: NDArray) -> float:
    """How often as large a gap, either way, comes from swapping the two systems on random rows."""
    # Every `spacy.load` would otherwise wait for this import.
    from scipy.stats import permutation_test

    differs = (ours != theirs).any(axis=1)
    if not differs.any():
        return 1.0
    # A swap changes nothing where the systems agree, so those rows act as one.
    agreed = ours[~differs].sum(axis=0)
    both = np.vstack([agreed, ours[differs], agreed, theirs[differs]])
    test = permutation_test(
        np.arange(len(both)).reshape(2, -1),
        lambda first, second, axis: abs(_f1(both, first) - _f1(both, second)),
        permutation_type="samples",
        alternative="greater",
        **RESAMPLING,
    )
    return float(test.pvalue)


def _interval(statistic: Callable[[NDArray], NDArray], n_rows: int) -> list[float]:
    from scipy.stats import bootstrap

    # scipy asks for two rows at least.
    rows = np.arange(n_rows) if n_rows > 1 else np.zeros(2, dtype=int)
    result = bootstrap(
        [rows], lambda rows, axis: statistic(rows), method="percentile", **RESAMPLING
    )
    return list(map(float, result.confidence_interval))


def _f1(counts: NDArray, rows: NDArray) -> NDArray:
    """For each list of row numbers along the last axis."""
    right, total = (column[rows.astype(int)].sum(axis=-1) for column in counts.T)
    return right / np.maximum(total, 1)
