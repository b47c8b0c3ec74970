"""A network that learns by gradient descent (equation 5), and its optimizer."""

import math
import warnings
from collections.abc import Callable, Sequence

import numpy as np
import torch
from thinc.api import Optimizer
from torch import Tensor, nn

from ..corpus.passages import Passage
from ..corpus.tags import Words
from ..errors import NoisyNerError
from ..models import fgm
from ..models.devices import to_device
from ..models.distributions import TagDistribution
from ..models.quantized import QuantizedEncoder
from ..models.tagger import Tagger
from ..models.transformer import TransformerEncoder
from .equations import label_loss, soft_label_loss

ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")
UNEXPECTED_TEXT = (
    "The lexicon was built from other texts than the network is learning. It lacks their names, "
    "or shows an altered text its own labels. Initialize on the whole training set, and use no "
    "augmenter."
)


class Student:
    """Gathers gradients, with FGM's second pass if the encoder asks for it, and applies them."""

    def __init__(self, tagger: Tagger) -> None:
        if isinstance(tagger.encoder, QuantizedEncoder):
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

    def learn_targets(
        self, texts: Sequence[Words], targets: Tensor, selected: Tensor, dropout: float
    ) -> Tensor:
        return self.learn(
            texts, lambda tags: soft_label_loss(tags.log_marginals(), targets, selected), dropout
        )

    def imitate(self, teachers: Sequence[Tagger], texts: Sequence[Words], dropout: float) -> Tensor:
        """Learn the teachers' mean distribution, at every word."""
        opinions = [teacher.predict(texts).log_marginals().exp() for teacher in teachers]
        targets = torch.stack(opinions).mean(dim=0)
        every_word = torch.ones_like(targets[:, 0], dtype=torch.bool)
        return self.learn_targets(texts, targets, every_word, dropout)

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
        if not (isinstance(encoder, TransformerEncoder) and encoder.fgm_epsilon):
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


class AdamW:
    """PyTorch's fused AdamW, under the settings of thinc's optimizer.

    Thinc's own Adam is several times slower, clips each tensor alone, and decays biases.
    """

    def __init__(self, name: str, parts: Sequence[tuple[nn.Module, float]]) -> None:
        """Each part has its learning rate as a multiple of the optimizer's."""
        groups = [
            {
                "params": [
                    w for w in part.parameters() if w.requires_grad and (w.ndim > 1) == decays
                ],
                "scale": scale,
                "decays": decays,
            }
            for part, scale in parts
            for decays in (True, False)
        ]
        self._name = name
        self._weights = [w for part, _ in parts for w in part.parameters() if w.requires_grad]
        self._adamw = torch.optim.AdamW(groups, fused=True)
        self.state = self._adamw.state

    def step(self, optimizer: Optimizer, n_words: int, rate_scale: float = 1.0) -> None:
        """Descend the mean loss, given the gradients of its sum over `n_words`."""
        _refuse_unsupported(optimizer)
        if not n_words:
            return
        gradients = [weight.grad for weight in self._weights if weight.grad is not None]
        norm = nn.utils.get_total_norm(gradients).item() / n_words
        if not math.isfinite(norm):
            raise NoisyNerError(
                f"The loss of '{self._name}' is NaN or infinite, so training has "
                f"stopped. Lower training.optimizer.learn_rate, which is {optimizer.learn_rate}."
            )
        clipping = optimizer.grad_clip / norm if 0 < optimizer.grad_clip < norm else 1.0
        torch._foreach_mul_(gradients, clipping / n_words)
        for group in self._adamw.param_groups:
            group["lr"] = optimizer.learn_rate * rate_scale * group["scale"]
            group["betas"] = (optimizer.b1, optimizer.b2)
            group["eps"] = optimizer.eps
            group["weight_decay"] = optimizer.L2 if group["decays"] else 0.0
        self._adamw.step()
        self._adamw.zero_grad()


def _refuse_unsupported(optimizer: Optimizer) -> None:
    unsupported = {
        "use_averages = true": optimizer.averages is not None,
        "RAdam": optimizer.use_radam,
        "L2_is_weight_decay = false": optimizer.L2 and not optimizer.L2_is_weight_decay,
    }
    for setting, is_set in unsupported.items():
        if is_set:
            raise NoisyNerError(
                f"noisy_ner trains with AdamW, and cannot honour {setting}. Use Adam.v1 as "
                "training.optimizer, with use_averages = false and L2_is_weight_decay = true."
            )
