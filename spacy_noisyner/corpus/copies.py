"""Finds the records and sentences of one corpus in another, whatever their tokens and labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby

import numpy as np
from numpy.typing import NDArray

from .normalization import text_key
from .passages import Passage

# Fewer words, such as a heading or what an abbreviation cuts off, are in other sentences by chance.
FEWEST_WORDS = 5


class Copies:
    def __init__(self, originals: Iterable[Passage]) -> None:
        self._keys: set[str] = set()
        # Of the keys that count inside a record too, by their first characters.
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for passage in originals:
            for part in (passage, *(passage.part(*place) for place in passage.sentences())):
                # One with unknown words cannot stand in for its copy.
                if not part.allowed.all(axis=1).any():
                    self._keys.add(key := "".join(map(text_key, part.words)))
                    if len(part) >= FEWEST_WORDS:
                        self._lengths[key[:FEWEST_WORDS]].add(len(key))

    def words_in(self, passage: Passage) -> NDArray[np.bool_]:
        """True for the words of a copy, and of any entity that reaches into one."""
        copied = np.zeros(len(passage), dtype=bool)
        if not self._keys:
            return copied
        words = list(map(text_key, passage.words))
        text = "".join(words)
        if text in self._keys:
            return ~copied
        word_at = {offset: i for i, offset in enumerate(accumulate(map(len, words), initial=0))}
        for start, first in word_at.items():
            for length in self._lengths.get(text[start : start + FEWEST_WORDS], ()):
                if start + length in word_at and text[start : start + length] in self._keys:
                    copied[first : word_at[start + length]] = True
        units = np.cumsum(np.logical_not(passage.continues))
        return np.isin(units, units[copied])

    def cut_from(self, passage: Passage) -> Iterator[Passage]:
        """The stretches between the copies."""
        start = 0
        for is_copy, words in groupby(self.words_in(passage).tolist()):
            end = start + len(list(words))
            if not is_copy:
                yield passage.part(start, end)
            start = end
