"""Heads: from one vector a word to a distribution over tag sequences."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from spacy.tokens import Doc
from torch import Tensor, nn
from torchcrf import CRF

from ..errors import NoisyNerError, require_at_least, require_saved
from .bilstm import BiLSTM
from .convolution import Convolutions
from .crf import ChainTags
from .devices import to_device
from .distributions import IndependentTags, TagDistribution

WEIGHTS = "head.safetensors"
MAX_CRF_LABELS = 200


class Head(nn.Module, ABC):
    """Holds no weights until `initialize`, which gives it the sizes."""

    has_exact_marginals = True

    def __init__(self, learn_rate_scale: float) -> None:
        super().__init__()
        self.learn_rate_scale = learn_rate_scale
        self.dropout = nn.Dropout(0.0)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_loaded_by": os.getpid()})

    @property
    def n_emissions(self) -> int:
        """The number of scores for each word."""
        return self.linear.out_features

    def initialize(self, width: int, n_tags: int) -> None:
        self._loaded_by = os.getpid()
        self.linear = nn.Linear(width, n_tags)

    def require_room_for(self, labels: Sequence[str]) -> None:
        """For a head that cannot learn any number of labels."""

    def warn_of_unlearnable(self, docs: Iterable[Doc], corpus_name: str) -> None:
        """For a head that cannot find every entity."""

    def to_disk(self, folder: Path) -> None:
        save_file(self.state_dict(), folder / WEIGHTS)

    def from_disk(self, folder: Path) -> None:
        weights = load_file(require_saved(folder / WEIGHTS))
        saved, own = (
            {name: list(weight.shape) for name, weight in state.items()}
            for state in (weights, self.state_dict())
        )
        for name in sorted(saved | own):
            if saved.get(name) != own.get(name):
                raise NoisyNerError(
                    f"The config does not fit the head in {folder}: {name} is "
                    f"{saved.get(name, 'absent')} there, and {own.get(name, 'absent')} by the "
                    "config. Keep the head's architecture, hidden_width, context and max_length, "
                    "and the model's lexicon, as they were in training."
                )
        self.load_state_dict(weights)

    def drop_threads_if_forked(self) -> None:
        """A fork, as `nlp.pipe` makes, would hang on the threads that it has lost."""
        if os.getpid() != self._loaded_by:
            torch.set_num_threads(1)

    def set_mode(self, dropout: float | None) -> None:
        self.train(dropout is not None)
        self.dropout.p = dropout or 0.0

    def rate_scales(self) -> list[tuple[nn.Module, float]]:
        """Each part, and its learning rate as a multiple of the encoder's."""
        return [(self.linear, self.learn_rate_scale)]

    def emissions(self, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
        return self.linear(self.dropout(vectors))

    @abstractmethod
    def distribution(self, emissions: Tensor, lengths: Sequence[int]) -> TagDistribution: ...

    def forward(self, vectors: Tensor, lengths: Sequence[int]) -> TagDistribution:
        return self.distribution(self.emissions(vectors, lengths), lengths)


class LinearHead(Head):
    def distribution(self, emissions: Tensor, lengths: Sequence[int]) -> TagDistribution:
        return IndependentTags(emissions.log_softmax(dim=-1), lengths)


class ConvolutionHead(LinearHead):
    def __init__(self, learn_rate_scale: float, hidden_width: int) -> None:
        super().__init__(learn_rate_scale)
        require_at_least("head.hidden_width", hidden_width, 1)
        self.hidden_width = hidden_width

    def initialize(self, width: int, n_tags: int) -> None:
        super().initialize(self.hidden_width, n_tags)
        self.convolutions = Convolutions(width, self.hidden_width)

    def rate_scales(self) -> list[tuple[nn.Module, float]]:
        return [(self, self.learn_rate_scale)]

    def emissions(self, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
        if self.training and self.dropout.p:
            # One mask for each text: one for each word would be a third of a step's time.
            masks = self.dropout(self.dropout(vectors.new_ones(len(lengths), vectors.shape[1])))
            repeats = to_device(lengths, vectors.device)
            vectors = vectors * masks.repeat_interleave(repeats, dim=0, output_size=len(vectors))
        return super().emissions(self.convolutions(vectors, lengths), lengths)


class CRFHead(Head):
    def __init__(self, learn_rate_scale: float, transition_rate_scale: float) -> None:
        super().__init__(learn_rate_scale)
        self.transition_rate_scale = transition_rate_scale

    def initialize(self, width: int, n_tags: int) -> None:
        super().initialize(width, n_tags)
        self.crf = CRF(n_tags)

    def require_room_for(self, labels: Sequence[str]) -> None:
        if len(labels) > MAX_CRF_LABELS:
            raise NoisyNerError(
                f"The training set has {len(labels):,} labels, and a CRF head takes up to "
                f"{MAX_CRF_LABELS}, since it scores each pair of them at every word. Use a "
                "spacy-noisyner.LinearHead.v1, as the recipes scdl and plain do."
            )

    def rate_scales(self) -> list[tuple[nn.Module, float]]:
        return [*super().rate_scales(), (self.crf, self.transition_rate_scale)]

    def distribution(self, emissions: Tensor, lengths: Sequence[int]) -> TagDistribution:
        return ChainTags(self.crf, emissions, lengths)


class BiLSTMCRFHead(CRFHead):
    def __init__(
        self, learn_rate_scale: float, transition_rate_scale: float, hidden_width: int
    ) -> None:
        super().__init__(learn_rate_scale, transition_rate_scale)
        require_at_least("head.hidden_width", hidden_width, 1)
        self.hidden_width = hidden_width

    def initialize(self, width: int, n_tags: int) -> None:
        super().initialize(2 * self.hidden_width, n_tags)
        self.lstm = BiLSTM(width, self.hidden_width)

    def rate_scales(self) -> list[tuple[nn.Module, float]]:
        return [*super().rate_scales(), (self.lstm, self.learn_rate_scale)]

    def emissions(self, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
        return super().emissions(self.lstm(self.dropout(vectors), lengths), lengths)
