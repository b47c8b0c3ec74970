"""The phases in which a network that is being fine-tuned learns from the quick model."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..corpus.passages import Passage
from ..models.distributions import split_texts
from ..models.tagger import Tagger
from .phase import Phase, Ramp, Sums
from .prediction import predict_corpus
from .student import Student


class ScreenedPhase(Phase):
    """The student learns the labels that the guide agrees with. The others are unknown.

    A student that copied the guide would make its mistakes, and leave SCDL little to correct.
    """

    def __init__(
        self,
        name: str,
        student: Student,
        steps: range,
        rate: Ramp,
        doubt: Callable[[Passage], Passage],
        guide: Tagger,
        corpus: Sequence[Passage],
    ) -> None:
        super().__init__([student], steps, rate)
        self.name = name
        self._doubt = doubt
        self._guide = guide
        self._corpus = corpus

    @cached_property
    def _unlearned_tags(self) -> NDArray[np.bool_]:
        """Those of the types on most of whose words the guide disagrees. It is no judge of them.

        Not in `begin`, where the guide of a resumed run has yet to get its weights.
        """
        labelled = np.concatenate([passage.certain_tags for passage in self._corpus])
        found = np.concatenate([b.best_tags() for b in predict_corpus(self._guide, self._corpus)])
        is_unlearned = np.zeros(len(self._guide.tag_set), dtype=bool)
        for begin in map(self._guide.tag_set.begin_tag, self._guide.tag_set.labels):
            own = [begin, begin + 1]
            is_found = np.isin(found[np.isin(labelled, own)], own)
            is_unlearned[own] = 2 * is_found.sum() < len(is_found)
        return is_unlearned

    def learn(self, passages: Sequence[Passage], dropout: float) -> Sums:
        tags = self._guide.predict([passage.words for passage in passages]).best_tags()
        screened = []
        for passage, own in zip(passages, split_texts(tags, list(map(len, passages))), strict=True):
            is_disputed = ~passage.allowed[np.arange(len(own)), own]
            is_disputed &= ~self._unlearned_tags[passage.certain_tags]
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
        return {"loss": self.students[0].imitate([self._guide], texts, dropout)}
