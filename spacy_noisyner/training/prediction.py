"""Passes over a whole corpus, with progress."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from spacy.util import minibatch

from ..corpus.passages import Passage
from ..corpus.tags import Words
from ..models.distributions import TagDistribution
from ..models.encoder import Encoder
from ..models.tagger import Tagger
from .log import progress

PASSAGES_AT_ONCE = 256


def predict_corpus(tagger: Tagger, corpus: Sequence[Passage]) -> Iterator[TagDistribution]:
    """One distribution for each batch of passages."""
    passages = progress("Labelling", len(corpus), "text", corpus)
    for batch in minibatch(passages, PASSAGES_AT_ONCE):
        yield tagger.predict([passage.words for passage in batch])


def tag_probabilities(tagger: Tagger, corpus: Sequence[Passage]) -> NDArray[np.float16]:
    batches = predict_corpus(tagger, corpus)
    return np.concatenate([batch.log_marginals().exp().half().cpu().numpy() for batch in batches])


def run_frozen_layers(encoder: Encoder, texts: Sequence[Words]) -> None:
    with progress(f"Running the frozen layers of {encoder.name}, once", 100, "%") as bar:
        for share in encoder.remember(texts):
            bar.update(round(100 * share) - bar.n)
