"""How long a run will take, from a timed pass over a sample of its corpus."""

import time
from collections.abc import Callable, Sequence
from itertools import accumulate

from ..corpus.grouping import group_by_size
from ..corpus.passages import Passage
from ..corpus.tags import Words
from ..models.tagger import Tagger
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
    # The first pass also reads the weights from disk, so take the best of three.
    whole, encoding = min(_time_pass(student.tagger, sample) for _ in range(3))
    frozen = encoding * student.encoder.n_frozen / len(student.encoder.layers)
    n_words = sum(map(len, sample))
    return frozen / n_words, (whole - frozen) / n_words


def _time_pass(tagger: Tagger, sample: Sequence[Words]) -> tuple[float, float]:
    """A prediction's seconds, and the encoder's part: a lexicon and the head are never frozen."""
    marks = [time.perf_counter()]
    with tagger.encoder.register_forward_hook(lambda *_: marks.append(time.perf_counter())):
        tagger.predict(sample)
    return time.perf_counter() - marks[0], marks[-1] - marks[0]
