"""A network that learns by gradient descent (equation 5)."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from thinc.api import Optimizer
from torch import Tensor

from ..data.passages import Passage
from ..data.tags import Words
from ..models import fgm
from ..models.distributions import TagDistribution
from ..models.tagger import Tagger
from .adamw import AdamW
from .equations import label_loss

ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")


class Student:
    """Gathers gradients, with FGM's second pass if the encoder asks for it, and applies them."""

    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger
        self._n_words = 0
        parts = [(tagger.encoder, 1.0), *tagger.head.rate_scales()]
        self._adamw = AdamW(tagger.encoder.name, parts)

    def allowed_tags(self, passages: Sequence[Passage]) -> Tensor:
        allowed = np.concatenate([passage.allowed for passage in passages])
        return torch.from_numpy(allowed).to(self.tagger.encoder.transformer.device)

    def learn_labels(self, passages: Sequence[Passage], dropout: float) -> float:
        allowed = self.allowed_tags(passages)
        texts = [passage.words for passage in passages]
        return self.learn(texts, lambda tags: label_loss(tags, allowed), dropout)

    def learn(
        self, texts: Sequence[Words], loss_of: Callable[[TagDistribution], Tensor], dropout: float
    ) -> float:
        """Add the gradients of a summed loss, and return that loss."""

        def run_pass() -> float:
            loss = loss_of(self.tagger(texts, dropout))
            loss.backward()
            self._n_words += sum(map(len, texts))
            return loss.item()

        encoder = self.tagger.encoder
        if not encoder.fgm_epsilon:
            return run_pass()
        with fgm.watching(encoder.embedding) as probes:
            loss = run_pass()
        gradients = [probe.grad for probe in probes if probe.grad is not None]
        with fgm.perturbing(encoder.embedding, fgm.perturbations(gradients, encoder.fgm_epsilon)):
            run_pass()
        return loss

    def step(self, optimizer: Optimizer, rate_scale: float = 1.0) -> None:
        """Descend the mean loss of the words learned since the last step."""
        self._adamw.step(optimizer, self._n_words, rate_scale)
        self._n_words = 0

    def reset_optimizer(self) -> None:
        self._adamw.state.clear()

    def state(self) -> dict[str, Tensor]:
        weights = self.tagger.trainable_weights()
        return weights | {
            f"{name}:{key}": value
            for name, weight in weights.items()
            for key, value in self._adamw.state.get(weight, {}).items()
        }

    def load_state(self, state: dict[str, Tensor]) -> None:
        self.tagger.load_trainable_weights(state)
        for name, weight in self.tagger.trainable_weights().items():
            if f"{name}:step" in state:
                self._adamw.state[weight] = {
                    key: state[f"{name}:{key}"].to(weight.device, copy=True) for key in ADAM_STATE
                }
