"""How much each word looks like the names that are labelled elsewhere."""

import zlib
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from ..data.passages import Passage
from ..data.tags import OUTSIDE
from ..models.encoder import Encoder

N_FOLDS = 3


def entity_probabilities(encoder: Encoder, passages: Sequence[Passage]) -> NDArray[np.float64]:
    """From a linear model of the encoder's vectors, which never saw the word's own spelling.

    A term list is wrong about every mention of a string at once, so folds of sentences would leak.
    """
    # Loading a pipeline should not have to wait for scikit-learn.
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    encoder.set_mode(None)
    with torch.no_grad():
        vectors = encoder([passage.words for passage in passages]).numpy(force=True)
    vectors = scale(vectors.astype(np.float64))
    allowed = np.concatenate([passage.allowed for passage in passages])
    in_entity, is_known = ~allowed[:, OUTSIDE], ~allowed.all(axis=1)
    words = (word.lower().encode() for passage in passages for word in passage.words)
    folds = np.array([zlib.crc32(word) % N_FOLDS for word in words])
    probabilities = np.full(len(folds), in_entity.mean())
    for fold in set(folds):
        held_out, seen = folds == fold, is_known & (folds != fold)
        if len(set(in_entity[seen])) == 2:
            model = LogisticRegression(C=0.01, max_iter=1000).fit(vectors[seen], in_entity[seen])
            probabilities[held_out] = model.predict_proba(vectors[held_out])[:, 1]
    return probabilities
