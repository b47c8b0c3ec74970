"""The last phase of a run that has trusted labels: every network finishes on those alone."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

from spacy.training import Example

from ..corpus.grouping import shuffled_epochs
from ..corpus.passages import Passage
from ..corpus.tags import TagSet
from ..errors import require_at_least
from .phase import Phase, Ramp, SupervisedPhase
from .trainer import passages_of

Batcher = Callable[[Iterable[Example]], Iterable[Any]]
USUAL_STEPS = 60
FEWEST_EPOCHS, MOST_EPOCHS = 3, 15
# Noisy passages to rehearse, for each clean one.
REHEARSED = 0.25


@dataclass(frozen=True)
class CleanSettings:
    corpus: str | None
    epochs: int | None

    def __post_init__(self) -> None:
        require_at_least("clean_epochs", self.epochs, 1)


def draw_batches(
    examples: Sequence[Example], tag_set: TagSet, batcher: Batcher, epochs: int | None, seed: int
) -> list[list[Passage]]:
    """The epochs run on, or a small corpus would often give a whole step to a text or two."""
    if not examples:
        return []
    if epochs is None:
        steps_in_epoch = max(1, len(list(batcher(examples))))
        epochs = min(max(math.ceil(USUAL_STEPS / steps_in_epoch), FEWEST_EPOCHS), MOST_EPOCHS)
    stream = islice(shuffled_epochs(examples, seed), epochs * len(examples))
    passages = {id(example): passages_of([example], tag_set) for example in examples}
    return [[p for example in batch for p in passages[id(example)]] for batch in batcher(stream)]


def with_rehearsal(
    batches: Sequence[Sequence[Passage]], corpus: Sequence[Passage], seed: int
) -> list[list[Passage]]:
    """Adds noisy examples of each type that the clean set lacks, or the model would forget it.

    Only that type's entities are known in them, so they bring back no other error.
    """
    in_clean = {tag for batch in batches for passage in batch for tag in passage.certain_tags}
    by_type = defaultdict(list)
    for passage in corpus if batches else ():
        tags = passage.certain_tags
        for begin in set(tags[tags % 2 == 1]) - in_clean:
            is_other = (tags != begin) & (tags != begin + 1)
            by_type[begin].append(Passage(passage.words, passage.allowed | is_other[:, None]))
    rng, types = random.Random(seed), cycle(sorted(by_type))
    return [
        [
            *batch,
            *(rng.choice(by_type[t]) for t in islice(types, math.ceil(len(batch) * REHEARSED))),
        ]
        for batch in batches
    ]


class CleanPhase(SupervisedPhase):
    name = "clean training"

    def __init__(
        self,
        previous: Phase,
        batches: Sequence[Sequence[Passage]],
        rate: float,
        taught: Collection[str] = (),
    ) -> None:
        """`taught` names the earlier phases whose networks have learned from the clean set too."""
        students = previous.students
        steps = range(previous.steps.stop, previous.steps.stop + len(batches))
        no_doubts = [None] * len(students)
        super().__init__(self.name, students, steps, Ramp(steps, None, rate), no_doubts)
        self._previous = previous
        self._batches = batches
        self.taught = taught

    def begin(self) -> None:
        """Each student goes on from its teacher, where it had one."""
        for student, network in zip(self.students, self._previous.results(), strict=False):
            student.go_on_from(network.tagger)

    def own_batch(self, step: int) -> Sequence[Passage]:
        return self._batches[step - self.steps.start]
