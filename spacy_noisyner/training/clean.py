"""The last phase of a run that has trusted labels: every network finishes on those alone."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

from spacy.training import Example

from ..data.passages import Passage
from ..data.tags import TagSet
from .phase import LabelPhase, Phase, Ramp
from .trainer import passages_of

Batcher = Callable[[Iterable[Example]], Iterable[list[Example]]]
USUAL_STEPS = 60
FEWEST_EPOCHS, MOST_EPOCHS = 3, 15


@dataclass(frozen=True)
class CleanSettings:
    corpus: str | None
    steps: int | None
    rate: float

    def count_steps(self, steps_in_epoch: int) -> int:
        if self.steps is not None and steps_in_epoch:
            return self.steps
        return min(max(USUAL_STEPS, FEWEST_EPOCHS * steps_in_epoch), MOST_EPOCHS * steps_in_epoch)


def draw_batches(
    examples: Sequence[Example], tag_set: TagSet, batcher: Batcher, n_steps: int, seed: int
) -> list[list[Passage]]:
    """The epochs run on, or a small corpus would often give a whole step to a text or two."""
    passages = {id(example): passages_of([example], tag_set) for example in examples}

    def stream() -> Iterator[Example]:
        for epoch in count():
            yield from random.Random(f"{seed}/clean/{epoch}").sample(examples, len(examples))

    batches = islice(batcher(stream()), n_steps)
    return [
        [passage for example in batch for passage in passages[id(example)]] for batch in batches
    ]


class CleanPhase(LabelPhase):
    def __init__(self, previous: Phase, batches: Sequence[Sequence[Passage]], rate: float) -> None:
        students = previous.students
        steps = range(previous.steps.stop, previous.steps.stop + len(batches))
        no_doubts = [None] * len(students)
        super().__init__("clean training", students, steps, Ramp(steps, None, rate), no_doubts)
        self._previous = previous
        self._batches = batches

    def begin(self) -> None:
        """Each student goes on from its teacher, where it had one."""
        for student, network in zip(self.students, self._previous.networks(), strict=False):
            student.tagger.load_trainable_weights(network.tagger.trainable_weights())
            student.reset_optimizer()

    def own_batch(self, step: int) -> Sequence[Passage]:
        return self._batches[step - self.steps.start]
