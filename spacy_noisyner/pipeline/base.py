"""What the components that find entities have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model

from ..corpus.confidence import forget_confidences
from ..corpus.docs import model_input
from ..corpus.tags import OUTSIDE, Allowed, TagSet, tag_runs, visible_tokens
from ..corrections.finding import entities_of, stretch_of
from ..errors import require_share
from ..models.distributions import TagDistribution, split_texts
from ..models.tagger import Tagger
from ..models.tok2vec import Tok2VecTagger
from ..scoring.calibration import Calibration, fit_calibration
from ..scoring.scores import judged_predictions
from ..sources.ballots import Entity
from . import storage

CALIBRATION_BATCH = 128
ASSIGNS = ["doc.ents", "token.ent_iob", "token.ent_type"]
SCORER = {"@scorers": "spacy-noisyner.EntityScorer.v1"}
SCORE_WEIGHTS = {"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None}


class NerFactoryName(str):
    """A factory's name that also equals "ner".

    `spacy evaluate --displacy-path` and `spacy debug data` look at entities only if a pipeline
    has a factory of that name, whatever its components assign.
    """

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return other in (str(self), "ner")

    def __ne__(self, other: object) -> bool:
        return not self == other


class EntityPipe(TrainablePipe):
    """A subclass gives `taggers`, `predict`, `to_disk` and `from_disk`."""

    def __init__(
        self, vocab: Vocab, model: Any, name: str, *, scorer: Callable | None, threshold: float
    ) -> None:
        self.vocab = vocab
        self.model = model
        self.name = name
        self.scorer = scorer
        self.threshold = require_share("threshold", threshold)
        self.calibration: Calibration | None = None
        self.cfg: dict[str, Any] = {}

    @property
    def taggers(self) -> Sequence[Tagger | Tok2VecTagger]:
        """The component's networks."""
        raise NotImplementedError

    def calibrate(self, examples: Iterable[Example]) -> bool:
        """Fit `span._.confidence` to clean labels. The fewer they are, the nearer the default.

        examples: Texts that the component has not learned from, with their true entities.
        RETURNS: Whether it found any entity in them. If not, nothing has changed.
        """
        if outcomes := list(self.judge(examples)):
            entities, right = zip(*outcomes, strict=True)
            self.calibration = fit_calibration(entities, right)
        return bool(outcomes)

    def judge(self, examples: Iterable[Example]) -> Iterator[tuple[Entity, bool]]:
        """Each prediction, before calibration and the threshold, and whether `examples` have it."""
        for batch in minibatch(examples, CALIBRATION_BATCH):
            docs = [model_input(example.predicted, vocab=self.vocab) for example in batch]
            self._set_entities(docs, self.predict(docs))
            for doc, example in zip(docs, batch, strict=True):
                gold = set(entities_of(example.reference))
                for span in judged_predictions(Example(doc, example.reference)):
                    entity = Entity(span.start, span.end, span.label_, span._.confidence)
                    yield entity, stretch_of(span) in gold

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[Sequence[Entity]]) -> None:
        if calibrated := self.calibration:
            found = [[e._replace(confidence=calibrated(e)) for e in own] for own in found]
        self._set_entities(
            docs, [[e for e in own if e.confidence >= self.threshold] for own in found]
        )

    def _set_entities(self, docs: Iterable[Doc], found: Sequence[Sequence[Entity]]) -> None:
        for doc, entities in zip(docs, found, strict=True):
            forget_confidences(doc, but=doc.ents)
            spans = [Span(doc, entity.start, entity.end, entity.label) for entity in entities]
            unset = [doc[token.i : token.i + 1] for token in doc if not token.ent_iob]
            doc.set_ents([], outside=unset, default="unmodified")
            doc.set_ents(spans, default="unmodified")
            for span, entity in zip(spans, entities, strict=True):
                span._.confidence = entity.confidence

    def use_params(self, params: dict) -> Iterator[None]:
        """Thinc keeps averages only for its own models."""
        with self.model.use_params(params) if isinstance(self.model, Model) else nullcontext():
            yield

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return storage.folder_to_bytes(self.to_disk)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        storage.folder_from_bytes(bytes_data, self.from_disk)
        return self


def threshold_of(nlp: Language) -> float:
    return max([0.0, *(pipe.threshold for _, pipe in nlp.pipeline if isinstance(pipe, EntityPipe))])


def without_threshold(nlp: Language) -> Language:
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, EntityPipe):
            pipe.threshold = 0.0
    return nlp


def decode_entities(
    docs: Sequence[Doc], distribution: TagDistribution, tag_set: TagSet
) -> list[list[Entity]]:
    """The best entities of each doc, round those that an earlier component has set.

    docs: The texts.
    distribution: What a network gives for their visible words.
    tag_set: That network's tags.
    """
    if not docs:
        return []
    places = [[token.i for token in visible_tokens(doc)] for doc in docs]
    allowed = [_free_tags(doc, own, len(tag_set)) for doc, own in zip(docs, places, strict=True)]
    best = split_texts(distribution.best_tags(np.concatenate(allowed)), distribution.lengths)
    found: list[list[Entity]] = []
    offset = 0
    for tags, own in zip(best, places, strict=True):
        found.append([])
        for start, end in tag_runs(tags):
            tag = int(tags[start])
            confidence = distribution.span_confidence(
                tag, offset + start, offset + end, ends_text=end == len(tags)
            )
            found[-1].append(
                Entity(own[start], own[end - 1] + 1, tag_set.label_of(tag), confidence)
            )
        offset += len(tags)
    return found


def _free_tags(doc: Doc, places: list[int], n_tags: int) -> Allowed:
    # Blocked tokens have the tag B too.
    taken = np.array([token.ent_iob_ in ("B", "I") for token in doc], dtype=bool)
    allowed = np.ones((len(places), n_tags), dtype=bool)
    allowed[taken[places], OUTSIDE + 1 :] = False
    # Nor may an entity reach across a blank token that is taken.
    allowed[1:][np.diff(np.cumsum(taken)[places]) > 0, 2::2] = False
    return allowed
