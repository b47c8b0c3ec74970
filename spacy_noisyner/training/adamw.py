"""Fused AdamW under thinc's optimizer settings.

Thinc's own Adam is several times slower, clips each tensor alone, and decays biases.
"""

import math
from collections.abc import Sequence

import torch
from thinc.api import Optimizer
from torch import nn

from ..errors import NoisyNerError


class AdamW:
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
        self._weights = [weight for part, _ in parts for weight in part.parameters()]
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
