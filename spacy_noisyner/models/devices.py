"""What differs on a GPU."""

from contextlib import AbstractContextManager, nullcontext

import torch
from numpy.typing import ArrayLike
from torch import Tensor


def to_device(values: ArrayLike | Tensor, device: torch.device) -> Tensor:
    """A blocking copy would wait for all the work that the GPU has queued."""
    return torch.as_tensor(values, device="cpu").to(device, non_blocking=True)


def mixed_precision(device: torch.device) -> AbstractContextManager:
    """bf16 has the range of fp32, so the loss needs no scaling."""
    return torch.autocast(device.type, torch.bfloat16) if has_bf16(device) else nullcontext()


def has_bf16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
