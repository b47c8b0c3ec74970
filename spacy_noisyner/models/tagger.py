"""One network: an encoder and a head."""

import copy
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from spacy.tokens import Doc
from torch import Tensor, nn

from ..data.tags import TagSet, Words, visible_words
from .distributions import TagDistribution
from .encoder import TransformerEncoder
from .heads import Head


class Tagger(nn.Module):
    """Holds no weights until `initialize` or `load`, so building one is free."""

    def __init__(self, encoder: TransformerEncoder, head: Head) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head
        self.tag_set = TagSet([])

    def initialize(self, labels: Sequence[str], lang: str) -> None:
        self.encoder.initialize(lang)
        self._initialize_head(labels)

    def load(self, path: Path, labels: Sequence[str]) -> None:
        self.encoder.from_disk(path / "encoder")
        self._initialize_head(labels)
        self.head.load_state_dict(load_file(path / "head.safetensors"))

    def save(self, path: Path) -> None:
        self.encoder.to_disk(path / "encoder")
        save_file(self.head.state_dict(), path / "head.safetensors")

    def forward(self, texts: Sequence[Words], dropout: float | None = None) -> TagDistribution:
        self.encoder.set_mode(dropout)
        self.head.set_mode(dropout)
        return self.head(self.encoder(texts), [len(words) for words in texts])

    @torch.no_grad()
    def predict(self, texts: Sequence[Words]) -> TagDistribution:
        return self(texts)

    def tag_docs(self, docs: Sequence[Doc]) -> TagDistribution:
        return self.predict([visible_words(doc) for doc in docs])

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
