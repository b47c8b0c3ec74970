"""The phases in which a network that is being fine-tuned learns from the quick model."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from ..corpus.passages import Passage
from ..models.distributions import split_texts
from ..models.tagger import Tagger
from .phase import Phase, Ramp, Sums
from .student import Student


class ScreenedPhase(Phase):
    """The student learns the labels that the guide agrees with. The others are unknown.

    It ends far ahead of a student that copies the guide, or starts with its head: either comes
    to make the guide's mistakes, which then leaves SCDL nothing to correct.
    """

    def __init__(
        self,
        name: str,
        student: Student,
        steps: range,
        rate: Ramp,
        doubt: Callable[[Passage], Passage],
        guide: Tagger,
    ) -> None:
        super().__init__([student], steps, rate)
        self.name = name
        self._doubt = doubt
        self._guide = guide

    def learn(self, passages: Sequence[Passage], dropout: float) -> Sums:
        tags = self._guide.predict([passage.words for passage in passages]).best_tags()
        screened = []
        for passage, own in zip(passages, split_texts(tags, list(map(len, passages))), strict=True):
            is_disputed = ~passage.allowed[np.arange(len(own)), own]
            screened.append(
                Passage(passage.words, self._doubt(passage).allowed | is_disputed[:, None])
            )
        return {"loss": self.students[0].learn_labels(screened, dropout)}


class TaughtPhase(Phase):
    """The student learns the guide's distribution, in place of the labels."""

    name = "learning from the quick model"

    def __init__(self, student: Student, rate: Ramp, guide: Tagger) -> None:
        super().__init__([student], rate.steps, rate)
        self._guide = guide

    def learn(self, passages: Sequence[Passage], dropout: float) -> Sums:
        texts = [passage.words for passage in passages]
        targets = self._guide.predict(texts).log_marginals().exp()
        every_word = torch.ones_like(targets[:, 0], dtype=torch.bool)
        return {"loss": self.students[0].learn_targets(texts, targets, every_word, dropout)}
