"""From a transformer to an int8 ONNX graph."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import NoisyNerError
from ..extras import import_extra
from .packed_stack import FAMILIES, PackedStack, run_layers, window_mask
from .quantized import INPUTS, QuantizedEncoder
from .transformer import TransformerEncoder
from .wordpieces import Window

OPSET = 21
MAX_INT8 = 127
MIDDLE = 128


class _Input(NamedTuple):
    """What a linear layer is given, in each dimension."""

    # None after an activation function, where most values are near 0 and must stay there.
    mean: Tensor | None
    reach: Tensor


def quantize_encoder(encoder: TransformerEncoder) -> QuantizedEncoder:
    """This uses up `encoder`, whose layers are replaced in place."""
    if not isinstance(encoder.stack, PackedStack):
        raise NoisyNerError(
            f"A {encoder.transformer.config.model_type} encoder cannot be quantized: only "
            f"{', '.join(FAMILIES)} can. For a smaller and faster model, run `noisyner distill`."
        )
    for module in ("onnx", "onnxscript", "onnxruntime"):
        import_extra(module, "onnx")
    encoder.requires_grad_(False).eval()
    _replace_layers(encoder.transformer, _sample_inputs(encoder))
    settings = encoder.settings
    quantized = QuantizedEncoder(
        encoder.split.size, settings.normalize, settings.pooling, settings.context
    )
    row = _Row(encoder.stack, settings.mixed_layers)
    quantized.hold(_export(row.eval()), encoder.tokenizer)
    return quantized


def _sample_inputs(encoder: TransformerEncoder) -> dict[nn.Module, _Input]:
    """A few hidden dimensions are huge for any text, so random wordpieces show them."""
    inputs: dict[nn.Module, _Input] = {}

    def note(layer: nn.Linear, arguments: tuple[Tensor]) -> None:
        hidden = arguments[0][0]
        mean = hidden.mean(dim=0) if layer.in_features == encoder.width else None
        inputs[layer] = _Input(mean, (hidden if mean is None else hidden - mean).abs().amax(dim=0))

    ids = np.random.default_rng(0).integers(len(encoder.tokenizer), size=(32, 32)).tolist()
    with ExitStack() as hooks:
        for layer in encoder.layers.modules():
            if isinstance(layer, nn.Linear):
                hooks.enter_context(layer.register_forward_pre_hook(note))
        encoder.encode_row([Window(encoder.split.framed(pieces)) for pieces in ids])
    return inputs


def round_rows(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Integers, and a scale for each row.

    An x86 CPU without VNNI adds each two neighbouring products in 16 bits. So the scale keeps a
    pair's sum to 128, as well as each weight: ONNX Runtime's wider kernel is slower than fp32.
    """
    pairs = nn.functional.pad(weight, (0, weight.shape[1] % 2)).unflatten(1, (-1, 2))
    largest = torch.maximum(weight.abs().amax(dim=1), pairs.sum(dim=2).abs().amax(dim=1))
    scales = largest.clamp_min(1e-12) / MAX_INT8
    return (weight / scales[:, None]).round().to(torch.int8), scales


class _Embedding(nn.Module):
    def __init__(self, exact: nn.Embedding) -> None:
        super().__init__()
        self.rows, self.scales = map(nn.Buffer, round_rows(exact.weight))

    def forward(self, ids: Tensor) -> Tensor:
        look_up = nn.functional.embedding
        return look_up(ids, self.rows).float() * look_up(ids, self.scales[:, None])


class _Linear(nn.Module):
    """Each wordpiece has its own scale.

    ONNX Runtime's quantizer has one for the whole row, which would make a text's entities depend
    on the texts beside it, and let one outlier blur them all.
    """

    mean: Tensor | None

    def __init__(self, exact: nn.Linear, given: _Input) -> None:
        super().__init__()
        # A dimension that reaches far would set every scale, so its weights take half the excess.
        excess = (given.reach / given.reach.median().clamp_min(1e-3)).clamp_min(1).sqrt()
        self.shrink = nn.Buffer(1 / excess)
        rows, scales = round_rows(exact.weight * excess)
        self.columns, self.scales = nn.Buffer(rows.T.contiguous()), nn.Buffer(scales)
        self.column_sums = nn.Buffer(rows.sum(dim=1) * scales)
        # Taken off the input and made good in the bias, the mean uses up none of the 8 bits.
        self.register_buffer("mean", given.mean)
        self.bias = nn.Buffer(exact.bias.detach() if given.mean is None else exact(given.mean))

    def forward(self, hidden: Tensor) -> Tensor:
        if self.mean is None:
            return self._multiply_lopsided(hidden * self.shrink) + self.bias
        return self._multiply_centred((hidden - self.mean) * self.shrink) + self.bias

    def _multiply_centred(self, hidden: Tensor) -> Tensor:
        steps = hidden.abs().amax(dim=-1, keepdim=True).clamp_min(1e-12) / MAX_INT8
        return self._multiply(hidden, steps, torch.full_like(steps, MIDDLE)) * steps

    def _multiply_lopsided(self, hidden: Tensor) -> Tensor:
        """An activation's output is hardly ever negative, so a centred range would waste a bit."""
        least = hidden.amin(dim=-1, keepdim=True).clamp_max(0)
        steps = (hidden.amax(dim=-1, keepdim=True).clamp_min(1e-12) - least) / (2 * MAX_INT8)
        zeros = (-least / steps).round()
        return (self._multiply(hidden, steps, zeros) + (MIDDLE - zeros) * self.column_sums) * steps

    def _multiply(self, hidden: Tensor, steps: Tensor, zeros: Tensor) -> Tensor:
        """The weights times `round(hidden / steps) + zeros - MIDDLE`."""
        integers = torch.onnx.ops.symbolic(
            "QuantizeLinear",
            (hidden, steps.flatten(), zeros.flatten().to(torch.uint8)),
            {"axis": 1},
            dtype=torch.uint8,
            shape=hidden.shape,
        )
        one, middle = torch.tensor(1.0), torch.tensor(MIDDLE, dtype=torch.uint8)
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (integers, self.columns, one, self.scales, middle),
            dtype=torch.float32,
            shape=(*hidden.shape[:-1], len(self.scales)),
            version=1,
        )


def _replace_layers(parent: nn.Module, inputs: dict[nn.Module, _Input]) -> None:
    for name, child in parent.named_children():
        if isinstance(child, nn.Linear) and child in inputs:
            setattr(parent, name, _Linear(child, inputs[child]))
        elif isinstance(child, nn.Embedding) and name == "word_embeddings":
            setattr(parent, name, _Embedding(child))
        else:
            _replace_layers(child, inputs)


class _Row(nn.Module):
    def __init__(self, stack: PackedStack, n_mixed: int) -> None:
        super().__init__()
        self.transformer = stack.transformer
        self.stack, self.n_mixed = stack, n_mixed

    def forward(self, ids: Tensor, positions: Tensor) -> Tensor:
        hidden, mask = self.stack.embed(ids, positions), window_mask(positions)
        return run_layers(self.stack.layers, hidden, self.n_mixed, attention_mask=mask)


def _export(row: _Row) -> bytes:
    sample = torch.zeros(6, dtype=torch.int64), torch.arange(6) % 3
    with _quiet_exporter():
        program: Any = torch.onnx.export(
            row,
            sample,
            input_names=INPUTS,
            dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(INPUTS),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    # The exporter notes the stack trace of each node, with the paths of this machine.
    import_extra("onnx_ir.passes.common", "onnx").ClearMetadataAndDocStringPass()(program.model)
    return program.model_proto.SerializeToString()


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
