"""Which kind of noise a training set has, judged with no clean labels."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..data.grouping import group_by_size
from ..data.passages import Passage
from ..data.tags import OUTSIDE, Allowed, Words, tag_runs
from ..models.distributions import split_texts
from ..models.transformer import TransformerEncoder
from .log import logger
from .prediction import run_frozen_layers
from .probe import entity_probabilities

NoiseKind = Literal["missing", "extra", "little"]
NoiseSetting = Literal["auto", "missing", "extra", "little"]
RESPONSES: dict[NoiseKind, str] = {
    "missing": "the labels miss entities, so training leans towards finding more",
    "extra": "the labels have too many entities, so training does not lean towards finding more",
    "little": "the labels look clean, so one network learns them as they are",
}

SAMPLE_WORDS = 15_000
FEWEST_ENTITIES = 200
# docs/benchmarks.md shows where real and injected noise falls beside these two.
MOST_STRAYS = 0.01
MOST_MISSED = 0.03
TIMES_AS_OFTEN_OUTSIDE = 3


@dataclass(frozen=True)
class NoiseEstimate:
    # Of the words that look most like names, the share that is O.
    missed: float
    # Of the entities, the share that does not look like a name, and is mostly O elsewhere.
    strays: float

    @property
    def kind(self) -> NoiseKind:
        if self.strays > MOST_STRAYS:
            return "extra"
        return "missing" if self.missed > MOST_MISSED else "little"

    def __str__(self) -> str:
        return (
            f"{self.missed:.1%} of the most name-like words have no label, "
            f"and {self.strays:.1%} of the entities look like strays"
        )


def choose_noise(
    setting: NoiseSetting, encoder: TransformerEncoder, corpus: Sequence[Passage]
) -> NoiseKind:
    """And say so in the log."""
    if setting != "auto":
        logger.info(f"The noise is set to '{setting}': {RESPONSES[setting]}.")
        return setting
    logger.info("Estimating the kind of noise")
    estimate = estimate_noise(encoder, corpus)
    kind = estimate.kind if estimate else "missing"
    logger.info(
        f"The noise is taken to be '{kind}': {RESPONSES[kind]}. "
        f"{estimate or 'There are too few entities to estimate it'}. If that is wrong, set "
        "--noise, or training.before_update.noise."
    )
    return kind


def estimate_noise(encoder: TransformerEncoder, corpus: Sequence[Passage]) -> NoiseEstimate | None:
    """None if there are too few entities to tell."""
    sample = next(group_by_size(random.Random(0).sample(corpus, len(corpus)), SAMPLE_WORDS))
    runs = [tag_runs(passage.certain_tags) for passage in sample]
    if sum(map(len, runs)) < FEWEST_ENTITIES:
        return None
    run_frozen_layers(encoder, [passage.words for passage in sample])
    likeness = entity_probabilities(encoder, sample)
    allowed = np.concatenate([passage.allowed for passage in sample])
    in_entity = ~allowed[:, OUTSIDE]
    likeliest = np.argsort(-likeness, kind="stable")[: in_entity.sum() // 4]
    by_passage = split_texts(likeness, list(map(len, sample)))
    mostly_outside, base_rate = strings_mostly_outside(corpus), in_entity.mean()
    is_stray = [
        passage.words[start:end] in mostly_outside and own[start:end].max() < base_rate
        for passage, own, entities in zip(sample, by_passage, runs, strict=True)
        for start, end in entities
    ]
    return NoiseEstimate(float(_is_outside(allowed)[likeliest].mean()), float(np.mean(is_stray)))


def strings_mostly_outside(corpus: Sequence[Passage]) -> set[Words]:
    """Those that are an entity somewhere, and O several times as often."""
    labelled = Counter(
        passage.words[start:end]
        for passage in corpus
        for start, end in tag_runs(passage.certain_tags)
    )
    prefixes = {string[:end] for string in labelled for end in range(1, len(string) + 1)}
    outside: Counter[Words] = Counter()
    for passage in corpus:
        words, is_outside = passage.words, _is_outside(passage.allowed).tolist()
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                if not (is_outside[end - 1] and words[start:end] in prefixes):
                    break
                outside[words[start:end]] += 1
    return {s for s, n in labelled.items() if outside[s] >= TIMES_AS_OFTEN_OUTSIDE * n}


def _is_outside(allowed: Allowed) -> NDArray[np.bool_]:
    return allowed[:, OUTSIDE] & (allowed.sum(axis=1) == 1)
