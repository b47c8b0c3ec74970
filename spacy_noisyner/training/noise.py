"""Which kind of noise a training set has, judged with no clean labels."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..corpus.passages import Passage
from ..corpus.tags import OUTSIDE, Words, tag_runs
from ..models.distributions import split_texts
from ..models.encoder import Encoder
from .log import logger
from .probe import entity_probabilities

NoiseKind = Literal["missing", "extra", "little"]
NoiseSetting = Literal["auto", "missing", "extra", "little"]
RESPONSES: dict[NoiseKind, str] = {
    "missing": "training leans towards finding more entities than the labels have",
    "extra": "training does not lean towards more entities: no doubts, and class_balance is 0",
    "little": "one network learns the labels plainly: no peer, and none of SCDL's settings",
}

USUAL_SAMPLE_WORDS, MOST_SAMPLE_WORDS = 15_000, 60_000
# Of entities, and of O words.
FEWEST_EXAMPLES = 200
FEWEST_STRAYS = 5
# docs/benchmarks.md shows where real and injected noise falls beside these shares.
MANY_STRAYS = 0.01
SOME_MISSED, MANY_MISSED = 0.03, 0.2
MANY_BORDERLINE = 0.2
BORDERLINE_LIKENESS = 0.2, 0.8
TIMES_AS_OFTEN_OUTSIDE = 3


@dataclass(frozen=True)
class NoiseEstimate:
    # Of the words that look most like names, the share that is O.
    missed: float
    # The entities that do not look like names, and are mostly O elsewhere.
    n_strays: int
    n_entities: int
    # Of the words in entities, the share that is neither clearly a name nor clearly not one.
    borderline: float

    @property
    def strays(self) -> float:
        return self.n_strays / self.n_entities

    @property
    def kind(self) -> NoiseKind:
        # Strays that stand well apart from the names are outvoted in plain training.
        if self.missed <= SOME_MISSED and self.borderline <= MANY_BORDERLINE:
            return "little"
        has_strays = self.strays > MANY_STRAYS and self.n_strays >= FEWEST_STRAYS
        if has_strays and self.missed <= MANY_MISSED:
            return "extra"
        return "missing" if self.missed > SOME_MISSED else "little"

    def __str__(self) -> str:
        return (
            f"{self.missed:.1%} of the most name-like words have no label, {self.strays:.1%} of "
            f"the entities look like strays, and {self.borderline:.1%} of the labelled words are "
            "borderline. Their types were not checked"
        )


def choose_noise(setting: NoiseSetting, encoder: Encoder, corpus: Sequence[Passage]) -> NoiseKind:
    if setting != "auto":
        logger.info(f"The noise is set to '{setting}', so {RESPONSES[setting]}.")
        return setting
    logger.info("Estimating the kind of noise")
    estimate = estimate_noise(encoder, corpus)
    kind = estimate.kind if estimate else "missing"
    too_few = (
        f"An estimate needs {FEWEST_EXAMPLES} entities and as many O words in a sample of up to "
        f"{MOST_SAMPLE_WORDS:,} words"
    )
    logger.info(
        f"{estimate or too_few}. The noise is taken to be '{kind}', so {RESPONSES[kind]}. "
        "To choose for yourself, set --noise or training.before_update.noise."
    )
    return kind


def estimate_noise(encoder: Encoder, corpus: Sequence[Passage]) -> NoiseEstimate | None:
    """None if there are too few labels to tell."""
    sample = _draw_sample(corpus)
    runs = [tag_runs(passage.certain_tags) for passage in sample]
    allowed = np.concatenate([passage.allowed for passage in sample])
    in_entity = ~allowed[:, OUTSIDE]
    is_outside = np.concatenate([passage.is_outside for passage in sample])
    if min(sum(map(len, runs)), is_outside.sum()) < FEWEST_EXAMPLES:
        return None
    is_known = in_entity | is_outside
    likeness = entity_probabilities(encoder, sample, in_entity, is_known)
    likeliest = np.argsort(-likeness[is_known], kind="stable")[: in_entity.sum() // 4]
    by_passage = split_texts(likeness, list(map(len, sample)))
    mostly_outside, base_rate = strings_mostly_outside(corpus), in_entity[is_known].mean()
    is_stray = [
        passage.words[start:end] in mostly_outside and bool(own[start:end].max() < base_rate)
        for passage, own, entities in zip(sample, by_passage, runs, strict=True)
        for start, end in entities
    ]
    missed = float(is_outside[is_known][likeliest].mean())
    low, high = BORDERLINE_LIKENESS
    borderline = float(((low < likeness) & (likeness < high))[in_entity].mean())
    return NoiseEstimate(missed, sum(is_stray), len(is_stray), borderline)


def _draw_sample(corpus: Sequence[Passage]) -> list[Passage]:
    sample: list[Passage] = []
    n_words = n_entities = 0
    for passage in random.Random(0).sample(corpus, len(corpus)):
        n_words += len(passage)
        if n_words > (USUAL_SAMPLE_WORDS if n_entities >= FEWEST_EXAMPLES else MOST_SAMPLE_WORDS):
            break
        sample.append(passage)
        n_entities += len(tag_runs(passage.certain_tags))
    return sample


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
        words, is_outside = passage.words, passage.is_outside.tolist()
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                if not (is_outside[end - 1] and words[start:end] in prefixes):
                    break
                outside[words[start:end]] += 1
    return {s for s, n in labelled.items() if outside[s] >= TIMES_AS_OFTEN_OUTSIDE * n}
