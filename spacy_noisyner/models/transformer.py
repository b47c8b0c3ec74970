"""The encoder that trains: a Hugging Face transformer, whose lower layers may be frozen."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..corpus.tags import Words
from ..errors import require_at_least, require_saved
from ..output import digest
from . import onednn, pretrained
from .devices import has_bf16
from .encoder import Pooling, SavedEncoder
from .frozen_cache import FrozenCache
from .half_precision import round_frozen
from .wordpieces import Window, WindowSplitter

LEAST = {
    "layers": 1,
    "trainable_layers": 0,
    "window": 8,
    "cache_gb": 0,
    "mixed_layers": 1,
    "context": 0,
}
# In a narrower encoder, the casts cost a CPU more than the products gain.
NARROWEST_FOR_BF16 = 256
ATTENTION_DROPOUTS = ("attention.self.dropout", "attention.dropout", "attn.dropout", "attn_dropout")


@dataclass(frozen=True)
class EncoderSettings:
    name: str
    layers: pretrained.Layers
    trainable_layers: int | None
    window: int
    attention_dropout: float
    normalize: bool
    # Encoders that differ only in their caches give the same vectors.
    cache_gb: float = field(compare=False)
    keep_features: bool = field(compare=False)
    bf16: bool
    mixed_layers: int
    pooling: Pooling
    context: int | None

    def __post_init__(self) -> None:
        for setting, least in LEAST.items():
            if (value := getattr(self, setting)) != "auto":
                require_at_least(f"encoder.{setting}", value, least)


class TransformerEncoder(SavedEncoder):
    """The frozen layers run without dropout, and `remember` keeps their output."""

    transformer: Any

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.settings = settings
        self.pooling = settings.pooling
        self.fgm_epsilon = 0.0
        self.is_in_run = False
        self._trainable_input = nn.Identity()

    def initialize(self, lang: str) -> None:
        self.name = pretrained.resolve_encoder_name(self.settings.name, lang)
        self._load(self.name, self.settings.layers)
        round_frozen(self.transformer)

    def from_disk(self, path: Path) -> None:
        # transformers would fall back on a pickle.
        require_saved(path / "model.safetensors")
        self.name = self.settings.name
        self._load(path, None)

    def to_disk(self, path: Path) -> None:
        pretrained.save_pretrained(path, self.tokenizer, self.transformer)

    @property
    def device(self) -> torch.device:
        return self.transformer.device

    @property
    def layers(self) -> nn.ModuleList:
        return self.stack.layers

    @property
    def is_frozen(self) -> bool:
        return self.settings.trainable_layers == 0

    @property
    def embedding(self) -> nn.Module:
        """The module whose output FGM perturbs: the last one below what trains, or the first."""
        if self._runs_whole:
            return self.stack.word_embeddings
        return self._trainable_input

    @property
    def uses_bf16(self) -> bool:
        """A CPU predicts in fp32, so that a pipeline gives the same entities on every one."""
        is_worth_it = self.is_in_run and self.width >= NARROWEST_FOR_BF16
        return (
            self.settings.bf16
            and self.stack.takes_bf16
            and has_bf16(self.device)
            and (is_worth_it or self.device.type != "cpu")
        )

    def shared_parts(self) -> list[object]:
        if self.is_frozen:
            return [self]
        frozen = [weight for weight in self.parameters() if not weight.requires_grad]
        return [self.tokenizer, self.split, self._cache, *frozen]

    def set_mode(self, dropout: float | None) -> None:
        if self.is_frozen:
            return
        self.eval()
        if dropout is None:
            return
        embeddings_train = self.settings.trainable_layers is None
        trained = self.transformer if embeddings_train else self.layers[self.n_frozen :]
        for name, module in trained.train().named_modules():
            if isinstance(module, nn.Dropout):
                on_attention = name.endswith(ATTENTION_DROPOUTS)
                module.p = self.settings.attention_dropout if on_attention else dropout

    def encode_row(self, row: list[Window]) -> Tensor:
        hidden = None
        if not self._runs_whole:
            recalled = self._cache.recall(row, self._compute_frozen, self.device)
            hidden = self._trainable_input(recalled)
            if self.is_frozen:
                return hidden
        with self._precision():
            return self.stack.output(row, self.settings.mixed_layers, self._n_cached, hidden)

    def remember(self, texts: Sequence[Words]) -> Iterator[float]:
        windows = self.stack.in_quickest_order(self.windows(texts if self._n_cached else ()))
        return self._cache.remember(windows, self._compute_frozen, self.pieces_in_row)

    def _load(self, source: str | Path, max_layers: pretrained.Layers) -> None:
        settings = self.settings
        self.tokenizer, self.transformer = pretrained.load_pretrained(source, max_layers)
        self.stack = pretrained.stack_of(self.transformer, source)
        self.width = self.stack.width
        window = min(settings.window, self.stack.longest_window)
        self.split = WindowSplitter(self.tokenizer, window, settings.normalize, settings.context)
        kept_as = self._identity if settings.keep_features else None
        self._cache = FrozenCache(self.width, settings.cache_gb, kept_as)
        self._freeze(settings.trainable_layers)
        onednn.speed_up(self.layers)
        self.eval()

    def _freeze(self, n_trainable: int | None) -> None:
        layers = self.layers
        self.n_frozen = 0
        if n_trainable is not None:
            self.transformer.requires_grad_(False)
            layers[max(0, len(layers) - n_trainable) :].requires_grad_(True)
            # Where layers share their weights, none is frozen unless all are.
            self.n_frozen = sum(not next(layer.parameters()).requires_grad for layer in layers)
        # The cache holds one vector a wordpiece: the whole mix, or what comes before any of it.
        lowest_mixed = min(range(len(layers), -1, -2)[: self.settings.mixed_layers])
        start = self.n_frozen if self.is_frozen else min(self.n_frozen, lowest_mixed)
        can_start = self.is_frozen or (n_trainable is not None and self.stack.can_start_at(start))
        self._runs_whole, self._n_cached = not can_start, start if can_start else 0

    def _identity(self) -> str:
        """Of all that the cached vectors depend on, apart from the wordpieces."""
        mix = self.settings.mixed_layers if self.is_frozen else 1
        settings = self._n_cached, mix, self.uses_bf16, self.device.type
        frozen = (weight for weight in self.parameters() if not weight.requires_grad)
        weights: Iterator[Any] = (weight.numpy(force=True).data for weight in frozen)
        config = self.transformer.config.to_json_string()
        return digest([repr(settings).encode(), config.encode(), *weights])

    def _compute_frozen(self, row: list[Window]) -> Tensor:
        with self._precision():
            if self.is_frozen:
                return self.stack.output(row, self.settings.mixed_layers)
            return self.stack.input_of(self._n_cached, row)

    def _precision(self) -> AbstractContextManager[Any]:
        # bf16 has the range of fp32, so the loss needs no scaling.
        return torch.autocast(self.device.type, torch.bfloat16) if self.uses_bf16 else nullcontext()
