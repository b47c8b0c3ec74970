"""One network: an encoder and a head."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import torch
from spacy.tokens import Doc
from torch import Tensor, nn

from ..corpus.grouping import group_by_size
from ..corpus.tags import TagSet, Words, visible_words
from .devices import to_device
from .distributions import TagDistribution
from .encoder import Encoder, SavedEncoder
from .heads import Head
from .lexicon import Lexicon

LEXICON = "lexicon.json"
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

    def __init__(self, encoder: Encoder, head: Head, has_lexicon: bool = False) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head
        self.tag_set = TagSet([])
        self.lexicon = Lexicon(0) if has_lexicon else None

    def initialize(self, labels: Sequence[str], lang: str) -> None:
        self.head.require_room_for(labels)
        self._saved_encoder.initialize(lang)
        self.initialize_head(labels)

    def initialize_head(self, labels: Sequence[str]) -> None:
        """On an encoder that has its weights."""
        self.tag_set = TagSet(labels)
        width = self.encoder.width
        if self.lexicon:
            self.lexicon = Lexicon(len(labels))
            width += self.lexicon.width
        self.head.initialize(width, len(self.tag_set))
        self.head.to(self.encoder.device)

    def load(self, path: Path, labels: Sequence[str]) -> None:
        self._saved_encoder.from_disk(path / "encoder")
        self.initialize_head(labels)
        self.head.from_disk(path)
        if self.lexicon:
            self.lexicon.from_disk(path / LEXICON)

    def save(self, path: Path) -> None:
        self._saved_encoder.to_disk(path / "encoder")
        self.head.to_disk(path)
        if self.lexicon:
            self.lexicon.to_disk(path / LEXICON)

    def forward(self, texts: Sequence[Words], dropout: float | None = None) -> TagDistribution:
        emissions = self._emissions(texts, dropout, hold_out=True)
        return self.head.distribution(emissions, list(map(len, texts)))

    @torch.no_grad()
    def predict(self, texts: Sequence[Words], *, hold_out: bool = True) -> TagDistribution:
        """Only the head's scores are kept for all the words, and not their far larger vectors.

        With `hold_out`, a lexicon hides a training text's own labels, as it does in learning.
        """
        self.head.drop_threads_if_forked()
        stretches = (stretch for words in texts for stretch in _stretches(words))
        emissions = [torch.empty(0, self.head.n_emissions, device=self.encoder.device)]
        for group in group_by_size(stretches, WORDS_IN_STRETCH):
            scores = self._emissions([stretch.words for stretch in group], None, hold_out)
            parts = zip(group, scores.split(list(map(len, group))), strict=True)
            emissions += [part[stretch.own] for stretch, part in parts]
        return self.head.distribution(torch.cat(emissions), list(map(len, texts)))

    def tag_docs(self, docs: Sequence[Doc]) -> TagDistribution:
        return self.predict([visible_words(doc) for doc in docs], hold_out=False)

    def trainable_weights(self) -> dict[str, Tensor]:
        weights = self.head.named_parameters("head") if self.encoder.is_frozen else None
        return {name: w for name, w in weights or self.named_parameters() if w.requires_grad}

    @torch.no_grad()
    def load_trainable_weights(self, state: dict[str, Tensor]) -> None:
        for name, weight in self.trainable_weights().items():
            weight.copy_(state[name])

    def twin(self) -> "Tagger":
        """A copy with trainable weights of its own, which shares everything frozen."""
        shared = [*self.encoder.shared_parts(), self.lexicon]
        return copy.deepcopy(self, {id(part): part for part in shared})

    def add_labels(self, labels: Sequence[str]) -> None:
        """After those that it has, whose weights stay as they are."""
        if not (new := [label for label in labels if label not in self.tag_set.labels]):
            return
        old, lexicon, labels = self.head.state_dict(), self.lexicon, [*self.tag_set.labels, *new]
        self.head.require_room_for(labels)
        self.initialize_head(labels)
        if lexicon and self.lexicon:
            # A run fits it afresh, unless it was loaded.
            self.lexicon.is_loaded = lexicon.is_loaded
        for name, weight in self.head.state_dict().items():
            weight[tuple(map(slice, old[name].shape))] = old[name]

    def on(self, encoder: Encoder) -> "Tagger":
        """A network with this one's very head, on another encoder of the same width."""
        tagger = Tagger(encoder, self.head)
        tagger.tag_set, tagger.lexicon = self.tag_set, self.lexicon
        return tagger

    @property
    def _saved_encoder(self) -> SavedEncoder:
        return cast(SavedEncoder, self.encoder)

    def _emissions(self, texts: Sequence[Words], dropout: float | None, hold_out: bool) -> Tensor:
        self.encoder.set_mode(dropout)
        self.head.set_mode(dropout)
        vectors = self.encoder(texts)
        if self.lexicon:
            features = [self.lexicon.features(words, hold_out) for words in texts or [()]]
            vectors = torch.cat([vectors, to_device(np.concatenate(features), vectors.device)], 1)
        return self.head.emissions(vectors, list(map(len, texts)))
