"""What differs between processors."""

import torch
from numpy.typing import ArrayLike
from torch import Tensor


def to_device(values: ArrayLike | Tensor, device: torch.device) -> Tensor:
    """A blocking copy would wait for all the work that the GPU has queued.

    Only CUDA has read the source by the time that a copy returns. On MPS it could be freed first.
    """
    return torch.as_tensor(values, device="cpu").to(device, non_blocking=device.type == "cuda")


def has_bf16(device: torch.device) -> bool:
    """In hardware: where torch emulates it, it is slower than fp32."""
    if device.type == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
