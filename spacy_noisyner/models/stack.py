"""What an encoder needs of a transformer's layers, however they are run."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from torch import Tensor, nn

from .wordpieces import Window


class Stack(ABC):
    """Each tensor has one fp32 vector for each wordpiece of a row of windows."""

    width: int
    longest_window: int
    takes_bf16 = True

    def __init__(self, transformer: Any) -> None:
        self.transformer = transformer

    @property
    @abstractmethod
    def layers(self) -> nn.ModuleList:
        """In the order in which they run."""

    @property
    def word_embeddings(self) -> nn.Module:
        return self._model.get_input_embeddings()

    @property
    def _model(self) -> Any:
        model = self.transformer
        return model.get_encoder() if model.config.is_encoder_decoder else model

    @abstractmethod
    def input_of(self, layer: int, row: list[Window]) -> Tensor:
        """All that `output` needs of the layers below that one, within the range of fp16."""

    @abstractmethod
    def output(
        self, row: list[Window], n_mixed: int, start: int = 0, hidden: Tensor | None = None
    ) -> Tensor:
        """The sum of `n_mixed` layers' output: the last, and every second one below it.

        With `hidden`, which is `input_of(start, row)`, the layers below `start` do not run.
        """

    def can_start_at(self, layer: int) -> bool:
        return True

    def in_quickest_order(self, windows: Iterable[Window]) -> Iterable[Window]:
        return windows
