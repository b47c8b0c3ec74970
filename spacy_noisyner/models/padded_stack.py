"""The general path: the model's own `forward`, on batches of windows of about one length.

It knows no family. It stands between the model and its layers, to read their input and to pass
over those that are cached. A trial on a few wordpieces shows what each model can bear of that.
"""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from .devices import to_device
from .stack import Stack
from .wordpieces import Window

PIECES_IN_BATCH = 1024
# What one more batch costs, in wordpieces: a CPU reads all the weights again, and a GPU waits.
MAX_PADDING_ON_CPU = 64
MAX_PADDING_ON_GPU = 1024
# Between the layers of a pre-norm model, values can pass fp16's 65,504.
HEADROOM = 64
# Of odd lengths, so that a model which pads to a multiple shows it.
TRIAL = [Window(tuple(range(5, 18))), Window(tuple(range(18, 25)))]

# While a model's layers are diverted, no other thread may run it.
_diversion = threading.RLock()


class _Reached(Exception):
    """Leaves the model's `forward` at a layer."""


class PaddedStack(Stack):
    @torch.no_grad()
    def __init__(self, transformer: Any) -> None:
        super().__init__(transformer)
        config = transformer.config.get_text_config()
        # Some count positions from 2, and some have no limit.
        positions = getattr(config, "max_position_embeddings", None) or 0
        self.longest_window = positions - 2 if positions > 0 else sys.maxsize
        self._pad_id = getattr(config, "pad_token_id", None) or 0
        self._layers: list[nn.Module] = []
        self._n_outputs = 0
        with _diverted(_largest_list(self._model), self._note_layer):
            self.width = self._forward(TRIAL[:1]).shape[-1]
        # Some models pool, pad or transpose the wordpieces between their layers.
        shapes = {state.shape for state in self._states(TRIAL[:1])}
        self._is_plain = len(shapes) == 1
        # FNet has no mask, and ConvBERT's convolutions reach past it.
        self._can_pad = False
        alone = self.output(TRIAL, 1)
        self._can_pad = True
        self._can_pad = _are_close(self.output(TRIAL, 1), alone)
        try:
            with torch.autocast(transformer.device.type, torch.bfloat16):
                self._states(TRIAL, stop=1)
        except RuntimeError:  # The first DeBERTa masks with a number that bf16 lacks.
            self.takes_bf16 = False

    @property
    def layers(self) -> nn.ModuleList:
        """ALBERT's are one module, many times over."""
        return nn.ModuleList(self._layers)

    def input_of(self, layer: int, row: list[Window]) -> Tensor:
        def run(batch: list[int]) -> Tensor:
            return self._states([row[i] for i in batch], stop=layer)[-1] / HEADROOM

        return self._in_batches(row, run)

    def output(
        self, row: list[Window], n_mixed: int, start: int = 0, hidden: Tensor | None = None
    ) -> Tensor:
        known = () if hidden is None else (hidden * HEADROOM).split(list(map(len, row)))

        def run(batch: list[int]) -> Tensor:
            given = pad_sequence([known[i] for i in batch], batch_first=True) if known else None
            states = self._states([row[i] for i in batch], start, given)
            mixed = states[::-2][: n_mixed if self._is_plain else 1]
            # In a pre-norm model, one layer's values can be hundreds of times another's.
            return nn.functional.layer_norm(torch.stack(mixed).float(), [self.width]).sum(dim=0)

        return self._in_batches(row, run)

    @torch.no_grad()
    def can_start_at(self, layer: int) -> bool:
        """Not if a layer hands on more than its vectors, as T5's first does its position bias."""
        if not self._is_plain:
            return False
        # A model may fail in any way on what a layer that is passed over returns.
        with suppress(Exception):
            resumed = self.output(TRIAL, 1, layer, self.input_of(layer, TRIAL))
            return _are_close(resumed, self.output(TRIAL, 1))
        return False

    def in_quickest_order(self, windows: Iterable[Window]) -> Iterable[Window]:
        return sorted(windows, key=len)

    def _note_layer(self, layer: nn.Module, hidden: Tensor, run: Callable[[Tensor], Any]) -> Any:
        output = run(hidden)
        self._layers.append(layer)
        self._n_outputs = 0 if isinstance(output, Tensor) else len(output)
        return output

    def _in_batches(self, row: list[Window], run: Callable[[list[int]], Tensor]) -> Tensor:
        """`run` takes places in the row, and gives those windows' padded vectors."""
        is_cpu = self.transformer.device.type == "cpu"
        max_padding = (MAX_PADDING_ON_CPU if is_cpu else MAX_PADDING_ON_GPU) * self._can_pad
        vectors: dict[int, Tensor] = {}
        for batch in batches_by_length(list(map(len, row)), max_padding):
            vectors.update(zip(batch, run(batch).unbind(), strict=True))
        return torch.cat([vectors[i][: len(window)] for i, window in enumerate(row)]).float()

    def _states(
        self,
        batch: list[Window],
        start: int = 0,
        given: Tensor | None = None,
        stop: int | None = None,
    ) -> list[Tensor]:
        """The input of each layer, and then the model's output, unless it ends at layer `stop`."""
        states: list[Tensor] = []

        def relay(_layer: nn.Module, hidden: Tensor, run: Callable[[Tensor], Any]) -> Any:
            number = len(states)
            states.append(given if number == start and given is not None else hidden)
            if number == stop:
                raise _Reached
            if number >= start:
                return run(states[-1])
            return (hidden, *[None] * (self._n_outputs - 1)) if self._n_outputs else hidden

        with suppress(_Reached), _diverted(self._layers, relay):
            states.append(self._forward(batch))
        return states

    def _forward(self, batch: list[Window]) -> Tensor:
        longest = max(map(len, batch))
        ids = [[*window.ids, *[self._pad_id] * (longest - len(window))] for window in batch]
        mask = [[int(i < len(window)) for i in range(longest)] for window in batch]
        inputs = to_device([ids, mask], self.transformer.device)
        return self._model(input_ids=inputs[0], attention_mask=inputs[1])[0]


