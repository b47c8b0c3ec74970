"""A network that learns by gradient descent (equation 5)."""

from collections.abc import Sequence

import numpy as np
import torch
from thinc.api import Optimizer
from torch import Tensor

from ..data.passages import Passage
from ..errors import NoisyNerError
from ..models.tagger import Tagger
from .equations import label_loss

ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")


class Student:
    """Gathers gradients, and applies them with fused AdamW under thinc's optimizer settings.

    Thinc's own Adam is several times slower, clips each tensor alone, and decays biases.
    """

    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger
        self._n_words = 0
        groups = [
            {
                "params": [
                    w for w in part.parameters() if w.requires_grad and (w.ndim > 1) == decays
                ],
                "scale": scale,
                "decays": decays,
            }
            for part, scale in ((tagger.encoder, 1.0), (tagger.head, tagger.head.learn_rate_scale))
            for decays in (True, False)
        ]
        self._adamw = torch.optim.AdamW(groups, fused=True)

    def allowed_tags(self, passages: Sequence[Passage]) -> Tensor:
        allowed = np.concatenate([passage.allowed for passage in passages])
        return torch.from_numpy(allowed).to(self.tagger.encoder.transformer.device)

    def learn_labels(self, passages: Sequence[Passage], dropout: float) -> float:
        log_probs = self.tagger([passage.words for passage in passages], dropout)
        return self.learn(label_loss(log_probs, self.allowed_tags(passages)), len(log_probs))

    def learn(self, summed_loss: Tensor, n_words: int) -> float:
        summed_loss.backward()
        self._n_words += n_words
        return summed_loss.item()

    def step(self, optimizer: Optimizer, rate_scale: float = 1.0) -> None:
        """Descend the mean loss of the words learned since the last step."""
        _refuse_unsupported(optimizer)
        if not self._n_words:
            return
        weights = self.tagger.trainable_weights().values()
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        norm = torch.nn.utils.get_total_norm(gradients).item() / self._n_words
        if not np.isfinite(norm):
            raise NoisyNerError(
                f"The loss of '{self.tagger.encoder.name}' is NaN or infinite, so training has "
                f"stopped. Lower training.optimizer.learn_rate, which is {optimizer.learn_rate}."
            )
        clipping = optimizer.grad_clip / norm if 0 < optimizer.grad_clip < norm else 1.0
        torch._foreach_mul_(gradients, clipping / self._n_words)
        for group in self._adamw.param_groups:
            group["lr"] = optimizer.learn_rate * rate_scale * group["scale"]
            group["betas"] = (optimizer.b1, optimizer.b2)
            group["eps"] = optimizer.eps
            group["weight_decay"] = optimizer.L2 if group["decays"] else 0.0
        self._adamw.step()
        self._adamw.zero_grad()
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
