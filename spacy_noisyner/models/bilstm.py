"""A bidirectional LSTM over texts that lie end to end."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

MAX_CELLS_FOR_A_WORD = 2


class BiLSTM(nn.Module):
    """Each direction is its own LSTM, so that padding comes after a text for both.

    A `PackedSequence` would need no padding, but has no fused kernel on a CPU and is slower.
    """

    def __init__(self, width: int, hidden_width: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(width, hidden_width)
        self.backwards = nn.LSTM(width, hidden_width)

    def forward(self, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
        texts = vectors.split(list(lengths))
        outputs = [vectors.new_zeros(0, 2 * self.forwards.hidden_size)] * max(1, len(texts))
        for group in _similar_lengths(lengths):
            ahead = _read(self.forwards, [texts[i] for i in group])
            behind = _read(self.backwards, [texts[i].flip(0) for i in group])
            for i, left, right in zip(group, ahead, behind, strict=True):
                outputs[i] = torch.cat([left, right.flip(0)], dim=1)
        return torch.cat(outputs)


def _read(lstm: nn.LSTM, texts: list[Tensor]) -> list[Tensor]:
    columns = lstm(pad_sequence(texts))[0].unbind(dim=1)
    return [column[: len(text)] for column, text in zip(columns, texts, strict=True)]


def _similar_lengths(lengths: Sequence[int]) -> Iterator[list[int]]:
    """The indices of the texts that have words, in groups that need little padding."""
    group: list[int] = []
    n_words = 0
    for i in sorted((i for i, n in enumerate(lengths) if n), key=lambda i: -lengths[i]):
        n_words += lengths[i]
        if group and (len(group) + 1) * lengths[group[0]] > MAX_CELLS_FOR_A_WORD * n_words:
            yield group
            group, n_words = [], lengths[i]
        group.append(i)
    if group:
        yield group
