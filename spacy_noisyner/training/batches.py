"""Batches that a phase draws for itself, where spaCy's loop gives none."""

import random
from collections.abc import Sequence

from ..corpus.passages import Passage


class Batches:
    """Shuffled epochs of a corpus, end to end. A step's batch does not depend on earlier calls."""

    def __init__(self, corpus: Sequence[Passage], size: int, seed: int) -> None:
        self.corpus, self.size, self.seed = corpus, size, seed
        self._shuffler = random.Random(seed)
        self._stream: list[Passage] = []

    def __getitem__(self, step: int) -> Sequence[Passage]:
        while len(self._stream) < (step + 1) * self.size:
            self._stream += self._shuffler.sample(self.corpus, len(self.corpus))
        return self._stream[step * self.size : (step + 1) * self.size]
