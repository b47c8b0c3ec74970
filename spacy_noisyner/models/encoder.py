"""The transformer encoder: words in, one vector a word out."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from ..data.tags import Words
from ..errors import NoisyNerError
from . import pretrained
from .wordpieces import Window, WindowSplitter

# Enough wordpieces for efficient matrix products, and few enough for the processor's cache.
PIECES_IN_ROW = 1024
MAX_CACHE_BYTES = 2 * 1024**3
MIN_WINDOW = 8

SizedT = TypeVar("SizedT", bound=Sized)


def group_by_size(items: Iterable[SizedT], limit: int) -> Iterator[list[SizedT]]:
    """Consecutive items whose lengths add up to at most `limit`; a longer item goes alone."""
    group: list[SizedT] = []
    size = 0
    for item in items:
        if group and size + len(item) > limit:
            yield group
            group, size = [], 0
        group.append(item)
        size += len(item)
    if group:
        yield group


@dataclass(frozen=True)
class EncoderSettings:
    name: str
    layers: int | None
    trainable_layers: int | None
    window: int
    attention_dropout: float
    normalize: bool

    def __post_init__(self) -> None:
        for setting, least in (("layers", 1), ("trainable_layers", 0), ("window", MIN_WINDOW)):
            value = getattr(self, setting)
            if value is not None and value < least:
                raise NoisyNerError(f"The encoder's {setting} is {value}. Use {least} or more.")


class TransformerEncoder(nn.Module):
    """Windows lie end to end in one row, so that no work goes to padding.

    The lower layers may be frozen. They run without dropout, and `remember` keeps their output.
    """

    transformer: Any

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.settings = settings
        self.fgm_epsilon = 0.0
        self._trainable_input = nn.Identity()
        self._frozen_outputs: dict[tuple[int, ...], Tensor] = {}

    def initialize(self, lang: str) -> None:
        self.name = pretrained.resolve_encoder_name(self.settings.name, lang)
        self._load(self.name, self.settings.layers)

    def from_disk(self, path: Path) -> None:
        # transformers would fall back on a pickle.
        if not (path / "model.safetensors").is_file():
            raise NoisyNerError(f"{path} has no model.safetensors. Copy the pipeline again.")
        self.name = self.settings.name
        self._load(path, None)

    def to_disk(self, path: Path) -> None:
        pretrained.save_pretrained(self._tokenizer, self.transformer, path)

    @property
    def width(self) -> int:
        return self.transformer.config.hidden_size

    @property
    def layers(self) -> nn.ModuleList:
        return pretrained.layers_of(self.transformer)

    @property
    def embedding(self) -> nn.Module:
        """The module whose output FGM perturbs: the last one below what trains, or the first."""
        if self.settings.trainable_layers is None:
            return self.transformer.embeddings.word_embeddings
        return self._trainable_input

    def shared_parts(self) -> list[object]:
        """What never changes in training, so that copies of this encoder can share it."""
        frozen = [weight for weight in self.parameters() if not weight.requires_grad]
        return [self._tokenizer, self.split, self._frozen_outputs, *frozen]

    def set_mode(self, dropout: float | None) -> None:
        """Train with this rate of dropout, or predict if it is None."""
        self.eval()
        if dropout is None:
            return
        embeddings_train = self.settings.trainable_layers is None
        trained = self.transformer if embeddings_train else self.layers[self.n_frozen :]
        for name, module in trained.train().named_modules():
            if isinstance(module, nn.Dropout):
                on_attention = name.endswith(("attention.self.dropout", "attention.dropout"))
                module.p = self.settings.attention_dropout if on_attention else dropout

    def forward(self, texts: Sequence[Words]) -> Tensor:
        vectors = [torch.empty(0, self.width, device=self.transformer.device)]
        windows = (window for words in texts for window in self.split(words))
        for row in group_by_size(windows, PIECES_IN_ROW):
            hidden = self._trainable_input(self._recall_frozen(row))
            hidden = self._run(self.layers[self.n_frozen :], hidden, row)
            starts, offset = [], 0
            for window in row:
                starts += [offset + start for start in window.word_starts]
                offset += len(window)
            vectors.append(hidden[starts])
        return torch.cat(vectors)

    @torch.no_grad()
    def remember(self, texts: Sequence[Words]) -> Iterator[float]:
        """Keep the frozen layers' output for `texts`, in fp16. Yields the share done."""
        if not self.n_frozen:
            return
        windows = {window.ids: window for words in texts for window in self.split(words)}
        room = MAX_CACHE_BYTES // (2 * self.width)
        kept = next(group_by_size(windows.values(), room), [])
        self.eval()
        for row in group_by_size(kept, PIECES_IN_ROW):
            outputs = self._compute_frozen(row).half().split([len(window) for window in row])
            self._frozen_outputs.update(zip((window.ids for window in row), outputs, strict=True))
            yield len(self._frozen_outputs) / len(kept)

    def _load(self, source: str | Path, max_layers: int | None) -> None:
        self._tokenizer, self.transformer = pretrained.load_pretrained(source, max_layers)
        positions = self.transformer.config.max_position_embeddings
        window = min(self.settings.window, positions - pretrained.first_position(self.transformer))
        self.split = WindowSplitter(self._tokenizer, window, self.settings.normalize)
        self._frozen_outputs = {}
        self.n_frozen = 0
        if self.settings.trainable_layers is not None:
            self.n_frozen = max(0, len(self.layers) - self.settings.trainable_layers)
            self.transformer.requires_grad_(False)
            self.layers[self.n_frozen :].requires_grad_(True)

    def _recall_frozen(self, row: list[Window]) -> Tensor:
        if all(window.ids in self._frozen_outputs for window in row):
            return torch.cat([self._frozen_outputs[window.ids] for window in row]).float()
        return self._compute_frozen(row)

    def _compute_frozen(self, row: list[Window]) -> Tensor:
        first = pretrained.first_position(self.transformer)
        ids = [piece for window in row for piece in window.ids]
        positions = [first + i for window in row for i in range(len(window))]
        inputs = torch.tensor([[ids], [positions]], device=self.transformer.device)
        hidden = self.transformer.embeddings(input_ids=inputs[0], position_ids=inputs[1])[0]
        if hasattr(self.transformer, "embeddings_project"):
            hidden = self.transformer.embeddings_project(hidden)
        return self._run(self.layers[: self.n_frozen], hidden, row)

    @staticmethod
    def _run(layers: Iterable[nn.Module], hidden: Tensor, row: list[Window]) -> Tensor:
        # Each process needs this, and a worker may have got the encoder without loading it.
        pretrained.register_packed_attention()
        lengths = [len(window) for window in row]
        hidden = hidden.unsqueeze(0)
        for layer in layers:
            hidden = layer(hidden, window_lengths=lengths)
        return hidden.squeeze(0)
