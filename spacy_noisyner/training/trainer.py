"""What a component hands its training to."""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from spacy.training import Example
from thinc.api import Optimizer, set_dropout_rate

from ..corpus.grouping import group_by_size
from ..corpus.passages import Passage, to_passages
from ..corpus.tags import TagSet
from ..models.devices import to_device
from ..models.tagger import Tagger
from ..models.tok2vec import Tok2VecTagger
from .equations import label_loss
from .student import AdamW, Student

# A larger batch is learned in parts, so that memory does not grow with a document's length.
WORDS_AT_ONCE = 800


class Trainer(Protocol):
    @property
    def is_finished(self) -> bool:
        """If so, it ignores the updates that spaCy's loop may still make."""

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
    threshold: float
    earlier_labels: Sequence[str]

    def calibrate(self, examples: Iterable[Example]) -> bool: ...


def passages_of(examples: Iterable[Example], tag_set: TagSet) -> list[Passage]:
    return [p for example in examples for p in to_passages(example, tag_set, WORDS_AT_ONCE)]


def plain_trainer(model: Tagger | Tok2VecTagger) -> Trainer:
    """One network on the labels as they are: the trainer of a component with no callback."""
    return PlainTrainer(model) if isinstance(model, Tagger) else Tok2VecTrainer(model)


class PlainTrainer:
    is_finished = False

    def __init__(self, tagger: Tagger) -> None:
        self._student = Student(tagger)

    def update(self, examples: Sequence[Example], dropout: float) -> float:
        parts = group_by_size(passages_of(examples, self._student.tagger.tag_set), WORDS_AT_ONCE)
        return float(sum(self._student.learn_labels(part, dropout) for part in parts))

    def finish_update(self, optimizer: Optimizer) -> None:
        self._student.step(optimizer)


class Tok2VecTrainer:
    """Takes whole Docs in one pass, as a listener needs. Thinc's optimizer moves the tok2vec."""

    is_finished = False

    def __init__(self, model: Tok2VecTagger) -> None:
        self._model = model
        self._adamw = AdamW("noisy_ner", model.head.rate_scales())
        self._n_words = 0

    def update(self, examples: Sequence[Example], dropout: float) -> float:
        if not any(len(example.predicted) for example in examples):
            return 0.0
        set_dropout_rate(self._model, dropout)
        allowed = np.concatenate([self._model.tag_set.allowed(example) for example in examples])
        tags, finish_backward = self._model.begin_tagging([e.predicted for e in examples], dropout)
        # The tok2vec gets the sum: beside another listener's gradient, a mean would be drowned.
        loss = label_loss(tags, to_device(allowed, self._model.head.linear.weight.device))
        if len(allowed):
            loss.backward()
        finish_backward()
        self._n_words += len(allowed)
        return loss.item()

    def finish_update(self, optimizer: Optimizer) -> None:
        self._adamw.step(optimizer, self._n_words)
        self._model.finish_update(optimizer)
        self._n_words = 0
