"""Choosing the treatment: by trying each on frozen features, or else by the labels' origin."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ..corpus.passages import Passage, sentence_bounds
from ..corpus.tags import Words
from ..log import logger
from ..models.architectures import build_convolution_head
from ..models.tagger import Tagger
from ..scoring.label_quality import describe_labels, measure_labels
from ..scoring.significance import paired_p_value
from ..scoring.tag_counts import count_entities, f1_of, f1_terms
from .inputs import RunInputs
from .phase import Ramp
from .prediction import predict_corpus, run_frozen_layers
from .quick import train_heads
from .scdl import SCDL
from .student import Student
from .treatments import BY_ORIGIN, TREATMENTS, NoiseKind

TRIALS = "trials"
# Each SCDL treatment goes on from the head of a plain one, which saves its warm-up.
PAIRS: tuple[tuple[NoiseKind, NoiseKind], ...] = (("little", "extra"), ("unknown", "missing"))
# Two-sided, so a treatment that is no better gets this far ahead once in six times.
GOOD_EVIDENCE = 1 / 3
FEWEST_COPIES = 10
TO_OVERRULE = "To choose for yourself, set --noise or training.before_update.noise."


def choose_noise(
    frozen: Tagger, scdl: SCDL, inputs: RunInputs, n_steps: int
) -> tuple[NoiseKind, dict[str, Any] | None]:
    """The kind of noise, and a record for the metrics if there are clean sentences to measure by.

    frozen: The network on frozen features. It is left as it is.
    n_steps: Those of a trial's warm-up.
    """
    usual, origin = BY_ORIGIN[inputs.origin]
    if not inputs.trusted:
        logger.info(
            f"There are no clean sentences to measure the noise by, and {origin}. So it is taken "
            f"to be '{usual}': {TREATMENTS[usual].description}. {TO_OVERRULE}"
        )
        return usual, None

    run_frozen_layers(frozen.encoder, [p.words for p in (*inputs.corpus, *inputs.trusted)])
    counts = _try_treatments(frozen, scdl.for_frozen_features(), inputs, n_steps)
    scores = {kind: f1_of(own) for kind, own in counts.items()}
    best = max(scores, key=scores.__getitem__)
    p_value = paired_p_value(f1_terms(counts[best]), f1_terms(counts[usual]))
    kind = best if p_value < GOOD_EVIDENCE else usual

    copied = _count_in_copies(inputs.labelled, inputs.trusted_sets)
    is_direct = len(copied) >= min(FEWEST_COPIES, len(counts[usual]))
    labels = measure_labels(copied if is_direct else counts["little"], is_direct)
    listed = ", ".join(f"{name} {f1 * 100:.1f}" for name, f1 in scores.items())
    chance = "" if kind == best else f"The lead of '{best}' could be chance. "
    logger.info(
        f"{describe_labels(labels)}\nF1 of each treatment's trial: {listed}. {chance}The noise is "
        f"taken to be '{kind}', so {TREATMENTS[kind].description}. {TO_OVERRULE}"
    )
    return kind, {"step": 0, "phase": TRIALS, "labels": labels, "trials": scores, "noise": kind}


def _try_treatments(
    frozen: Tagger, scdl: SCDL, inputs: RunInputs, n_steps: int
) -> dict[NoiseKind, NDArray]:
    """The counts of each treatment's head on the trusted sentences, which none has learned."""
    warm_up, whole = range(n_steps), range(n_steps + (n_steps + 1) // 2)
    counts = {}

    def new_student() -> Student:
        torch.manual_seed(inputs.seed)
        tagger = Tagger(frozen.encoder, build_convolution_head())
        tagger.initialize_head(frozen.tag_set.labels)
        return Student(tagger)

    def run(kind: NoiseKind, student: Student, steps: range, n_warm_up: int = 0) -> None:
        phases = scdl.phases([student], kind, inputs.trial_batches, Ramp(steps, None), n_warm_up)
        train_heads(f"Trying the treatment for '{kind}' noise", phases, inputs.trial_batches)
        tagged = predict_corpus(phases[-1].results()[0].tagger, inputs.trusted)
        tags = np.concatenate([batch.best_tags() for batch in tagged])
        counts[kind] = count_entities(tags, inputs.trusted)

    for plain, denoising in PAIRS:
        run(plain, student := new_student(), warm_up)
        run(denoising, student, whole[n_steps:])
    # The dearest trial, which can only win where over half of the entities are lost.
    _, n_found, n_true = counts["little"].sum(axis=0)
    if 2 * n_found < n_true:
        run("sparse", new_student(), whole, n_steps)
    return counts


def _count_in_copies(
    labelled: Sequence[Passage], trusted_sets: Sequence[Sequence[Passage]]
) -> NDArray:
    """The counts of the noisy labels, on the trusted sentences that the training set has too."""

    def sentences(passages: Sequence[Passage]) -> dict[Words, Passage]:
        parts = (p.part(*bounds) for p in passages for bounds in sentence_bounds(p.words))
        return {part.words: part for part in parts}

    noisy = sentences(labelled)
    true: dict[Words, Passage] = {}
    for trusted in map(sentences, trusted_sets):
        copies = {words: each for words, each in trusted.items() if words in noisy}
        # What a set of other texts shares with the corpus is boilerplate, and no sample of it.
        if 2 * len(copies) >= len(trusted):
            true |= copies
    tags = np.concatenate([np.empty(0, dtype=np.int64), *(noisy[w].certain_tags for w in true)])
    return count_entities(tags, list(true.values()))
