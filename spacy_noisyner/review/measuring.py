"""F1 on the check sentences, with an interval that holds for a handful of them."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ..scoring.significance import SIGNIFICANCE
from .store import Predictions
from .texts import Spans
from .views import Estimate, Point, Score

# With fewer in the checks, an interval is some 25 points wide or more.
FEWEST_SENTENCES, FEWEST_ENTITIES = 25, 50
# What the latter half of a review must add to F1, to count as paying.
LEAST_GAIN = 0.01


def estimate_of(
    answers: Mapping[str, Spans], labels: Mapping[str, Spans], curve: Sequence[Predictions]
) -> Estimate:
    """`answers` are those to the check sentences, and `labels` their original entities."""
    scores = ((each.words, _score(each.spans, answers)) for each in curve)
    points = tuple(Point(words, score) for words, score in scores if score)
    n_entities = sum(map(len, answers.values()))
    is_rough = len(answers) < FEWEST_SENTENCES or n_entities < FEWEST_ENTITIES
    return Estimate(
        sentences=len(answers),
        entities=n_entities,
        labels=_score(labels, answers),
        model=points[-1].model if points else None,
        is_rough=is_rough,
        curve=points,
        has_levelled=not is_rough and _has_levelled(points),
    )


def in_words(estimate: Estimate) -> list[str]:
    scores = {"The model": estimate.model, "The original labels": estimate.labels}
    lines = [
        f"{name}: F1 {score.f1 * 100:.0f}, with a 95% interval of {score.low * 100:.0f} to "
        f"{score.high * 100:.0f}."
        for name, score in scores.items()
        if score
    ]
    if not lines:
        return ["No accuracy was measured, since no check sentence with an entity was answered."]
    basis = f"Random check sentences: {estimate.sentences}. Their entities: {estimate.entities}."
    return [*lines, basis + " More would narrow the intervals." * estimate.is_rough]


def score_of(counts: NDArray) -> Score:
    """From a row a sentence: its right, its predicted and its true entities.

    F1 is the share of all predicted and true entities that have a match. Its interval is Wilson's,
    for as many independent entities as would give the variance seen between the sentences (Kish's
    effective sample size), and with Student's t. On so few sentences, a bootstrap is too narrow.
    """
    right, predicted, true = counts.sum(axis=0).tolist()
    total, n_rows = predicted + true, len(counts)
    f1 = 2 * right / total
    residuals = 2 * counts[:, 0] - f1 * counts[:, 1:].sum(axis=1)
    variance = float((residuals**2).sum()) / total**2 * n_rows / max(n_rows - 1, 1)
    # Sentences that happen to agree are no better evidence than that many independent entities.
    size = min(f1 * (1 - f1) / variance, total / 2) if variance and 0 < f1 < 1 else total / 2
    t = float(stdtrit(max(n_rows - 1, 1), 1 - SIGNIFICANCE / 2))
    middle = (size * f1 + t**2 / 2) / (size + t**2)
    reach = t * (size * f1 * (1 - f1) + t**2 / 4) ** 0.5 / (size + t**2)
    low, high = max(0.0, min(middle - reach, f1)), min(1.0, max(middle + reach, f1))
    return Score(f1, low, high, right / max(predicted, 1), right / true)


def _score(found: Mapping[str, Spans], answers: Mapping[str, Spans]) -> Score | None:
    pairs = [(found[key], true) for key, true in answers.items() if key in found]
    if not any(true for _, true in pairs):
        return None
    return score_of(np.array([(len(own & true), len(own), len(true)) for own, true in pairs]))


def _has_levelled(points: Sequence[Point]) -> bool:
    """Each half is a mean over its rounds, since one round's luck is as large as the gain."""
    words = points[-1].words if points else 0
    earlier = [point.model.f1 for point in points if words / 3 <= point.words <= words / 2]
    later = [point.model.f1 for point in points if point.words >= words * 2 / 3]
    return bool(words and earlier) and bool(np.mean(later) - np.mean(earlier) < LEAST_GAIN)
