"""Ways to make O labels unknown in the warm-up: a term list misses far more than it invents."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
import torch
from spacy.util import registry
from spacy.vocab import Vocab

from ..corpus.passages import Passage, sentence_bounds
from ..corpus.tags import OUTSIDE
from ..errors import require_share
from .label_rules import calendar_words
from .treatments import Treatment

# Where the labels have this share of a shape's words, the rest may well be true Os.
NEARLY_ALL = 0.85


@runtime_checkable
class Doubt(Protocol):
    def fit(self, corpus: Sequence[Passage], vocab: Vocab) -> None:
        """Look at the whole training set, once."""

    def __call__(self, passage: Passage, lacks_names: bool = True) -> Passage:
        """The passage with some of its labels widened.

        lacks_names: False for labels that may miss nothing.
        """


class RandomDoubt:
    """Makes a share of the O words unknown, drawn afresh each time."""

    def __init__(self, rate: float) -> None:
        self.rate = require_share("rate", rate)

    def fit(self, corpus: Sequence[Passage], vocab: Vocab) -> None:
        pass

    def __call__(self, passage: Passage, lacks_names: bool = True) -> Passage:
        drawn = (torch.rand(len(passage)) < self.rate).numpy()
        allowed = passage.allowed.copy()
        allowed[drawn & allowed[:, OUTSIDE]] = True
        return Passage(passage.words, allowed)


class ShapeDoubt:
    """Makes an O word unknown if its shape, such as Xxxx, marks out the words of entities.

    A sentence's first word is left as it is, since its capital says nothing.
    """

    def __init__(self, min_entity_rate: float) -> None:
        self.min_entity_rate = require_share("min_entity_rate", min_entity_rate)

    def fit(self, corpus: Sequence[Passage], vocab: Vocab) -> None:
        self._vocab = vocab
        self._calendar = calendar_words(vocab.lang)
        seen: Counter[str] = Counter()
        in_entity: Counter[str] = Counter()
        for passage in corpus:
            allowed = passage.allowed.tolist()
            for i in _later_words(passage):
                seen[shape := vocab[passage.words[i]].shape_] += not all(allowed[i])
                in_entity[shape] += not allowed[i][OUTSIDE]
        # In dense labels, ordinary words would pass min_entity_rate too.
        least = max(self.min_entity_rate, 1.5 * in_entity.total() / max(1, seen.total()))
        self._suspects = {s for s, n in seen.items() if in_entity[s] > least * n}
        self._incomplete = {s for s in self._suspects if in_entity[s] < NEARLY_ALL * seen[s]}

    def __call__(self, passage: Passage, lacks_names: bool = True) -> Passage:
        shapes = self._suspects if lacks_names else self._incomplete
        words, doubted = passage.words, np.zeros(len(passage), dtype=bool)
        doubted[[i for i in _later_words(passage) if self._is_suspect(words[i], shapes)]] = True
        doubted &= passage.allowed[:, OUTSIDE]
        allowed = passage.allowed.copy()
        allowed[doubted] = True
        # An entity right after a doubted word may have begun there, so its B may be an I.
        after = np.flatnonzero(doubted[:-1]) + 1
        allowed[after, 2::2] |= allowed[after, 1::2]
        return Passage(passage.words, allowed)

    def _is_suspect(self, word: str, shapes: set[str]) -> bool:
        lexeme = self._vocab[word]
        return lexeme.shape_ in shapes and not (lexeme.is_stop or word in self._calendar)


def _later_words(passage: Passage) -> list[int]:
    return [i for start, end in sentence_bounds(passage.words) for i in range(start + 1, end)]


def doubt_under(treatment: Treatment, doubt: Doubt | None) -> Callable[[Passage], Passage]:
    """A network's own doubt, as far as the treatment uses it, and then the treatment's."""
    share, besides = treatment.doubt, RandomDoubt(treatment.ignored)

    def apply(passage: Passage) -> Passage:
        if doubt and share and (share == 1 or torch.rand(()) < share):
            passage = doubt(passage, lacks_names=treatment.favours_recall)
        return besides(passage) if besides.rate else passage

    return apply


@registry.misc("spacy-noisyner.RandomDoubt.v1")
def create_random_doubt(rate: float = 0.5) -> Doubt:
    return RandomDoubt(rate)


@registry.misc("spacy-noisyner.ShapeDoubt.v1")
def create_shape_doubt(min_entity_rate: float = 0.3) -> Doubt:
    return ShapeDoubt(min_entity_rate)
