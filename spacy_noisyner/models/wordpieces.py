"""From words to windows of wordpieces."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ..corpus.normalization import normalized
from ..corpus.tags import Words

# The tail of a long URL would only cost time.
MAX_PIECES_IN_WORD = 16
MAX_REMEMBERED_WORDS = 200_000


@dataclass(frozen=True)
class Window:
    """One input to the transformer, and the pieces of each word that it answers for."""

    ids: tuple[int, ...]
    word_starts: tuple[int, ...] = ()
    words_end: int = 0

    def __len__(self) -> int:
        return len(self.ids)


def ids_and_positions(row: Sequence[Window]) -> NDArray[np.int64]:
    """Two arrays over the row's wordpieces. Positions start at 0 in each window."""
    ids = [piece for window in row for piece in window.ids]
    return np.array([ids, [i for window in row for i in range(len(window))]], dtype=np.int64)


def _first_id(tokenizer: Any, *roles: str) -> tuple[int, ...]:
    """That of the first of these special tokens that the tokenizer has, if it has any."""
    ids = (getattr(tokenizer, f"{role}_token_id") for role in roles)
    return tuple(each for each in ids if each is not None)[:1]


class WindowSplitter:
    """Gives each word to exactly one window, with context from its neighbours on both sides."""

    def __init__(
        self, hf_tokenizer: Any, size: int, normalize: bool = False, context: int | None = None
    ) -> None:
        self._tokenizer = hf_tokenizer
        # BERTweet and a few others have only a tokenizer written in Python.
        if backend := getattr(hf_tokenizer, "backend_tokenizer", None):
            # A copy, so that these settings are not saved with the tokenizer.
            self._tokenizer = Tokenizer.from_str(backend.to_str())
            self._tokenizer.no_padding()
            self._tokenizer.no_truncation()
        # T5 has no marker to open with, and Llama no unknown piece.
        self._before = _first_id(hf_tokenizer, "cls", "bos")
        self._after = _first_id(hf_tokenizer, "sep", "eos")
        (self._unknown,) = _first_id(hf_tokenizer, "unk", "pad", "eos") or (0,)
        self._markers = set(hf_tokenizer.all_special_ids)
        self._normalize = normalize
        self.size = size
        self._room = size - len(self._before) - len(self._after)
        self._context = size // 8 if context is None else min(context, size // 4)
        self._core = self._room - 2 * self._context
        self._pieces: dict[str, list[int]] = {}

    def __getstate__(self) -> dict[str, Any]:
        """The remembered words are a user's text."""
        return vars(self) | {"_pieces": {}}

    def __call__(self, words: Words) -> list[Window]:
        pieces = [self._pieces.get(word) or self._tokenize(word) for word in words]
        ids = list(chain.from_iterable(pieces))
        starts = [0, *accumulate(map(len, pieces))]
        windows = []
        first = 0
        while first < len(words):
            left = max(0, starts[first] - self._context)
            if len(ids) - left <= self._room:
                last = len(words)
            else:
                last = bisect_right(starts, left + self._room - self._context) - 1
            shift = len(self._before) - left
            word_starts = tuple(start + shift for start in starts[first:last])
            windows.append(
                Window(
                    self.framed(ids[left : left + self._room]), word_starts, starts[last] + shift
                )
            )
            first = last
        return windows

    def framed(self, ids: Sequence[int]) -> tuple[int, ...]:
        """As many as fit in a window, between the markers that open and close one."""
        return (*self._before, *ids[: self._room], *self._after)

    def _tokenize(self, word: str) -> list[int]:
        if len(self._pieces) >= MAX_REMEMBERED_WORDS:
            self._pieces.clear()
        # Byte-level tokenizers know the start of a word by the space before it.
        ids = self._encode(" " + (normalized(word) if self._normalize else word))
        ids = [self._unknown if piece in self._markers else piece for piece in ids]
        self._pieces[word] = ids[: min(MAX_PIECES_IN_WORD, self._core)] or [self._unknown]
        return self._pieces[word]

    def _encode(self, text: str) -> list[int]:
        """A literal [SEP] or </s> is text."""
        if not isinstance(self._tokenizer, Tokenizer):
            return self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        # The flag is set here because pickling drops it.
        self._tokenizer.encode_special_tokens = True
        return self._tokenizer.encode(text, add_special_tokens=False).ids
