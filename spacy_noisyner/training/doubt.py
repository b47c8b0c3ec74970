"""Ways to make O labels unknown in the warm-up: a term list misses far more than it invents."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
import torch
from spacy.util import registry
from spacy.vocab import Vocab

from ..corpus.passages import Passage
from ..corpus.tags import OUTSIDE
from ..errors import require_share
from .label_rules import calendar_words
from .treatments import Treatment


@runtime_checkable
class Doubt(Protocol):
    def fit(self, corpus: Sequence[Passage], vocab: Vocab) -> None:
        """Look at the whole training set, once."""

    def __call__(self, passage: Passage) -> Passage:
        """The passage with some of its labels widened."""


class RandomDoubt:
    """Makes a share of the O words unknown, drawn afresh each time."""

    def __init__(self, rate: float) -> None:
        self.rate = require_share("rate", rate)

    def fit(self, corpus: Sequence[Passage], vocab: Vocab) -> None:
        pass

    def __call__(self, passage: Passage) -> Passage:
        drawn = (torch.rand(len(passage)) < self.rate).numpy()
        allowed = passage.allowed.copy()
        allowed[drawn & allowed[:, OUTSIDE]] = True
        return Passage(passage.words, allowed)


class ShapeDoubt:
    """Makes an O word unknown if words of its shape, such as Xxxx, are often in entities."""

    def __init__(self, min_entity_rate: float) -> None:
        self.min_entity_rate = require_share("min_entity_rate", min_entity_rate)

    def fit(self, corpus: Sequence[Passage], vocab: Vocab) -> None:
        self._vocab = vocab
        self._calendar = calendar_words(vocab.lang)
        seen: Counter[tuple[str, bool]] = Counter()
        in_entity: Counter[tuple[str, bool]] = Counter()
        for passage in corpus:
            for shape, allowed in zip(self._shapes(passage), passage.allowed, strict=True):
                seen[shape] += not allowed.all()
                in_entity[shape] += not allowed[OUTSIDE]
        self._suspects = {s for s in seen if in_entity[s] > self.min_entity_rate * seen[s]}

    def __call__(self, passage: Passage) -> Passage:
        suspect = [
            shape in self._suspects and not (self._vocab[word].is_stop or word in self._calendar)
            for word, shape in zip(passage.words, self._shapes(passage), strict=True)
        ]
        doubted = np.array(suspect) & passage.allowed[:, OUTSIDE]
        allowed = passage.allowed.copy()
        allowed[doubted] = True
        # An entity right after a doubted word may have begun there, so its B may be an I.
        after = np.flatnonzero(doubted[:-1]) + 1
        allowed[after, 2::2] |= allowed[after, 1::2]
        return Passage(passage.words, allowed)

    def _shapes(self, passage: Passage) -> Iterator[tuple[str, bool]]:
        # A capital says less at the start of a sentence, so first words count apart.
        return ((self._vocab[word].shape_, i == 0) for i, word in enumerate(passage.words))


def doubt_under(treatment: Treatment, doubt: Doubt | None) -> Callable[[Passage], Passage]:
    """A network's own doubt, as far as the treatment uses it, and then the treatment's."""
    share, besides = treatment.doubt, RandomDoubt(treatment.ignored)

    def apply(passage: Passage) -> Passage:
        if doubt and share and (share == 1 or torch.rand(()) < share):
            passage = doubt(passage)
        return besides(passage) if besides.rate else passage

    return apply


@registry.misc("spacy-noisyner.RandomDoubt.v1")
def create_random_doubt(rate: float = 0.5) -> Doubt:
    return RandomDoubt(rate)


@registry.misc("spacy-noisyner.ShapeDoubt.v1")
def create_shape_doubt(min_entity_rate: float = 0.3) -> Doubt:
    return ShapeDoubt(min_entity_rate)
