"""One network: an encoder and a head."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from spacy.tokens import Doc
from torch import Tensor, nn

from ..data.grouping import group_by_size
from ..data.tags import TagSet, Words, visible_words
from .distributions import TagDistribution
from .encoder import Encoder
from .heads import Head

WORDS_IN_STRETCH = 20_000
# On each side of a cut: more than an encoder's window, or the passages that a BiLSTM learns from.
CONTEXT_WORDS = 500


@dataclass(frozen=True)
class _Stretch:
    words: Words
    own: slice

    def __len__(self) -> int:
        return len(self.words)


def _stretches(words: Words) -> Iterator[_Stretch]:
    for start in range(0, len(words), WORDS_IN_STRETCH):
        before = min(start, CONTEXT_WORDS)
        seen = words[start - before : start + WORDS_IN_STRETCH + CONTEXT_WORDS]
        yield _Stretch(seen, slice(before, before + WORDS_IN_STRETCH))


class Tagger(nn.Module):
    """Holds no weights until `initialize` or `load`, so building one is free."""

    def __init__(self, encoder: Encoder, head: Head) -> None:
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
        return self.head.distribution(self._emissions(texts, dropout), list(map(len, texts)))

    @torch.no_grad()
    def predict(self, texts: Sequence[Words]) -> TagDistribution:
        """Only the tags' scores are kept for all the words, and not their far larger vectors."""
        self.head.drop_threads_if_forked()
        stretches = (stretch for words in texts for stretch in _stretches(words))
        emissions = [torch.empty(0, len(self.tag_set), device=self.encoder.device)]
        for group in group_by_size(stretches, WORDS_IN_STRETCH):
            scores = self._emissions([stretch.words for stretch in group], None)
            parts = zip(group, scores.split(list(map(len, group))), strict=True)
            emissions += [part[stretch.own] for stretch, part in parts]
        return self.head.distribution(torch.cat(emissions), list(map(len, texts)))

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

    def _emissions(self, texts: Sequence[Words], dropout: float | None) -> Tensor:
        self.encoder.set_mode(dropout)
        self.head.set_mode(dropout)
        return self.head.emissions(self.encoder(texts), list(map(len, texts)))

    def _initialize_head(self, labels: Sequence[str]) -> None:
        self.tag_set = TagSet(labels)
        self.head.initialize(self.encoder.width, len(self.tag_set))
        self.head.to(self.encoder.device)
