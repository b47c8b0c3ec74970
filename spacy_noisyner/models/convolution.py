"""Residual convolutions over texts that lie end to end."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from .devices import to_device
from .packing import words_after

N_LAYERS = 2


class Convolutions(nn.Module):
    """Each layer shows a word its two neighbours, and zeros past the ends of its text."""

    def __init__(self, width: int, hidden_width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, hidden_width)
        self.layers = nn.ModuleList(
            nn.Linear(3 * hidden_width, hidden_width) for _ in range(N_LAYERS)
        )

    def forward(self, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
        has_next = to_device(words_after(lengths) > 0, vectors.device)[:, None]
        vectors = gelu(self.projection(vectors))
        for layer in self.layers:
            before, after = (vectors * has_next).roll(1, 0), vectors.roll(-1, 0) * has_next
            vectors = vectors + gelu(layer(torch.cat([before, vectors, after], dim=1)))
        return vectors
