"""The fast gradient method, as in equations 2 and 3 of Li et al., CCKS 2020."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


@contextmanager
def watching(source: nn.Module) -> Iterator[list[Tensor]]:
    """Equation 3. After a backward pass, each tensor's `grad` is g for one output of `source`."""
    probes: list[Tensor] = []

    def add_probe(output: Tensor) -> Tensor:
        probes.append(torch.zeros_like(output, requires_grad=True))
        return output + probes[-1]

    with _changing_output(source, add_probe):
        yield probes


def perturbations(gradients: list[Tensor], epsilon: float) -> list[Tensor]:
    """Equation 2: r = epsilon * g / ||g||, with one norm over all the gradients."""
    norm = nn.utils.get_total_norm(gradients).clamp_min(torch.finfo(torch.float32).tiny)
    return [gradient / norm * epsilon for gradient in gradients]


@contextmanager
def perturbing(source: nn.Module, shifts: list[Tensor]) -> Iterator[None]:
    """Add `shifts`, in turn, to the outputs of `source`. No weight is touched."""
    remaining = iter(shifts)
    with _changing_output(source, lambda output: output + next(remaining)):
        yield


@contextmanager
def _changing_output(module: nn.Module, change: Callable[[Tensor], Tensor]) -> Iterator[None]:
    with module.register_forward_hook(lambda _module, _inputs, output: change(output)):
        yield
