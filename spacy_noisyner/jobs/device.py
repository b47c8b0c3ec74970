"""Choosing the device to run on."""

import spacy
import torch

from ..errors import NoisyNerError


def use_gpu(gpu_id: int) -> None:
    """Put the networks loaded from now on onto this GPU. A negative id means the CPU."""
    if gpu_id < 0:
        return
    if gpu_id >= (n_gpus := torch.cuda.device_count()):
        raise NoisyNerError(
            f"There is no GPU {gpu_id}: PyTorch {torch.__version__} finds {n_gpus} CUDA devices. "
            "Use --gpu-id -1 to run on the CPU."
        )
    try:
        spacy.require_gpu(gpu_id)
    except ValueError as error:
        raise NoisyNerError(
            f"spaCy cannot use GPU {gpu_id} ({error}). Install spacy-noisyner with its cuda extra."
        ) from error
