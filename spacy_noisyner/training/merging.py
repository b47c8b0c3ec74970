"""After SCDL, both teachers are distilled into the first student: their mean is better."""

import math
from collections.abc import Sequence

import torch

from ..corpus.grouping import shuffled_epochs
from ..corpus.passages import Passage
from .phase import Network, Phase, Ramp, Sums


class MergingPhase(Phase):
    """The teachers stand still, and select no words: all of a batch is learned."""

    name = "merging"
    has_teachers = True

    def __init__(
        self,
        previous: Phase,
        share: float,
        corpus: Sequence[Passage],
        steps_in_epoch: int,
        seed: int,
    ) -> None:
        start = previous.steps.stop
        steps = range(start, start + math.ceil(share * len(previous.steps)))
        super().__init__(previous.students[:1], steps, Ramp(steps, None, previous.rate.peak))
        self._previous = previous
        self._batch_size = math.ceil(len(corpus) / steps_in_epoch)
        n_epochs = math.ceil(len(steps) * self._batch_size / len(corpus))
        self._stream = shuffled_epochs(corpus, n_epochs, seed)

    def begin(self) -> None:
        previous = self._previous
        # There are none if the students taught themselves, or on a resume, which loads the copies.
        self.teachers = previous.teachers or [each.tagger.twin() for each in previous.students]
        self.students[0].go_on_from(self.teachers[0])

    def own_batch(self, step: int) -> Sequence[Passage]:
        start = (step - self.steps.start) * self._batch_size
        return self._stream[start : start + self._batch_size]

    def learn(self, passages: Sequence[Passage], dropout: float) -> Sums:
        texts = [passage.words for passage in passages]
        opinions = [teacher.predict(texts).log_marginals().exp() for teacher in self.teachers]
        targets = torch.stack(opinions).mean(dim=0)
        every_word = torch.ones_like(targets[:, 0], dtype=torch.bool)
        return {"loss": self.students[0].learn_targets(texts, targets, every_word, dropout)}

    def candidates(self) -> list[Network]:
        return self.networks()[len(self.teachers) :]
