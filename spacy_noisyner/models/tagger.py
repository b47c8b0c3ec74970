"""One network: an encoder and a head."""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ..data.tags import TagSet, Words
from .decoding import LogProbs
from .encoder import TransformerEncoder


class LinearHead(nn.Module):
    """An independent softmax over the tags for each word."""

    def __init__(self, learn_rate_scale: float) -> None:
        super().__init__()
        self.learn_rate_scale = learn_rate_scale
        self.dropout = nn.Dropout(0.0)

    def initialize(self, width: int, n_tags: int) -> None:
        self.linear = nn.Linear(width, n_tags)

    def set_mode(self, dropout: float | None) -> None:
        self.train(dropout is not None)
        self.dropout.p = dropout or 0.0

    def forward(self, vectors: Tensor) -> Tensor:
        return self.linear(self.dropout(vectors)).log_softmax(dim=-1)


class Tagger(nn.Module):
    """Holds no weights until `initialize` or `from_disk`, so building one is free."""

    def __init__(self, encoder: TransformerEncoder, head: LinearHead) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head
        self.tag_set = TagSet([])

    def initialize(self, labels: Sequence[str], lang: str) -> None:
        self.encoder.initialize(lang)
        self._initialize_head(labels)

    def from_disk(self, path: Path, labels: Sequence[str]) -> None:
        self.encoder.from_disk(path / "encoder")
        self._initialize_head(labels)
        self.head.load_state_dict(load_file(path / "head.safetensors"))

    def to_disk(self, path: Path) -> None:
        self.encoder.to_disk(path / "encoder")
        save_file(self.head.state_dict(), path / "head.safetensors")

    def forward(self, texts: Sequence[Words], dropout: float | None = None) -> Tensor:
        """The log-probability of each tag, for the words of all the texts end to end."""
        self.encoder.set_mode(dropout)
        self.head.set_mode(dropout)
        return self.head(self.encoder(texts))

    @torch.no_grad()
    def predict(self, texts: Sequence[Words]) -> list[LogProbs]:
        ends = np.cumsum([len(words) for words in texts], dtype=np.int64)
        return np.split(self(texts).cpu().numpy(), ends)[:-1]

    def trainable_weights(self) -> dict[str, Tensor]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    @torch.no_grad()
    def load_trainable_weights(self, state: dict[str, Tensor]) -> None:
        for name, weight in self.trainable_weights().items():
            weight.copy_(state[name])

    def twin(self) -> "Tagger":
        """A copy with trainable weights of its own, which shares everything frozen."""
        return copy.deepcopy(self, {id(part): part for part in self.encoder.shared_parts()})

    def _initialize_head(self, labels: Sequence[str]) -> None:
        self.tag_set = TagSet(labels)
        self.head.initialize(self.encoder.width, len(self.tag_set))
        self.head.to(self.encoder.transformer.device)
