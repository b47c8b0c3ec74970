"""Heads on frozen features, trained in seconds: for trials, to start a run, and in a review."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from thinc.api import Adam

from ..corpus.grouping import group_by_size
from .batches import Batches
from .log import progress
from .phase import Phase
from .trainer import WORDS_AT_ONCE

# Those of the recipe `quick`.
ADAM: dict[str, Any] = {
    "learn_rate": 2e-3,
    "beta2": 0.98,
    "L2": 0.01,
    "grad_clip": 1.0,
    "use_averages": False,
}
DROPOUT = 0.1
CLEAN_RATE = 0.5
CLASS_BALANCE = 0.25


def steps_through(phases: Sequence[Phase], batches: Batches) -> Iterator[None]:
    """Take each step in turn, with no evaluation and no checkpoint, as the caller iterates.

    A phase's rate is a multiple of that in `ADAM`, whatever the head's `learn_rate_scale`.
    """
    optimizer = Adam(**ADAM)
    for phase in phases:
        phase.begin()
        for step in phase.steps:
            torch.manual_seed(batches.seed * 1_000_003 + step)
            for part in group_by_size(phase.own_batch(step) or batches[step], WORDS_AT_ONCE):
                phase.learn(part, DROPOUT)
            for student in phase.students:
                scale = student.tagger.head.learn_rate_scale or math.inf
                student.step(optimizer, phase.rate(step) / scale)
            phase.after_step(step + 1)
            yield


def train_heads(title: str, phases: Sequence[Phase], batches: Batches) -> None:
    n_steps = sum(len(phase.steps) for phase in phases)
    for _ in progress(title, n_steps, "step", steps_through(phases, batches)):
        pass
