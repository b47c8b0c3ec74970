"""Dropout with cheaper random numbers. On a CPU, torch's own spends a twentieth of a step."""

import math

import torch
from torch import Tensor, nn

LEVELS = 2**16


class QuickDropout(nn.Dropout):
    """Cuts each 64 random bits into four draws, where torch makes one."""

    def forward(self, input: Tensor) -> Tensor:
        n_dropped = round(self.p * LEVELS)
        if not (self.training and input.is_cpu and 0 < n_dropped < LEVELS):
            return super().forward(input)
        bits = torch.empty(math.ceil(input.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        is_kept = draws >= n_dropped - LEVELS // 2
        return input * is_kept.to(input.dtype).mul_(LEVELS / (LEVELS - n_dropped))


def use_quick_dropout(network: nn.Module) -> None:
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.Dropout):
            network.set_submodule(name, QuickDropout(module.p).train(module.training))
