"""Which kind of noise a training set has, judged with no clean labels."""

import random
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray

from ..corpus.grouping import group_by_size
from ..corpus.passages import Passage
from ..corpus.tags import OUTSIDE, Words, tag_runs
from ..log import logger
from ..models.distributions import split_texts
from ..models.encoder import Encoder
from .log import progress

NoiseKind = Literal["missing", "extra", "little"]
NoiseSetting = Literal["auto", "missing", "extra", "little"]
RESPONSES: dict[NoiseKind, str] = {
    "missing": "training favours recall, to find more entities than the labels have",
    "extra": "training does not favour recall: every O is learned, and class_balance is 0",
    "little": "one network learns the labels plainly: no peer, and none of SCDL's settings",
}

USUAL_SAMPLE_WORDS, MOST_SAMPLE_WORDS = 15_000, 60_000
# Of entities, and of O words.
FEWEST_EXAMPLES = 200
FEWEST_SPURIOUS = 5
# benchmarks/noise_kinds.py shows where real and injected noise falls beside these shares.
MANY_SPURIOUS = 0.01
SOME_MISSED, MANY_MISSED = 0.03, 0.2
MANY_BORDERLINE = 0.2
BORDERLINE_LIKENESS = 0.2, 0.8
TIMES_AS_OFTEN_OUTSIDE = 3
N_FOLDS = 3
WORDS_AT_ONCE = 2000


@dataclass(frozen=True)
class NoiseEstimate:
    # Of the words that look most like names, the share that is O.
    missed: float
    # The entities that do not look like names, and are mostly O elsewhere.
    n_spurious: int
    n_entities: int
    # Of the words in entities, the share that is neither clearly a name nor clearly not one.
    borderline: float

    @property
    def spurious(self) -> float:
        return self.n_spurious / self.n_entities

    @property
    def kind(self) -> NoiseKind:
        # Spurious entities that stand well apart from the names are outvoted in plain training.
        if self.missed <= SOME_MISSED and self.borderline <= MANY_BORDERLINE:
            return "little"
        has_spurious = self.spurious > MANY_SPURIOUS and self.n_spurious >= FEWEST_SPURIOUS
        if has_spurious and self.missed <= MANY_MISSED:
            return "extra"
        return "missing" if self.missed > SOME_MISSED else "little"

    def __str__(self) -> str:
        return (
            f"{self.missed:.1%} of the most name-like words have no label, {self.spurious:.1%} of "
            f"the entities look spurious, and {self.borderline:.1%} of the labelled words are "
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
    is_spurious = [
        passage.words[start:end] in mostly_outside and bool(own[start:end].max() < base_rate)
        for passage, own, entities in zip(sample, by_passage, runs, strict=True)
        for start, end in entities
    ]
    missed = float(is_outside[is_known][likeliest].mean())
    low, high = BORDERLINE_LIKENESS
    borderline = float(((low < likeness) & (likeness < high))[in_entity].mean())
    return NoiseEstimate(missed, sum(is_spurious), len(is_spurious), borderline)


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


def entity_probabilities(
    encoder: Encoder,
    passages: Sequence[Passage],
    in_entity: NDArray[np.bool_],
    is_known: NDArray[np.bool_],
) -> NDArray[np.float64]:
    """How much each word looks like a name, to a linear probe that never saw its spelling.

    A term list is wrong about every mention of a string at once, so folds of sentences would leak.
    """
    # Every `spacy.load` would otherwise wait for these imports.
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    vectors = scale(_encode(encoder, passages))
    words = (word.lower().encode() for passage in passages for word in passage.words)
    folds = np.array([zlib.crc32(word) % N_FOLDS for word in words])
    probabilities = np.full(len(folds), in_entity[is_known].mean())
    for fold in set(folds):
        held_out, seen = folds == fold, is_known & (folds != fold)
        if len(set(in_entity[seen])) == 2:
            model = LogisticRegression(C=0.01, max_iter=1000).fit(vectors[seen], in_entity[seen])
            probabilities[held_out] = model.predict_proba(vectors[held_out])[:, 1]
    return probabilities


@torch.no_grad()
def _encode(encoder: Encoder, passages: Sequence[Passage]) -> NDArray[np.float64]:
    """This fills no cache, so that a run is the same with an estimate and without."""
    encoder.set_mode(None)
    groups = list(group_by_size([passage.words for passage in passages], WORDS_AT_ONCE))
    texts = progress("Encoding a sample of the training set", len(groups), "batch", groups)
    return np.concatenate([encoder(each).numpy(force=True) for each in texts], dtype=np.float64)
