"""How much each word looks like the names that are labelled elsewhere."""

import zlib
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from ..corpus.grouping import group_by_size
from ..corpus.passages import Passage
from ..models.encoder import Encoder
from .log import Timer, logger

N_FOLDS = 3
WORDS_BETWEEN_LOG_LINES = 2000


def entity_probabilities(
    encoder: Encoder,
    passages: Sequence[Passage],
    in_entity: NDArray[np.bool_],
    is_known: NDArray[np.bool_],
) -> NDArray[np.float64]:
    """From a linear model of the encoder's vectors, which never saw the word's own spelling.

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
    groups = list(group_by_size([passage.words for passage in passages], WORDS_BETWEEN_LOG_LINES))
    timer, vectors = Timer(), []
    for i, texts in enumerate(groups):
        if timer.is_due():
            logger.info(f"Encoding a sample of the training set: {i / len(groups):.0%}")
        vectors.append(encoder(texts).numpy(force=True))
    return np.concatenate(vectors, dtype=np.float64)
