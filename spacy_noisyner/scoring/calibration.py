"""From a network's probability for a span to the chance that the span is right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..sources.ballots import Entity

NEAREST_TO_CERTAIN = 1e-6
# Brings log-odds to the size of the other features, which share one penalty.
LOG_ODDS_SCALE = 4.0
# The inverse of the variance that each weight is expected to have about the default.
PENALTY = 4.0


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
        log_odds, length = features(entity)
        score = self.intercept + intercept + (self.slope + slope) * log_odds
        return (1 + math.tanh((score + self.length_weight * length) / 2)) / 2


# For a network that no clean labels have measured. benchmarks/calibration.py fits it.
DEFAULT_CALIBRATION = Calibration(-0.09, 2.23, 0.53, {})


def fit_calibration(
    entities: Sequence[Entity], right: Sequence[bool], prior: Calibration = DEFAULT_CALIBRATION
) -> Calibration:
    """The likeliest weights, given a normal prior. A few spans move them only a little.

    entities: One prediction or more, each with the network's own probability.
    right: For each, whether clean labels have that very span and label.
    prior: Its three shared weights are where the fit starts from, and is drawn back to.
    """
    # Every `spacy.load` would otherwise wait for this import.
    from scipy.optimize import minimize

    labels = sorted({entity.label for entity in entities})
    shared = np.array([(1.0, *features(entity)) for entity in entities])
    has_label = np.array([[entity.label == label for label in labels] for entity in entities])
    rows = np.hstack([shared, has_label, has_label * shared[:, 1:2]])
    start = np.pad([prior.intercept, prior.slope, prior.length_weight], (0, 2 * len(labels)))
    outcomes = np.array(right, dtype=float)

    def loss_and_gradient(weights: NDArray) -> tuple[float, NDArray]:
        scores, moved = rows @ weights, weights - start
        loss = np.logaddexp(0, scores).sum() - scores @ outcomes + PENALTY * moved @ moved / 2
        return loss, ((1 + np.tanh(scores / 2)) / 2 - outcomes) @ rows + PENALTY * moved

    weights = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x
    intercept, slope, length_weight = weights[:3].tolist()
    by_label = dict(zip(labels, weights[3:].reshape(2, -1).T.tolist(), strict=True))
    return Calibration(intercept, slope, length_weight, by_label)


def features(entity: Entity) -> tuple[float, float]:
    """The scaled log-odds of the network's probability, and the log of the length."""
    bounded = min(max(entity.confidence, NEAREST_TO_CERTAIN), 1 - NEAREST_TO_CERTAIN)
    return math.log(bounded / (1 - bounded)) / LOG_ODDS_SCALE, math.log(entity.end - entity.start)
