"""How long a run will take, from a timed pass over a sample of its corpus."""

import time
import timeit
from collections.abc import Callable, Sequence
from itertools import accumulate

import torch

from ..data.grouping import group_by_size
from ..data.passages import Passage
from ..data.tags import Words
from .phase import Phase
from .student import Student

SAMPLE_WORDS = 400
# A step also pays for dropout, the optimizer and the teachers' averages.
STEP_OVERHEAD = 1.2


class Forecast:
    def __init__(
        self,
        phases: Sequence[Phase],
        corpus: Sequence[Passage],
        dev_texts: Sequence[Words],
        steps_in_epoch: int,
        evaluates_at: Callable[[int], bool],
    ) -> None:
        spread = [passage.words for passage in corpus[:: max(1, len(corpus) // 20)]]
        sample = next(group_by_size(spread, SAMPLE_WORDS))
        timings = [_seconds_for_word(student, sample) for student in phases[0].students]
        frozen, trainable = map(sum, zip(*timings, strict=True))
        train_words, dev_words = sum(map(len, corpus)), sum(map(len, dev_texts))
        train_pass, dev_pass = trainable * train_words, trainable * dev_words
        costs = [
            STEP_OVERHEAD * phase.passes_in_step * train_pass / steps_in_epoch
            + phase.relabels_at(step + 1) * train_pass
            + evaluates_at(step + 1) * phase.passes_in_evaluation * dev_pass
            for phase in phases
            for step in phase.steps
        ]
        self._frozen_seconds = frozen * (train_words + dev_words)
        self._seconds_until = [0.0, *accumulate(costs)]
        self.start_clock(0)

    def total_seconds(self, step: int) -> float:
        return self._frozen_seconds + self._seconds_until[-1] - self._seconds_until[step]

    def start_clock(self, step: int) -> None:
        self._first_step, self._started = step, time.monotonic()

    def seconds_left(self, step: int) -> float:
        """The forecast for the steps to come, corrected by how the steps so far have gone."""
        expected = self._seconds_until[step] - self._seconds_until[self._first_step]
        pace = (time.monotonic() - self._started) / expected if expected else 1.0
        return pace * (self._seconds_until[-1] - self._seconds_until[step])


def _seconds_for_word(student: Student, sample: Sequence[Words]) -> tuple[float, float]:
    """The time that one word takes through the frozen layers, and through the rest."""
    tagger, encoder = student.tagger, student.encoder
    n_words = sum(map(len, sample))
    whole = _best_time(lambda: tagger.predict(sample))
    # Timed apart, since a lexicon and the head run at every step even if all layers are frozen.
    encoding = min(whole, _best_time(lambda: encoder(sample)))
    frozen = encoding * encoder.n_frozen / len(encoder.layers)
    return frozen / n_words, (whole - frozen) / n_words


@torch.no_grad()
def _best_time(work: Callable[[], object]) -> float:
    # The first pass also reads the weights from disk.
    return min(timeit.repeat(work, number=1, repeat=3))
