"""The encoder that `noisyner quantize` leaves: an int8 graph, run by ONNX Runtime."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..errors import NoisyNerError
from ..extras import import_extra
from . import pretrained
from .encoder import Pooling, SavedEncoder
from .load_errors import first_line
from .wordpieces import Window, WindowSplitter, ids_and_positions

GRAPH = "model.onnx"
INPUTS = ("ids", "positions")


class QuantizedEncoder(SavedEncoder):
    # The graph's attention is masked, so its cost is quadratic in the row.
    pieces_in_row = 128
    name = "quantized"

    def __init__(self, window: int, normalize: bool, pooling: Pooling, context: int | None) -> None:
        super().__init__()
        self._window, self._normalize, self._context = window, normalize, context
        self.pooling = pooling
        self._sessions: dict[tuple[int, int], Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_sessions": {}}

    def initialize(self, lang: str) -> None:
        raise NoisyNerError(
            "A QuantizedEncoder cannot be initialized. Train with a TransformerEncoder, and then "
            "run `noisyner quantize`."
        )

    def hold(self, graph: bytes, tokenizer: Any) -> None:
        self._graph, self._tokenizer, self._sessions = graph, tokenizer, {}
        self.split = WindowSplitter(tokenizer, self._window, self._normalize, self._context)
        self.width = self._session(torch.get_num_threads()).get_outputs()[0].shape[1]

    def from_disk(self, path: Path) -> None:
        try:
            self.hold((path / GRAPH).read_bytes(), pretrained.load_tokenizer(path))
        except NoisyNerError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            cause = first_line(error)
            raise NoisyNerError(f"{path} is damaged ({cause}). Copy the pipeline again.") from error

    def to_disk(self, path: Path) -> None:
        pretrained.save_pretrained(path, self._tokenizer)
        (path / GRAPH).write_bytes(self._graph)

    def encode_row(self, row: list[Window]) -> Tensor:
        return _run(self._session(torch.get_num_threads()), row)

    def encode_rows(self, rows: Sequence[list[Window]]) -> Iterator[Tensor]:
        """A row to a thread, if there are enough: most of a row's work is too small to share."""
        n_threads = torch.get_num_threads()
        if len(rows) < n_threads:
            yield from super().encode_rows(rows)
        else:
            with ThreadPoolExecutor(n_threads) as pool:
                yield from pool.map(partial(_run, self._session(1)), rows)

    def _session(self, n_threads: int) -> Any:
        """Each process has its own: a session's threads do not survive a fork."""
        key = os.getpid(), n_threads
        if key not in self._sessions:
            runtime = import_extra("onnxruntime", "onnx")
            runtime.disable_telemetry_events()
            options = runtime.SessionOptions()
            options.intra_op_num_threads = n_threads
            # Between rows the cores are the head's.
            options.add_session_config_entry("session.force_spinning_stop", "1")
            self._sessions[key] = runtime.InferenceSession(
                self._graph,
                options,
                providers=["CPUExecutionProvider"],
                # This fused kernel is slower than its parts.
                disabled_optimizers=["SkipLayerNormFusion"],
            )
        return self._sessions[key]


def _run(session: Any, row: list[Window]) -> Tensor:
    inputs = dict(zip(INPUTS, ids_and_positions(row), strict=True))
    return torch.from_numpy(session.run(None, inputs)[0])
