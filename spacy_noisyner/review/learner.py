"""The heads of a review: those of the recipe `quick`, on one frozen encoder."""

import logging
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, pairwise
from os import fspath
from typing import Any, cast

import numpy as np
import torch
from spacy.language import Language
from spacy.util import load_model_from_config, registry

from ..corpus.grouping import shuffled_epochs
from ..corpus.origin import Origin
from ..corpus.passages import Passage
from ..corpus.tags import Words
from ..jobs.recipe import choose_encoders, load_recipe
from ..jobs.sources import Where
from ..log import logger
from ..models.distributions import split_texts
from ..models.tagger import Tagger
from ..training.batches import Batches
from ..training.clean import CleanPhase, with_rehearsal
from ..training.label_rules import SetAside
from ..training.phase import Phase, Ramp, Start
from ..training.quick import steps_through
from ..training.student import Student
from ..training.treatments import BY_ORIGIN, TREATMENTS
from .progress import Progress
from .texts import shown_words, with_tags
from .views import Tagged

RECIPE = "quick"
NOISY_BATCH, ANSWERS_BATCH, DECIDED_BATCH = 16, 8, 2
# One more step for every four answers, up to what a round has time for.
FEWEST_STEPS, MOST_STEPS = 100, 200
# Of the rate at which a new head learns.
RATE = 0.5
# Trust in the original labels falls to 1/e with this many corrections for each type.
CORRECTIONS_TO_FADE, FEWEST_TYPES = 8, 3
SHARES_OF_NOISY_HEAD = (0.5, 0.4, 0.3, 0.2, 0.1)


@dataclass(frozen=True)
class Lessons:
    answers: Sequence[Passage]
    # How many entities those add to the original labels, or take from them.
    n_corrections: int
    # Sentences in which only what the user decided about a string is known.
    decided: Sequence[Passage]
    # The other sentences, with their original labels.
    noisy: Sequence[Passage]


