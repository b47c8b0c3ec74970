"""`noisyner audit`: from a corpus and a model, or predictions, to findings and their files."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.account import Account, printable
from ..corpus.language import blank_language, load_pipeline
from ..corpus.predicting import predictions as predict
from ..corpus.progress import with_progress
from ..corpus.reading import ReadOptions, read_docs
from ..corpus.tags import labels_in
from ..corrections.evidence import in_order_of
from ..errors import NoisyNerError
from ..pipeline.base import without_threshold
from ..training.label_rules import LabelRules
from ..training.results import MODEL
from .opinions import Opinions
from .result import Audit
from .run_record import RunRecord

Corpus = str | Path | Iterable[Doc]


@dataclass(frozen=True)
class AuditJob:
    train: Corpus
    model: str | Path | None = None
    predictions: Corpus | None = None
    lang: str | None = None
    options: ReadOptions = ReadOptions()  # noqa: RUF009
    say: Callable[[str], None] = lambda line: None

    @property
    def pipeline(self) -> str | None:
        if self.model and Path(self.model, MODEL).is_dir():
            return str(Path(self.model, MODEL))
        return str(self.model) if self.model else None

    def run(self) -> tuple[Audit, RunRecord | None]:
        if (self.pipeline is None) == (self.predictions is None):
            raise NoisyNerError(
                "An audit needs a model or predictions, and not both. Give a run's folder as "
                "--model, or the out-of-fold.spacy of `noisyner crossval` as --predictions."
            )
        if self.pipeline:
            return self._with_model(without_threshold(load_pipeline(self.pipeline)))
        nlp = blank_language(self.lang or "en")
        docs = self._read(self.train, nlp)
        # The reading flags are for the training file, and would misread a DocBin.
        is_docbin = _name(self.predictions, "").endswith(".spacy")
        reader = (
            replace(self, options=ReadOptions(strict=self.options.strict)) if is_docbin else self
        )
        found = reader._read(self.predictions or (), nlp)
        names = _name(self.train, "the corpus"), _name(self.predictions, "the predictions")
        self._require_labels(docs, labels_in(found), names[1], every=False)
        opinions = self._opinions(docs, in_order_of(docs, found, *names))
        # Predictions do not say how their models were trained, so assume the default recipe.
        rules = LabelRules(stop_word_rule=True, edge_rule=True, calendar_rule=True)
        return Audit(docs, opinions.without_set_aside(docs, rules, nlp.lang)), None

    def _with_model(self, nlp: Language) -> tuple[Audit, RunRecord | None]:
        if self.lang not in (None, nlp.lang):
            raise NoisyNerError(f"{self.model} is for '{nlp.lang}'. Leave out --lang {self.lang}.")
        docs, run = self._read(self.train, nlp), RunRecord.beside(nlp.path)
        known = {label for labels in nlp.pipe_labels.values() for label in labels}
        self._require_labels(docs, known, str(self.model), every=True)
        if run and (opinions := run.opinions_on(docs)):
            self.say(f"Using the final networks' probabilities, which {run.folder} has kept.")
        else:
            self.say(
                f"No run has kept probabilities for these words, so {self.pipeline} tags them."
            )
            opinions = self._opinions(docs, predict(nlp, docs))
            opinions = opinions.without_set_aside(docs, LabelRules.of_config(nlp.config), nlp.lang)
        return Audit(docs, opinions), run

    def _opinions(self, docs: Sequence[Doc], found: Sequence[Doc]) -> Opinions:
        if foreign := printable(", ".join(sorted(labels_in(found) - labels_in(docs)))):
            self.say(f"Warning: the corpus never has {foreign}, so those predictions are ignored.")
        return Opinions.from_predictions(docs, found)

    def _read(self, corpus: Corpus, nlp: Language) -> list[Doc]:
        if isinstance(corpus, str | Path):
            account = Account()
            docs = list(
                with_progress(read_docs(Path(corpus), nlp, self.options, account), "Reading")
            )
            self.say(f"{corpus}:\n{account.summary()}")
        else:
            docs = list(corpus)
        if not labels_in(docs):
            raise NoisyNerError(
                f"There are no entities in {_name(corpus, 'the docs')}. Give labelled text, such "
                "as `noisyner label` writes."
            )
        return docs

    def _require_labels(
        self, docs: Sequence[Doc], known: set[str], source: str, *, every: bool
    ) -> None:
        """Predictions may lack a rare label by chance, but a model must know them all."""
        labels = labels_in(docs)
        strange = labels - known
        if strange and (every or strange == labels):
            ours, theirs = (printable(", ".join(sorted(side))) for side in (strange, known))
            raise NoisyNerError(
                f"{_name(self.train, 'The corpus')} has {ours}, and {source} has only "
                f"[{theirs}], so all of those would look wrong. Use a model that was trained on "
                "these labels."
            )


def audit(
    train: Corpus,
    *,
    model: str | Path | None = None,
    predictions: Corpus | None = None,
    lang: str | None = None,
) -> Audit:
    """Find the wrong labels of `train`, by a run or pipeline, or by out-of-fold predictions."""
    return AuditJob(train, model, predictions, lang).run()[0]


def _name(corpus: Corpus | None, otherwise: str) -> str:
    return str(corpus) if isinstance(corpus, str | Path) else otherwise
