"""A network that learns by gradient descent (equation 5)."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
from thinc.api import Optimizer
from torch import Tensor

from ..corpus.passages import Passage
from ..corpus.tags import Words
from ..errors import NoisyNerError
from ..models import fgm
from ..models.devices import to_device
from ..models.distributions import TagDistribution
from ..models.tagger import Tagger
from ..models.transformer import TransformerEncoder
from .adamw import AdamW
from .equations import label_loss

ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")
UNEXPECTED_TEXT = (
    "The lexicon was built from other texts than the network is learning. It lacks their names, "
    "or shows an altered text its own labels. Initialize on the whole training set, and use no "
    "augmenter."
)


class Student:
    """Gathers gradients, with FGM's second pass if the encoder asks for it, and applies them."""

    def __init__(self, tagger: Tagger) -> None:
        if not isinstance(tagger.encoder, TransformerEncoder):
            raise NoisyNerError(
                "A quantized network cannot learn. Train the pipeline that it was made from, and "
                "quantize that again."
            )
        if tagger.lexicon and tagger.lexicon.is_loaded:
            raise NoisyNerError(
                "A saved network with a lexicon cannot learn further, since it no longer knows "
                "which text gave which label. Train a new one on the old and new texts together."
            )
        self.tagger = tagger
        self.encoder = tagger.encoder
        self._n_words = 0
        parts = [(tagger.encoder, 1.0), *tagger.head.rate_scales()]
        self._adamw = AdamW(tagger.encoder.name, parts)

    def allowed_tags(self, passages: Sequence[Passage]) -> Tensor:
        allowed = np.concatenate([passage.allowed for passage in passages])
        return to_device(allowed, self.encoder.device)

    def learn_labels(self, passages: Sequence[Passage], dropout: float) -> Tensor:
        allowed = self.allowed_tags(passages)
        texts = [passage.words for passage in passages]
        return self.learn(texts, lambda tags: label_loss(tags, allowed), dropout)

    def learn(
        self, texts: Sequence[Words], loss_of: Callable[[TagDistribution], Tensor], dropout: float
    ) -> Tensor:
        """Add the gradients of a summed loss, and return that loss, still on its device."""
        if (lexicon := self.tagger.lexicon) and not all(map(lexicon.expects, texts)):
            warnings.warn(UNEXPECTED_TEXT, stacklevel=1)

        def run_pass() -> Tensor:
            loss = loss_of(self.tagger(texts, dropout))
            loss.backward()
            self._n_words += sum(map(len, texts))
            return loss.detach()

        encoder = self.encoder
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

    def go_on_from(self, teacher: Tagger) -> None:
        self.tagger.load_trainable_weights(teacher.trainable_weights())
        self.reset_optimizer()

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
