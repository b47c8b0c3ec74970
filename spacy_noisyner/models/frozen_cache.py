"""The frozen layers' output for each window, in fp16, in a temporary file."""

import os
import tempfile
import weakref
from collections.abc import Sequence
from functools import cached_property
from typing import IO, Any

import numpy as np
import torch
from torch import Tensor

from ..errors import NoisyNerError
from .wordpieces import Window


class FrozenCache:
    """A window is mapped only while it is read, so memory does not grow with the file."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._offsets: dict[tuple[int, ...], int] = {}
        self.bytes_for_piece = 2 * width
        self.n_bytes = 0

    def __contains__(self, window: Window) -> bool:
        return window.ids in self._offsets

    def __getitem__(self, window: Window) -> Tensor:
        shape = len(window), self._width
        mapped = np.memmap(self._file, np.float16, "r", self._offsets[window.ids], shape)
        return torch.from_numpy(np.array(mapped))

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process cannot open the file, so its copy starts empty."""
        return FrozenCache, (self._width,)

    def add(self, row: Sequence[Window], hidden: Tensor) -> None:
        try:
            self._file.seek(0, os.SEEK_END)
            self._file.write(hidden.half().numpy(force=True).tobytes())
            self._file.flush()
        except OSError as error:
            raise NoisyNerError(
                f"{tempfile.gettempdir()} has no room for the frozen layers' output. Set TMPDIR "
                "to another folder, or lower the encoder's cache_gb."
            ) from error
        for window in row:
            self._offsets[window.ids] = self.n_bytes
            self.n_bytes += len(window) * self.bytes_for_piece

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(prefix="noisyner-")  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
