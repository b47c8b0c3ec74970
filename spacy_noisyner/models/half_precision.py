"""Weights at half the size on disk, with no change to what a pipeline predicts.

Frozen weights are rounded before training, and saving rounds nothing. So the network that is
saved is, bit for bit, the one that was trained and scored.
"""

import torch
from torch import Tensor, nn

# Anything smaller, such as a norm's scales, would save next to nothing.
FEWEST_WEIGHTS = 2**16


@torch.no_grad()
def round_frozen(model: nn.Module) -> None:
    """To the nearest values that fp16 has. They stay fp32 in memory."""
    for weight in model.parameters():
        if _is_large(weight) and not weight.requires_grad:
            rounded = weight.half()
            if torch.stack(rounded.aminmax()).isfinite().all():
                weight.copy_(rounded)


def compact_state(model: nn.Module) -> dict[str, Tensor]:
    """The model's tensors, each in fp16 if that holds it exactly. Tied ones stay tied."""
    state = model.state_dict(keep_vars=True)
    compact = {tensor: _compact(tensor.detach()) for tensor in set(state.values())}
    return {name: compact[tensor] for name, tensor in state.items()}


def _compact(tensor: Tensor) -> Tensor:
    if not _is_large(tensor):
        return tensor
    half = tensor.half()
    # In parts, because a comparison makes an fp32 copy.
    parts = zip(half.chunk(16), tensor.chunk(16), strict=True)
    return half if all(torch.equal(a.float(), b) for a, b in parts) else tensor


def _is_large(tensor: Tensor) -> bool:
    return tensor.is_floating_point() and tensor.numel() >= FEWEST_WEIGHTS
