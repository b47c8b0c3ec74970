"""The `noisy_ner` component."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer

from ..corpus.passages import whole_records
from ..corpus.tags import labels_in
from ..corpus.tokenizer import keep_tokenizer_linear
from ..errors import NoisyNerError
from ..models.tagger import Tagger
from ..models.tok2vec import Tok2VecTagger
from ..scoring.calibration import DEFAULT_CALIBRATION
from ..sources.ballots import Entity
from ..training.trainer import Trainer, passages_of, plain_trainer
from . import base, storage

DEFAULT_MODEL = {
    "@architectures": "spacy-noisyner.Tagger.v1",
    "encoder": {"@architectures": "spacy-noisyner.TransformerEncoder.v1"},
    "head": {"@architectures": "spacy-noisyner.LinearHead.v1"},
}


@Language.factory(
    "noisy_ner",
    assigns=base.ASSIGNS,
    default_config={"model": DEFAULT_MODEL, "threshold": 0.0, "scorer": base.SCORER},
    default_score_weights=base.SCORE_WEIGHTS,
)
def make_noisy_ner(
    nlp: Language,
    name: str,
    model: Tagger | Tok2VecTagger,
    scorer: Callable | None,
    threshold: float = 0.0,
) -> "NoisyNer":
    """The factory `noisy_ner`. spaCy gives `nlp` and `name`.

    model: The network.
    scorer: Scores a batch of Examples, for `nlp.evaluate`.
    threshold: Drop the entities whose confidence is below this.
    """
    keep_tokenizer_linear(nlp)
    return NoisyNer(nlp.vocab, model, name, scorer=scorer, threshold=threshold)


Language.get_factory_meta("noisy_ner").factory = base.NerFactoryName("noisy_ner")


class NoisyNer(base.EntityPipe):
    """Tags entities with one network, and leaves its training to `self.trainer`."""

    model: Tagger | Tok2VecTagger

    def __init__(
        self,
        vocab: Vocab,
        model: Tagger | Tok2VecTagger,
        name: str = "noisy_ner",
        *,
        scorer: Callable | None = None,
        threshold: float = 0.0,
    ) -> None:
        super().__init__(vocab, model, name, scorer=scorer, threshold=threshold)
        self.trainer: Trainer | None = None
        # The types of the trained network that `initialize` gave it, if any.
        self.earlier_labels: Sequence[str] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """A trainer holds the training set, so a pickle goes without it."""
        state = vars(self) | {"trainer": None, "scorer": self.scorer}
        return type(self), (self.vocab, self.model, self.name), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)

    @property
    def taggers(self) -> list[Tagger | Tok2VecTagger]:
        return [self.model]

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
        from_path: str | None = None,
    ) -> None:
        """Load the pretrained encoder and make a new head, or go on from a trained network.

        get_examples: Gives the whole training set, in the order of its file.
        nlp: The pipeline. It is not used.
        labels: The types to learn, if not those of the examples.
        from_path: A saved component's folder, such as `model-best/noisy_ner`. Its network, which
            must have this one's architecture, keeps its types and gains any new ones.
        """
        validate_get_examples(get_examples, "NoisyNer.initialize")
        labels = labels or sorted(labels_in(example.reference for example in get_examples()))
        if not labels:
            raise NoisyNerError(
                "The training examples have no entities, so there is nothing to learn. "
                "Check their labels, or label raw text with `noisyner label`."
            )
        references = (example.reference for example in get_examples())
        self.model.head.warn_of_unlearnable(references, "training set")
        self.earlier_labels = ()
        if from_path:
            self._go_on_from(Path(from_path), labels)
        elif isinstance(self.model, Tagger):
            self.model.initialize(labels, self.vocab.lang)
            if self.model.lexicon:
                examples = list(get_examples())
                passages = passages_of(examples, self.model.tag_set)
                self.model.lexicon.fit(passages, whole_records(examples))
        else:
            docs = (example.predicted for example in get_examples())
            self.model.initialize_for(labels, list(islice(filter(len, docs), 10)))
        self.trainer, self.calibration = None, DEFAULT_CALIBRATION

    def predict(self, docs: Iterable[Doc]) -> Sequence[Sequence[Entity]]:
        """The entities of each of `docs`, before calibration. The Docs are left as they are."""
        self._require_weights()
        docs = list(docs)
        return base.decode_entities(docs, self.model.tag_docs(docs), self.model.tag_set)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch. Unknown tokens teach nothing.

        examples: The batch.
        drop: The rate of dropout.
        sgd: Takes a step at once. Without one, the gradients add up until `finish_update`.
        losses: The batch's loss is added here, under the component's name.
        """
        self._require_weights()
        examples = list(examples)
        validate_examples(examples, "NoisyNer.update")
        self.trainer = self.trainer or plain_trainer(self.model)
        if not self.trainer.is_finished:
            # It was fitted to weights that are about to change.
            self.calibration = DEFAULT_CALIBRATION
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
        storage.save_calibration(self.calibration, Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        storage.load_tagger(self.model, Path(path))
        self.calibration = storage.load_calibration(Path(path))
        self.trainer = None
        return self

    def _go_on_from(self, path: Path, labels: Sequence[str]) -> None:
        if not isinstance(self.model, Tagger):
            raise NoisyNerError(
                "A network on a tok2vec goes on by spaCy's `source`, not from_path."
            )
        storage.load_tagger(self.model, path)
        self._require_weights()
        self.earlier_labels = self.labels
        self.model.add_labels(labels)

    def _require_weights(self) -> None:
        if not self.labels:
            raise NoisyNerError(f"'{self.name}' has no weights yet. Call nlp.initialize() first.")
