"""Batches that a phase draws for itself, where spaCy's loop gives none."""

from collections.abc import Sequence
from itertools import islice

from ..corpus.grouping import shuffled_epochs
from ..corpus.passages import Passage


class Batches:
    """Shuffled epochs of a corpus, end to end. A step's batch does not depend on earlier calls."""

    def __init__(self, corpus: Sequence[Passage], size: int, seed: int) -> None:
        self.corpus, self.size, self.seed = corpus, size, seed
        self._epochs = shuffled_epochs(corpus, seed)
        self._drawn: list[Passage] = []

    def __getitem__(self, step: int) -> Sequence[Passage]:
        end = (step + 1) * self.size
        self._drawn += islice(self._epochs, max(0, end - len(self._drawn)))
        return self._drawn[end - self.size : end]
