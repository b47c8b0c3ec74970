"""spaCy's training loop, with no evaluation or stop of its own."""

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from spacy.language import Language
from spacy.training import Example, loop


def spacy_steps(
    nlp: Language,
    settings: dict[str, Any],
    examples: Sequence[Example],
    *,
    first_step: int = 0,
    scores: Callable[[], tuple[float, dict[str, Any]]] = lambda: (0.0, {}),
) -> Iterator[dict[str, Any] | None]:
    """Yields after each step what a spaCy logger takes. `settings` is the resolved [training]."""
    batches = loop.create_train_batches(nlp, lambda _: examples, settings["batcher"], max_epochs=0)

    def seeded_batches() -> Iterator[Any]:
        for step in itertools.count():
            # spaCy shuffles with the global generator, which anything else may draw from.
            random.seed(f"{settings['seed'] or 0}/{step}")
            yield next(batches)

    for _ in range(first_step):
        settings["optimizer"].step_schedules()
    steps = loop.train_while_improving(
        nlp,
        settings["optimizer"],
        itertools.islice(seeded_batches(), first_step, None),
        scores,
        dropout=float(settings["dropout"]),
        eval_frequency=settings["eval_frequency"],
        accumulate_gradient=settings["accumulate_gradient"],
        patience=0,
        max_steps=0,
        exclude=settings["frozen_components"],
        annotating_components=settings["annotating_components"],
        before_update=settings["before_update"],
    )
    return (None if is_best is None else info for _, info, is_best in steps)
