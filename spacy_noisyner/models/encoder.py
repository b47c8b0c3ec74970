"""What every encoder does: words in, one vector a word out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from ..corpus.grouping import group_by_size
from ..corpus.tags import Words
from .devices import to_device
from .wordpieces import Window, WindowSplitter


class Encoder(nn.Module, ABC):
    """Windows lie end to end in one row, so that no work goes to padding."""

    # Enough wordpieces for efficient matrix products, and few enough for the processor's cache.
    pieces_in_row = 1024
    name: str
    width: int
    split: WindowSplitter

    @abstractmethod
    def initialize(self, lang: str) -> None: ...

    @abstractmethod
    def from_disk(self, path: Path) -> None: ...

    @abstractmethod
    def to_disk(self, path: Path) -> None: ...

    @abstractmethod
    def encode_row(self, row: list[Window]) -> Tensor:
        """One fp32 vector a wordpiece."""

    def encode_rows(self, rows: Sequence[list[Window]]) -> Iterator[Tensor]:
        return map(self.encode_row, rows)

    @property
    def device(self) -> torch.device:
        return torch.device("cpu")

    def set_mode(self, dropout: float | None) -> None:
        """Train with this rate of dropout, or predict if it is None."""

    def shared_parts(self) -> list[object]:
        """What never changes in training, so that copies of this encoder can share it."""
        return [self]

    def forward(self, texts: Sequence[Words]) -> Tensor:
        vectors = [torch.empty(0, self.width, device=self.device)]
        windows = (window for words in texts for window in self.split(words))
        rows = list(group_by_size(windows, self.pieces_in_row))
        for row, pieces in zip(rows, self.encode_rows(rows), strict=True):
            starts, offset = [], 0
            for window in row:
                starts += [offset + start for start in window.word_starts]
                offset += len(window)
            vectors.append(pieces.index_select(0, to_device(starts, self.device)))
        return torch.cat(vectors)
