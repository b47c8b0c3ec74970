"""Stepping through all the texts of a batch at once, with no padding."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .devices import to_device


def words_after(lengths: Sequence[int]) -> NDArray[np.int64]:
    """For each word of texts that lie end to end, how many follow it in its own text."""
    counts = np.asarray(lengths, dtype=np.int64)
    return counts.cumsum().repeat(counts) - 1 - np.arange(counts.sum())


class Packing:
    """Reorders words from text by text to step by step.

    Longer texts come first in each step, so the texts that go on are a prefix of the step before.
    """

    def __init__(
        self, lengths: Sequence[int], device: torch.device, *, backwards: bool = False
    ) -> None:
        counts = np.asarray(lengths, dtype=np.int64)
        sizes = counts.repeat(counts)
        steps = words_after(lengths)
        if not backwards:
            steps = sizes - 1 - steps
        self.step_sizes: list[int] = np.bincount(steps).tolist()
        self._order = to_device(np.lexsort((-sizes, steps)), device)

    def pack(self, rows: Tensor) -> Tensor:
        return rows[self._order]

    def unpack(self, packed: Tensor) -> Tensor:
        return packed[self._order.argsort()]

    def steps(self, rows: Tensor) -> Sequence[Tensor]:
        return self.pack(rows).split(self.step_sizes)
