"""The `ner_ensemble` component."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ..corpus.tokenizer import keep_tokenizer_linear
from ..errors import NoisyNerError
from ..models.tagger import Tagger
from ..scoring.calibration import DEFAULT_CALIBRATION
from ..sources.ballots import Entity, elect
from . import base, storage

# What votes first: the folds of each recipe, or the recipes of each fold.
Order = Literal["folds", "recipes"]


@Language.factory(
    "ner_ensemble",
    assigns=base.ASSIGNS,
    default_config={"order": "folds", "threshold": 0.0, "scorer": base.SCORER},
    default_score_weights=base.SCORE_WEIGHTS,
)
def make_ner_ensemble(
    nlp: Language, name: str, order: Order, scorer: Callable | None, threshold: float = 0.0
) -> "NerEnsemble":
    """The factory `ner_ensemble`. spaCy gives `nlp` and `name`.

    order: What votes first: each recipe's "folds", or each fold's "recipes".
    scorer: Scores a batch of Examples, for `nlp.evaluate`.
    threshold: Drop the entities whose confidence is below this.
    """
    keep_tokenizer_linear(nlp)
    return NerEnsemble(nlp.vocab, name, order=order, scorer=scorer, threshold=threshold)


Language.get_factory_meta("ner_ensemble").factory = base.NerFactoryName("ner_ensemble")


@dataclass(frozen=True)
class Member:
    recipe: str
    fold: int
    config: dict[str, Any]
    tagger: Tagger


class NerEnsemble(base.EntityPipe):
    """Holds trained networks, and votes on their entities in two rounds. It does not train."""

    def __init__(
        self,
        vocab: Vocab,
        name: str = "ner_ensemble",
        *,
        order: Order = "folds",
        scorer: Callable | None = None,
        threshold: float = 0.0,
    ) -> None:
        super().__init__(vocab, None, name, scorer=scorer, threshold=threshold)
        self.order = order
        self.members: list[Member] = []

    @property
    def is_trainable(self) -> bool:
        return False

    @property
    def taggers(self) -> list[Tagger]:
        return [member.tagger for member in self.members]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({label for m in self.members for label in m.tagger.tag_set.labels}))

    @property
    def label_data(self) -> None:
        return None

    def add_member(self, nlp: Language, *, recipe: str = "", fold: int = 1) -> None:
        """Add a network to vote.

        nlp: A pipeline with one trained `noisy_ner`. Its network is shared, not copied.
        recipe: Members with the same name here are the folds of one recipe.
        fold: Members with the same number here held out the same fold.
        """
        names = [name for name in nlp.pipe_names if nlp.get_pipe_meta(name).factory == "noisy_ner"]
        models = [getattr(nlp.get_pipe(name), "model", None) for name in names]
        if len(models) != 1 or not isinstance(models[0], Tagger) or not models[0].tag_set.labels:
            raise NoisyNerError(
                f"The pipeline {nlp.pipe_names} cannot join an ensemble. Give one with a single "
                "trained noisy_ner, whose model is a spacy-noisyner.Tagger.v1."
            )
        config = nlp.config.interpolate()["components"][names[0]]["model"]
        self.members.append(Member(recipe, fold, config, models[0]))
        self.calibration = DEFAULT_CALIBRATION

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """The members come trained."""

    def update(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, float]:
        """The members stay as they are while the rest of a pipeline trains."""
        return kwargs.get("losses") or {}

    def predict(self, docs: Iterable[Doc]) -> Sequence[Sequence[Entity]]:
        if not self.members:
            raise NoisyNerError(
                f"'{self.name}' has no members. Build it with `noisyner crossval`, "
                "`noisyner ensemble` or add_member."
            )
        docs = list(docs)
        groups = defaultdict(list)
        for member in self.members:
            tagger = member.tagger
            found = base.decode_entities(docs, tagger.tag_docs(docs), tagger.tag_set)
            groups[member.recipe if self.order == "folds" else member.fold].append(found)
        return [
            elect([elect([found[i] for found in group]) for group in groups.values()])
            for i in range(len(docs))
        ]

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        members = [
            {"recipe": m.recipe, "fold": m.fold, "model": storage.with_public_encoders(m.config)}
            for m in self.members
        ]
        storage.write_cfg(Path(path), members=members)
        storage.save_calibration(self.calibration, Path(path))
        for number, member in enumerate(self.members, 1):
            storage.save_tagger(member.tagger, Path(path, f"member-{number}"))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        members = []
        for number, saved in enumerate(storage.read_cfg(Path(path))["members"], 1):
            tagger = registry.resolve({"model": saved["model"]})["model"]
            storage.load_tagger(tagger, Path(path, f"member-{number}"))
            members.append(Member(saved["recipe"], saved["fold"], saved["model"], tagger))
        self.members = members
        self.calibration = storage.load_calibration(Path(path))
        return self
