"""What every encoder does: words in, one vector a word out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor, nn

from ..corpus.grouping import group_by_size
from ..corpus.tags import Words
from .devices import to_device
from .wordpieces import Window, WindowSplitter

# A word's vector is that of its first wordpiece, or the mean of all.
Pooling = Literal["first", "mean"]


class Encoder(nn.Module, ABC):
    """Windows lie end to end in one row, so that no work goes to padding."""

    # Enough wordpieces for efficient matrix products, and few enough for the processor's cache.
    pieces_in_row = 1024
    name: str
    width: int
    split: WindowSplitter
    pooling: Pooling

    @abstractmethod
    def encode_row(self, row: list[Window]) -> Tensor:
        """One fp32 vector a wordpiece."""

    def encode_rows(self, rows: Sequence[list[Window]]) -> Iterator[Tensor]:
        return map(self.encode_row, rows)

    @property
    def device(self) -> torch.device:
        return torch.device("cpu")

    @property
    def is_frozen(self) -> bool:
        return True

    def set_mode(self, dropout: float | None) -> None:
        """Train with this rate of dropout, or predict if it is None."""

    def remember(self, texts: Sequence[Words]) -> Iterator[float]:
        """Keep the frozen layers' output for `texts`, up to a limit. Yields the share done."""
        yield from ()

    def shared_parts(self) -> list[object]:
        """What never changes in training, so that copies of this encoder can share it."""
        return [self]

    def windows(self, texts: Sequence[Words]) -> Iterator[Window]:
        return (window for words in texts for window in self.split(words))

    def forward(self, texts: Sequence[Words]) -> Tensor:
        rows = list(group_by_size(self.windows(texts), self.pieces_in_row))
        vectors = list(map(self._pool, rows, self.encode_rows(rows)))
        if len(vectors) == 1:
            return vectors[0]
        return torch.cat([torch.empty(0, self.width, device=self.device), *vectors])

    def _pool(self, row: list[Window], pieces: Tensor) -> Tensor:
        # The places of the pieces that are in words, and where in that list each word starts.
        places: list[int] = []
        starts, offset = [], 0
        for window in row:
            first = window.word_starts[0]
            starts += [len(places) + start - first for start in window.word_starts]
            places += range(offset + first, offset + window.words_end)
            offset += len(window)
        if self.pooling == "first":
            return pieces.index_select(0, to_device([places[i] for i in starts], self.device))
        bags = to_device(places, self.device), pieces, to_device(starts, self.device)
        return nn.functional.embedding_bag(*bags, mode="mean")


class SavedEncoder(Encoder):
    """One that a pipeline can hold."""

    @abstractmethod
    def initialize(self, lang: str) -> None: ...

    @abstractmethod
    def from_disk(self, path: Path) -> None: ...

    @abstractmethod
    def to_disk(self, path: Path) -> None: ...
