"""An encoder as it stands before training, for the heads that learn on its features."""

from collections.abc import Iterator, Sequence
from typing import cast

import torch
from torch import Tensor

from ..corpus.tags import Words
from .encoder import Encoder
from .frozen_cache import FrozenCache
from .tagger import Tagger
from .transformer import TransformerEncoder
from .wordpieces import Window


class FrozenView(Encoder):
    """Has no weights of its own, and is of no more use once `encoder` has learned."""

    def __init__(self, encoder: TransformerEncoder) -> None:
        super().__init__()
        # In a tuple, torch does not count its weights as ours.
        self._viewed = (encoder,)
        self.name, self.width, self.split = encoder.name, encoder.width, encoder.split
        self.pooling = encoder.pooling
        self._cache = FrozenCache(encoder.width, encoder.settings.cache_gb)

    @property
    def device(self) -> torch.device:
        return self._viewed[0].device

    def encode_row(self, row: list[Window]) -> Tensor:
        return self._cache.recall(row, self._compute, self.device)

    def remember(self, texts: Sequence[Words]) -> Iterator[float]:
        # Each pass is about half of the work.
        yield from (share / 2 for share in self._viewed[0].remember(texts))
        shares = self._cache.remember(self.windows(texts), self._compute, self.pieces_in_row)
        yield from ((1 + share) / 2 for share in shares)

    @torch.no_grad()
    def _compute(self, row: list[Window]) -> Tensor:
        self._viewed[0].set_mode(None)
        return self._viewed[0].encode_row(row)


def frozen_network(tagger: Tagger) -> Tagger:
    """The tagger with only its head left to train, which the two share."""
    encoder = tagger.encoder
    return tagger if encoder.is_frozen else tagger.on(FrozenView(cast(TransformerEncoder, encoder)))
