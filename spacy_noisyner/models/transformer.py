"""The encoder that trains: a Hugging Face transformer, whose lower layers may be frozen."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..corpus.tags import Words
from ..errors import require_at_least, require_saved
from ..output import digest
from . import onednn, pretrained
from .devices import has_bf16, to_device
from .encoder import Pooling, SavedEncoder
from .frozen_cache import FrozenCache
from .wordpieces import Window, WindowSplitter, ids_and_positions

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


@dataclass(frozen=True)
class EncoderSettings:
    name: str
    layers: int | None
    trainable_layers: int | None
    window: int
    attention_dropout: float
    normalize: bool
    cache_gb: float
    bf16: bool
    mixed_layers: int
    pooling: Pooling
    context: int | None
    keep_features: bool

    def __post_init__(self) -> None:
        for setting, least in LEAST.items():
            require_at_least(f"encoder.{setting}", getattr(self, setting), least)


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
        return pretrained.layers_of(self.transformer)

    @property
    def is_frozen(self) -> bool:
        return self.settings.trainable_layers == 0

    @property
    def embedding(self) -> nn.Module:
        """The module whose output FGM perturbs: the last one below what trains, or the first."""
        if self.settings.trainable_layers is None:
            return self.transformer.embeddings.word_embeddings
        return self._trainable_input

    @property
    def uses_bf16(self) -> bool:
        """A CPU predicts in fp32, so that a pipeline gives the same entities on every one."""
        is_worth_it = self.is_in_run and self.width >= NARROWEST_FOR_BF16
        return (
            self.settings.bf16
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
                on_attention = name.endswith(("attention.self.dropout", "attention.dropout"))
                module.p = self.settings.attention_dropout if on_attention else dropout

    def encode_row(self, row: list[Window]) -> Tensor:
        hidden = self._trainable_input(self._cache.recall(row, self._compute_frozen, self.device))
        if self.is_frozen:
            return hidden
        return self._run(self.layers[self._n_cached :], hidden, row, self.settings.mixed_layers)

    def remember(self, texts: Sequence[Words]) -> Iterator[float]:
        windows = self.windows(texts if self._n_cached else ())
        return self._cache.remember(windows, self._compute_frozen, self.pieces_in_row)

    def _load(self, source: str | Path, max_layers: int | None) -> None:
        self.tokenizer, self.transformer = pretrained.load_pretrained(source, max_layers)
        onednn.speed_up(self.layers)
        positions = self.transformer.config.max_position_embeddings
        window = min(self.settings.window, positions - pretrained.first_position(self.transformer))
        settings = self.settings
        self.split = WindowSplitter(self.tokenizer, window, settings.normalize, settings.context)
        self.width = self.transformer.config.hidden_size
        kept_as = self._identity if settings.keep_features else None
        self._cache = FrozenCache(self.width, settings.cache_gb, kept_as)
        self.n_frozen = 0
        if settings.trainable_layers is not None:
            self.n_frozen = max(0, len(self.layers) - settings.trainable_layers)
            self.transformer.requires_grad_(False)
            self.layers[self.n_frozen :].requires_grad_(True)
        # The cache holds one vector a wordpiece: the whole mix, or what comes before any of it.
        lowest_mixed = min(range(len(self.layers), -1, -2)[: settings.mixed_layers])
        self._n_cached = self.n_frozen if self.is_frozen else min(self.n_frozen, lowest_mixed)
        self.eval()

    def _identity(self) -> str:
        """Of all that the cached vectors depend on, apart from the wordpieces."""
        mix = self.settings.mixed_layers if self.is_frozen else 1
        settings = self._n_cached, mix, self.uses_bf16, self.device.type
        weights = (w.numpy(force=True).data for w in self.parameters() if not w.requires_grad)
        config = self.transformer.config.to_json_string()
        return digest([repr(settings).encode(), config.encode(), *weights])

    def _compute_frozen(self, row: list[Window]) -> Tensor:
        ids, positions = to_device(ids_and_positions(row), self.device)
        hidden = pretrained.embed(self.transformer, ids, positions)
        n_mixed = self.settings.mixed_layers if self.is_frozen else 1
        return self._run(self.layers[: self._n_cached], hidden, row, n_mixed)

    def _run(
        self, layers: nn.ModuleList, hidden: Tensor, row: list[Window], n_mixed: int
    ) -> Tensor:
        attention: dict[str, Any] = {"window_lengths": [len(window) for window in row]}
        if not hidden.is_cpu:
            positions = to_device(ids_and_positions(row)[1], self.device)
            attention = {"attention_mask": pretrained.window_mask(positions)}
        # bf16 has the range of fp32, so the loss needs no scaling.
        with torch.autocast(self.device.type, torch.bfloat16) if self.uses_bf16 else nullcontext():
            return pretrained.run_layers(layers, hidden, n_mixed, **attention).float()
