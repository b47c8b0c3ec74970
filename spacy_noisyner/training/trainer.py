"""What a component hands its training to."""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

from spacy.training import Example
from thinc.api import Optimizer

from ..data.passages import Passage, to_passages
from ..data.tags import TagSet
from ..models.encoder import group_by_size
from ..models.tagger import Tagger
from .student import Student

# A larger batch is learned in parts, so that memory does not grow with a document's length.
WORDS_AT_ONCE = 800


class Trainer(Protocol):
    def update(self, examples: Sequence[Example], dropout: float) -> float:
        """Gather gradients, and return the summed loss."""

    def finish_update(self, optimizer: Optimizer) -> None:
        """Apply the gradients gathered since the last call."""


@runtime_checkable
class Trainable(Protocol):
    """A component whose trainer a callback can replace."""

    name: str
    model: Tagger
    trainer: Trainer | None


def passages_of(examples: Iterable[Example], tag_set: TagSet) -> list[Passage]:
    return [p for example in examples for p in to_passages(example, tag_set, WORDS_AT_ONCE)]


class PlainTrainer:
    """One network on the labels as they are: the trainer of a component with no callback."""

    def __init__(self, tagger: Tagger) -> None:
        self._student = Student(tagger)

    def update(self, examples: Sequence[Example], dropout: float) -> float:
        parts = group_by_size(passages_of(examples, self._student.tagger.tag_set), WORDS_AT_ONCE)
        return sum(self._student.learn_labels(part, dropout) for part in parts)

    def finish_update(self, optimizer: Optimizer) -> None:
        self._student.step(optimizer)
