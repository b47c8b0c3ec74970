"""The fast path: for the families that we know, windows lie end to end with no padding."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from .devices import to_device
from .stack import Stack
from .wordpieces import Window, ids_and_positions

FAMILIES = ("bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta")
PACKED_ATTENTION = "noisyner_packed"


class PackedStack(Stack):
    def __init__(self, transformer: Any) -> None:
        super().__init__(transformer)
        register_packed_attention()
        transformer.config._attn_implementation = PACKED_ATTENTION
        self.width = transformer.config.hidden_size
        # RoBERTa counts positions from after its padding index, and BERT from 0.
        self._first_position = getattr(transformer.embeddings, "padding_idx", -1) + 1
        self.longest_window = transformer.config.max_position_embeddings - self._first_position

    @property
    def layers(self) -> nn.ModuleList:
        model = self.transformer
        is_distilbert = model.config.model_type == "distilbert"
        return (model.transformer if is_distilbert else model.encoder).layer

    def input_of(self, layer: int, row: list[Window]) -> Tensor:
        return _run(self.layers[:layer], self._embed_row(row), row, 1)

    def output(
        self, row: list[Window], n_mixed: int, start: int = 0, hidden: Tensor | None = None
    ) -> Tensor:
        hidden = self._embed_row(row) if hidden is None else hidden
        return _run(self.layers[start:], hidden, row, n_mixed)

    def embed(self, ids: Tensor, positions: Tensor) -> Tensor:
        positions = positions + self._first_position
        hidden = self.transformer.embeddings(input_ids=ids[None], position_ids=positions[None])[0]
        if hasattr(self.transformer, "embeddings_project"):
            return self.transformer.embeddings_project(hidden).float()
        return hidden

    def _embed_row(self, row: list[Window]) -> Tensor:
        return self.embed(*to_device(ids_and_positions(row), self.transformer.device))


def _run(layers: nn.ModuleList, hidden: Tensor, row: list[Window], n_mixed: int) -> Tensor:
    attention: dict[str, Any] = {"window_lengths": [len(window) for window in row]}
    if not hidden.is_cpu:
        positions = to_device(ids_and_positions(row)[1], hidden.device)
        attention = {"attention_mask": window_mask(positions)}
    return run_layers(layers, hidden, n_mixed, **attention).float()


def run_layers(
    layers: Iterable[nn.Module], hidden: Tensor, n_mixed: int = 1, **attention_inputs: Any
) -> Tensor:
    """The sum of `n_mixed` outputs: the last, and every second one below it."""
    # Each process needs this, and a worker may have got the encoder without loading it.
    register_packed_attention()
    outputs = [hidden.unsqueeze(0)]
    for layer in layers:
        outputs.append(layer(outputs[-1], **attention_inputs))
    return reduce(torch.add, outputs[::-2][:n_mixed]).squeeze(0)


def window_mask(positions: Tensor) -> Tensor:
    """Lets each wordpiece of a row attend to its own window alone."""
    windows = (positions == 0).cumsum(dim=0)
    return torch.where(windows[:, None] == windows, 0.0, -1e9)[None, None]


def packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    window_lengths: Sequence[int] = (),
    dropout: float,
    scaling: float,
    **kwargs: Any,
) -> tuple[Tensor, None]:
    """Attention within each of the windows that lie end to end in one row.

    An exported graph cannot loop over the windows, and a GPU is slow to, so those give a mask in
    place of their lengths.
    """
    attend = nn.functional.scaled_dot_product_attention
    if attention_mask is not None:
        output = attend(query, key, value, attention_mask, dropout_p=dropout, scale=scaling)
        return output.transpose(1, 2), None
    # Short windows are quicker in fp32 than in bf16.
    parts = (x.float().split(window_lengths, dim=2) for x in (query, key, value))
    windows = zip(*parts, strict=True)
    with torch.autocast("cpu", enabled=False):
        outputs = [attend(q, k, v, dropout_p=dropout, scale=scaling) for q, k, v in windows]
    return torch.cat([output.transpose(1, 2) for output in outputs], dim=1), None


def register_packed_attention() -> None:
    # Not done on import: transformers takes seconds to load its model code.
    transformers.AttentionInterface.register(PACKED_ATTENTION, packed_attention)
