"""The `noisy_ner` component."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Config, Optimizer

from ..data.tags import OUTSIDE, labels_in, tag_runs, visible_tokens, visible_words
from ..errors import NoisyNerError
from ..models.decoding import LogProbs, best_valid_tags, span_confidence
from ..models.tagger import Tagger
from ..training.trainer import PlainTrainer, Trainer
from . import storage

DEFAULT_CONFIG = """
[model]
@architectures = "spacy-noisyner.Tagger.v1"

[model.encoder]
@architectures = "spacy-noisyner.TransformerEncoder.v1"

[model.head]
@architectures = "spacy-noisyner.LinearHead.v1"

[scorer]
@scorers = "spacy-noisyner.EntityScorer.v1"
"""

if not Span.has_extension("confidence"):
    Span.set_extension("confidence", default=None)


@Language.factory(
    "noisy_ner",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config=dict(Config().from_str(DEFAULT_CONFIG)),
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_noisy_ner(nlp: Language, name: str, model: Tagger, scorer: Callable | None) -> "NoisyNer":
    return NoisyNer(nlp.vocab, model, name, scorer=scorer)


class NoisyNer(TrainablePipe):
    """Tags entities with one network, and leaves its training to `self.trainer`."""

    model: Tagger

    def __init__(
        self,
        vocab: Vocab,
        model: Tagger,
        name: str = "noisy_ner",
        *,
        scorer: Callable | None = None,
    ) -> None:
        self.vocab = vocab
        self.model = model
        self.name = name
        self.scorer = scorer
        self.cfg: dict[str, Any] = {}
        self.trainer: Trainer | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return self.model.tag_set.labels

    @property
    def label_data(self) -> tuple[str, ...]:
        return self.labels

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
    ) -> None:
        validate_get_examples(get_examples, "NoisyNer.initialize")
        labels = labels or sorted(labels_in(example.reference for example in get_examples()))
        if not labels:
            raise NoisyNerError(
                "The training examples have no entities, so there is nothing to learn. "
                "Check their labels, or label raw text with `noisyner label`."
            )
        self.model.initialize(labels, self.vocab.lang)
        self.trainer = None

    def predict(self, docs: Iterable[Doc]) -> list[LogProbs]:
        self._require_weights()
        return self.model.predict([visible_words(doc) for doc in docs])

    def set_annotations(self, docs: Iterable[Doc], scores: Sequence[LogProbs]) -> None:
        for doc, log_probs in zip(docs, scores, strict=True):
            found = self._find_entities(doc, log_probs)
            unset = [doc[token.i : token.i + 1] for token in doc if not token.ent_iob]
            doc.set_ents([], outside=unset, default="unmodified")
            doc.set_ents([span for span, _ in found], default="unmodified")
            for span, confidence in found:
                span._.confidence = confidence

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        self._require_weights()
        examples = list(examples)
        validate_examples(examples, "NoisyNer.update")
        self.trainer = self.trainer or PlainTrainer(self.model)
        losses = {} if losses is None else losses
        losses[self.name] = losses.get(self.name, 0.0) + self.trainer.update(examples, drop)
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        if self.trainer:
            self.trainer.finish_update(sgd)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        storage.save_tagger(self.model, Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "NoisyNer":
        storage.load_tagger(self.model, Path(path))
        self.trainer = None
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return storage.tagger_to_bytes(self.model)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "NoisyNer":
        storage.tagger_from_bytes(self.model, bytes_data)
        self.trainer = None
        return self

    def _require_weights(self) -> None:
        if not self.labels:
            raise NoisyNerError(f"'{self.name}' has no weights yet. Call nlp.initialize() first.")

    def _find_entities(self, doc: Doc, log_probs: LogProbs) -> list[tuple[Span, float]]:
        tokens = visible_tokens(doc)
        # An earlier component's entities and blocked tokens stay, so decode around them.
        taken = np.array([token.ent_iob_ in ("B", "I") for token in doc], dtype=bool)
        places = np.array([token.i for token in tokens], dtype=np.int64)
        free = log_probs.copy()
        free[taken[places], OUTSIDE + 1 :] = -np.inf
        # Nor may an entity reach across a blank token that is taken.
        free[1:][np.diff(np.cumsum(taken)[places]) > 0, 2::2] = -np.inf
        tags = best_valid_tags(free)
        return [
            (
                Span(
                    doc,
                    places[start],
                    places[end - 1] + 1,
                    self.model.tag_set.label_of(tags[start]),
                ),
                span_confidence(log_probs, tags[start], start, end),
            )
            for start, end in tag_runs(tags)
        ]
