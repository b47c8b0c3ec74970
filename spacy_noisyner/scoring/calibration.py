"""From a network's probability for a span to the chance that the span is right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..sources.ballots import Entity

# With fewer right or wrong spans than this, a fit would be mostly noise.
FEWEST_OF_EACH = 5
NEAREST_TO_CERTAIN = 1e-6
# Brings log-odds to the size of the other features, which share one penalty.
LOG_ODDS_SCALE = 4.0


@dataclass(frozen=True)
class Calibration:
    """A logistic regression on the span's log-odds and the log of its length.

    Noisy labels are seldom equally bad for all types, so each has its own intercept and slope.
    """

    intercept: float
    slope: float
    length_weight: float
    # What each label adds to the intercept and to the slope.
    by_label: dict[str, Sequence[float]]

    def __call__(self, entity: Entity) -> float:
        intercept, slope = self.by_label.get(entity.label, (0.0, 0.0))
        log_odds, length = _features(entity)
        score = self.intercept + intercept + (self.slope + slope) * log_odds
        return (1 + math.tanh((score + self.length_weight * length) / 2)) / 2


def fit_calibration(entities: Sequence[Entity], right: Sequence[bool]) -> Calibration | None:
    if min(right.count(True), right.count(False)) < FEWEST_OF_EACH:
        return None
    # Every `spacy.load` would otherwise wait for this import.
    from sklearn.linear_model import LogisticRegression

    labels = sorted({entity.label for entity in entities})
    shared = np.array(list(map(_features, entities)))
    has_label = np.array([[entity.label == label for label in labels] for entity in entities])
    rows = np.hstack([shared, has_label, has_label * shared[:, :1]])
    fit = LogisticRegression(max_iter=1000).fit(rows, right)
    slope, length_weight = fit.coef_[0, :2].tolist()
    by_label = dict(zip(labels, fit.coef_[0, 2:].reshape(2, -1).T.tolist(), strict=True))
    return Calibration(float(fit.intercept_[0]), slope, length_weight, by_label)


def _features(entity: Entity) -> tuple[float, float]:
    bounded = min(max(entity.confidence, NEAREST_TO_CERTAIN), 1 - NEAREST_TO_CERTAIN)
    return math.log(bounded / (1 - bounded)) / LOG_ODDS_SCALE, math.log(entity.end - entity.start)
