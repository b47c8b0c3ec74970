"""The one training loop: spaCy's steps, with the end and the checkpoints decided here."""

import itertools
import random
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from spacy.language import Language
from spacy.training import Example
from spacy.training.loop import create_train_batches, train_while_improving

from ..errors import Interrupted
from ..log import logger
from ..training.log import LogStep


class Course(Protocol):
    """What tells one kind of run from another: our phases, or spaCy's own components."""

    @property
    def step(self) -> int: ...

    def best_scores(self) -> tuple[float, dict[str, Any]]:
        """The best dev score so far, and its parts."""

    def after_step(self) -> bool:
        """Returns whether that was the last step."""


def train_loop(
    nlp: Language,
    settings: dict[str, Any],
    examples: Sequence[Example],
    course: Course,
    log_step: LogStep,
    save: Callable[[], None] | None,
    seconds_between_saves: float,
) -> None:
    """`settings` is the resolved [training]. With `save`, a signal costs no work."""
    for _ in range(course.step):
        settings["optimizer"].step_schedules()
    steps = train_while_improving(
        nlp,
        settings["optimizer"],
        itertools.islice(_seeded_batches(nlp, settings, examples), course.step, None),
        course.best_scores,
        dropout=float(settings["dropout"]),
        eval_frequency=settings["eval_frequency"],
        accumulate_gradient=settings["accumulate_gradient"],
        patience=0,
        max_steps=0,
        exclude=settings["frozen_components"],
        annotating_components=settings["annotating_components"],
        before_update=settings["before_update"],
    )
    next_save = time.monotonic() + seconds_between_saves
    with _deferred_signals([signal.SIGINT, signal.SIGTERM] if save else []) as signals:
        for _, info, is_best in steps:
            log_step(None if is_best is None else info)
            if course.after_step():
                return
            if save and (signals or time.monotonic() >= next_save):
                save()
                next_save = time.monotonic() + seconds_between_saves
            if signals:
                raise Interrupted(signals[0], course.step)


def _seeded_batches(
    nlp: Language, settings: dict[str, Any], examples: Sequence[Example]
) -> Iterator[Any]:
    batches = create_train_batches(nlp, lambda _: examples, settings["batcher"], max_epochs=0)
    for step in itertools.count():
        # spaCy shuffles with the global generator, which anything else may draw from.
        random.seed(f"{settings['seed'] or 0}/{step}")
        yield next(batches)


@contextmanager
def _deferred_signals(numbers: Sequence[int]) -> Iterator[list[int]]:
    """Note the first signal in the list given. A second one acts at once."""
    received: list[int] = []
    can_handle = threading.current_thread() is threading.main_thread()
    usual = {number: signal.getsignal(number) for number in numbers if can_handle}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def note(number: int, frame: Any) -> None:
        received.append(number)
        restore()
        logger.warning("Stopping after this step. Press Ctrl-C again to stop without saving.")

    for number in usual:
        signal.signal(number, note)
    try:
        yield received
    finally:
        restore()
