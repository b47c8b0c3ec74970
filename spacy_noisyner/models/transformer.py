"""The encoder that trains: a Hugging Face transformer, whose lower layers may be frozen."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..corpus.grouping import group_by_size
from ..corpus.tags import Words
from ..errors import require_at_least, require_saved
from . import onednn, pretrained
from .devices import has_bf16, to_device
from .encoder import Encoder
from .frozen_cache import FrozenCache
from .wordpieces import Window, WindowSplitter, ids_and_positions

LEAST = {"layers": 1, "trainable_layers": 0, "window": 8, "cache_gb": 0}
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

    def __post_init__(self) -> None:
        for setting, least in LEAST.items():
            require_at_least(f"encoder.{setting}", getattr(self, setting), least)


class TransformerEncoder(Encoder):
    """The frozen layers run without dropout, and `remember` keeps their output."""

    transformer: Any

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.settings = settings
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
        frozen = [weight for weight in self.parameters() if not weight.requires_grad]
        return [self.tokenizer, self.split, self._cache, *frozen]

    def set_mode(self, dropout: float | None) -> None:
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
        hidden = self._trainable_input(self._recall_frozen(row))
        return self._run(self.layers[self.n_frozen :], hidden, row)

    @torch.no_grad()
    def remember(self, texts: Sequence[Words]) -> Iterator[float]:
        """Keep the frozen layers' output for `texts`, up to the limit. Yields the share done."""
        if not self.n_frozen:
            return
        room = (self.settings.cache_gb * 1e9 - self._cache.n_bytes) / self._cache.bytes_for_piece
        kept: dict[tuple[int, ...], Window] = {}
        for window in (window for words in texts for window in self.split(words)):
            if window.ids not in kept and window not in self._cache:
                if (room := room - len(window)) < 0:
                    break
                kept[window.ids] = window
        self.eval()
        n_done = 0
        for row in group_by_size(kept.values(), self.pieces_in_row):
            self._cache.add(row, self._compute_frozen(row))
            n_done += len(row)
            yield n_done / len(kept)

    def _load(self, source: str | Path, max_layers: int | None) -> None:
        self.tokenizer, self.transformer = pretrained.load_pretrained(source, max_layers)
        onednn.speed_up(self.layers)
        positions = self.transformer.config.max_position_embeddings
        window = min(self.settings.window, positions - pretrained.first_position(self.transformer))
        self.split = WindowSplitter(self.tokenizer, window, self.settings.normalize)
        self.width = self.transformer.config.hidden_size
        self._cache = FrozenCache(self.width)
        self.n_frozen = 0
        if self.settings.trainable_layers is not None:
            self.n_frozen = max(0, len(self.layers) - self.settings.trainable_layers)
            self.transformer.requires_grad_(False)
            self.layers[self.n_frozen :].requires_grad_(True)

    def _recall_frozen(self, row: list[Window]) -> Tensor:
        new = [window for window in row if window not in self._cache]
        if len(new) == len(row):
            return self._compute_frozen(row)
        computed = iter(self._compute_frozen(new).split([len(w) for w in new]) if new else ())
        return torch.cat(
            [
                to_device(self._cache[w], self.device).float()
                if w in self._cache
                else next(computed)
                for w in row
            ]
        )

    def _compute_frozen(self, row: list[Window]) -> Tensor:
        ids, positions = to_device(ids_and_positions(row), self.device)
        hidden = pretrained.embed(self.transformer, ids, positions)
        return self._run(self.layers[: self.n_frozen], hidden, row)

    def _run(self, layers: nn.ModuleList, hidden: Tensor, row: list[Window]) -> Tensor:
        attention: dict[str, Any] = {"window_lengths": [len(window) for window in row]}
        if not hidden.is_cpu:
            positions = to_device(ids_and_positions(row)[1], self.device)
            attention = {"attention_mask": pretrained.window_mask(positions)}
        # bf16 has the range of fp32, so the loss needs no scaling.
        with torch.autocast(self.device.type, torch.bfloat16) if self.uses_bf16 else nullcontext():
            return pretrained.run_layers(layers, hidden, **attention).float()