class Learner:
    def __init__(self, lang: str, encoder: Where | None, seed: int, progress: Progress) -> None:
        self._seed, self._progress = seed, progress
        self.encoder = fspath(encoder) if encoder else None
        config = load_recipe(RECIPE, {"nlp.lang": lang, "system.seed": seed})
        choose_encoders(config, self.encoder, None)
        self._nlp = load_model_from_config(config, auto_fill=True)
        self._component = cast(Any, self._nlp.get_pipe("noisy_ner"))
        callback = config.interpolate()["training"]["before_update"]
        self._recipe = registry.resolve({"callback": callback})["callback"]
        self._untrained = self._component.model
        self._untrained.initialize([], lang)
        self._untrained.encoder.is_in_run = True

    def read(self, texts: Sequence[Words]) -> None:
        """Run the encoder, so that no head need do so again."""
        self._progress.follow("Running the encoder", self._untrained.encoder.remember(texts))

    def learn_noisy(
        self, passages: Sequence[Passage], labels: Sequence[str], origin: Origin | None
    ) -> tuple[Tagger, list[Passage]]:
        """What the recipe comes to with no clean set, and the labels that its rules leave."""
        schedule, (noise, _) = self._recipe.schedule, BY_ORIGIN[origin]
        torch.manual_seed(self._seed)
        taggers = [self._untrained.twin() for _ in range(1 + TREATMENTS[noise].denoises)]
        for tagger in taggers:
            tagger.initialize_head(labels)
        if not labels:
            return taggers[0], []
        corpus = list(map(SetAside(self._recipe.rules, passages, self._nlp.vocab.lang), passages))
        for doubt in filter(None, schedule.doubts):
            doubt.fit(corpus, self._nlp.vocab)
        batches = Batches(corpus, NOISY_BATCH, self._seed)
        n_steps = schedule.quick_warm_up(batches)
        students, ramp = list(map(Student, taggers)), Ramp(range(2 * n_steps), None)
        with _without_log():
            phases = schedule.scdl.phases(students, noise, batches, ramp, n_steps)
            return self._train(phases, batches), corpus

    def with_labels(self, tagger: Tagger, labels: Sequence[str]) -> Tagger:
        torch.manual_seed(self._seed)
        (wider := tagger.twin()).add_labels(labels)
        return wider

    def learn_answers(self, noisy_head: Tagger, lessons: Lessons) -> Tagger:
        """A few answers alone would undo what good labels have taught.

        So while those are trusted, they are learned again beside the answers, and the head then
        goes part of the way back to where it began, if that loses no answer.
        """
        taught = [*lessons.answers, *lessons.decided]
        if not taught:
            return noisy_head
        n_types = max(len(noisy_head.tag_set.labels), FEWEST_TYPES)
        trust = math.exp(-lessons.n_corrections / (CORRECTIONS_TO_FADE * n_types))
        start = Start("the noisy labels", [Student(noisy_head.twin())])
        phase = CleanPhase(start, self._batches(lessons, trust), RATE if lessons.noisy else 1.0)
        tagger = self._train([phase], Batches(taught, ANSWERS_BATCH, self._seed))
        if lessons.noisy and (shares := [s for s in SHARES_OF_NOISY_HEAD if s <= trust]):
            n_learned = _count_learned(tagger, taught)
            for share in shares:
                if _count_learned(mixed := mix(tagger, noisy_head, share), taught) >= n_learned:
                    return mixed
        return tagger

    def pipeline(self, tagger: Tagger) -> Language:
        self._component.model = tagger
        return self._nlp

    def _batches(self, lessons: Lessons, trust: float) -> list[list[Passage]]:
        n_steps = min(FEWEST_STEPS + len(lessons.answers) // 4, MOST_STEPS)
        sizes = [
            (lessons.answers, min(ANSWERS_BATCH, len(lessons.answers))),
            (lessons.decided, DECIDED_BATCH),
            (lessons.noisy, ANSWERS_BATCH * trust),
        ]
        batches: list[list[Passage]] = [[] for _ in range(n_steps)]
        for passages, size in ((passages, size) for passages, size in sizes if passages):
            stream = shuffled_epochs(passages, self._seed)
            edges = pairwise(round(size * step) for step in range(n_steps + 1))
            for batch, (start, end) in zip(batches, edges, strict=True):
                batch += islice(stream, end - start)
        return with_rehearsal(batches, lessons.noisy, self._seed)

    def _train(self, phases: Sequence[Phase], batches: Batches) -> Tagger:
        n_steps = sum(len(phase.steps) for phase in phases)
        steps = enumerate(steps_through(phases, batches), 1)
        self._progress.follow("Training the quick model", (done / n_steps for done, _ in steps))
        return phases[-1].results()[0].tagger


def mix(first: Tagger, second: Tagger, share_of_second: float) -> Tagger:
    """Heads that went on from the same one can be averaged (Wortsman et al. 2022)."""
    mixed, others = first.twin(), second.trainable_weights()
    mixed.load_trainable_weights(
        {n: w.lerp(others[n], share_of_second) for n, w in first.trainable_weights().items()}
    )
    return mixed


def tag(tagger: Tagger, texts: Sequence[Tagged]) -> list[Tagged]:
    found = tagger.predict(list(map(shown_words, texts)))
    tags = split_texts(found.best_tags(), found.lengths)
    return [with_tags(*each, tagger.tag_set) for each in zip(texts, tags, strict=True)]


@contextmanager
def _without_log() -> Iterator[None]:
    """SCDL's running commentary means nothing to a reviewer. Other threads are still heard."""
    own = threading.get_ident()

    def is_heard(record: logging.LogRecord) -> bool:
        return record.thread != own

    logger.addFilter(is_heard)
    try:
        yield
    finally:
        logger.removeFilter(is_heard)


def _count_learned(tagger: Tagger, passages: Sequence[Passage]) -> int:
    """The words that get a tag which their label allows."""
    allowed = np.concatenate([passage.allowed for passage in passages])
    tags = tagger.predict([passage.words for passage in passages]).best_tags()
    return int(allowed[np.arange(len(tags)), tags].sum())