def batches_by_length(lengths: list[int], max_padding: int) -> Iterator[list[int]]:
    """Places in `lengths`, from the longest down."""
    batch: list[int] = []
    padding = 0
    for i in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        longest = lengths[batch[0] if batch else i]
        padding += longest - lengths[i]
        if batch and (padding > max_padding or (len(batch) + 1) * longest > PIECES_IN_BATCH):
            yield batch
            batch, padding = [], 0
        batch.append(i)
    if batch:
        yield batch


def _largest_list(model: nn.Module) -> nn.ModuleList:
    lists = (m for m in model.modules() if isinstance(m, nn.ModuleList) and len(m))
    of_layers = (each for each in lists if not isinstance(each[0], nn.ModuleList))
    return max(of_layers, key=lambda layers: sum(w.numel() for w in layers.parameters()))


@contextmanager
def _diverted(layers: Iterable[nn.Module], relay: Callable[..., Any]) -> Iterator[None]:
    """`relay` is called in each layer's place, with it, its input, and a function that runs it.

    A hook cannot pass over a layer, and those that `output_hidden_states` leaves do not pickle.
    """

    def forward(layer: nn.Module, *args: Any, **kwargs: Any) -> Any:
        hidden = args[0] if args else kwargs.pop(next(iter(kwargs)))
        return relay(layer, hidden, lambda x: type(layer).forward(layer, x, *args[1:], **kwargs))

    with _diversion:
        distinct = set(layers)
        try:
            for layer in distinct:
                vars(layer)["forward"] = partial(forward, layer)
            yield
        finally:
            for layer in distinct:
                vars(layer).pop("forward", None)


def _are_close(first: Tensor, second: Tensor) -> bool:
    return torch.allclose(first, second, atol=1e-3)
