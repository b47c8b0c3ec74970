"""Passes over a whole corpus, with progress."""

from collections.abc import Iterator, Sequence

from spacy.util import minibatch

from ..data.passages import Passage
from ..data.tags import Words
from ..models.decoding import LogProbs
from ..models.tagger import Tagger
from .log import Timer, logger

PASSAGES_AT_ONCE = 256


def predict_corpus(tagger: Tagger, corpus: Sequence[Passage]) -> Iterator[LogProbs]:
    timer = Timer()
    for i, batch in enumerate(minibatch(corpus, PASSAGES_AT_ONCE)):
        if timer.is_due():
            logger.info(f"Labelling the training set: {i * PASSAGES_AT_ONCE / len(corpus):.0%}")
        yield from tagger.predict([passage.words for passage in batch])


def run_frozen_layers(tagger: Tagger, texts: Sequence[Words]) -> None:
    timer = Timer()
    for share in tagger.encoder.remember(texts):
        if timer.is_due():
            logger.info(f"Running the frozen layers of {tagger.encoder.name}, once: {share:.0%}")
