"""One student learns the mean of what both pairs have come to, which is better than either."""

from collections.abc import Sequence

from ..corpus.passages import Passage
from .batches import Batches
from .phase import Network, Phase, Ramp, Sums


class MergingPhase(Phase):
    """The teachers stand still, and select no words: all of a batch is learned."""

    name = "merging"
    has_teachers = True

    def __init__(self, previous: Phase, rate: Ramp, batches: Batches) -> None:
        super().__init__(previous.students[:1], rate.steps, rate)
        self._previous = previous
        self._batches = batches

    def begin(self) -> None:
        previous = self._previous
        # There are none if the students taught themselves, or on a resume, which loads the copies.
        self.teachers = previous.teachers or [each.tagger.twin() for each in previous.students]
        self.students[0].go_on_from(self.teachers[0])

    def own_batch(self, step: int) -> Sequence[Passage]:
        return self._batches[step - self.steps.start]

    def learn(self, passages: Sequence[Passage], dropout: float) -> Sums:
        texts = [passage.words for passage in passages]
        return {"loss": self.students[0].imitate(self.teachers, texts, dropout)}

    def candidates(self) -> list[Network]:
        return self.networks()[len(self.teachers) :]

    def results(self) -> list[Network]:
        return [*self.candidates(), *self.networks()[1 : len(self.teachers)]]
