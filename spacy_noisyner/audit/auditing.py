"""From a corpus and a model, or predictions, to an audit."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.account import Account, printable
from ..corpus.language import blank_language, load_pipeline
from ..corpus.options import NO_OPTIONS, ReadOptions
from ..corpus.predicting import predictions as predict
from ..corpus.progress import with_progress
from ..corpus.reading import read_docs
from ..corpus.tags import labels_in
from ..corrections.evidence import in_order_of
from ..errors import NoisyNerError
from ..log import logger
from ..pipeline.base import without_threshold
from ..training.results import MODEL
from .opinions import Opinions
from .result import Audit
from .run_record import RunRecord

Corpus = str | Path | Iterable[Doc]


def audit(
    train: Corpus,
    *,
    model: str | Path | None = None,
    predictions: Corpus | None = None,
    lang: str | None = None,
    options: ReadOptions = NO_OPTIONS,
) -> Audit:
    """Find the labels that look wrong.

    train: The labelled text to check: a path, or Docs.
    model: A finished run's folder, or any pipeline.
    predictions: In place of `model`, out-of-fold predictions for the same texts.
    lang: With `predictions`, the language's code, if it is not "en".
    options: How to read the files.
    """
    if (pipeline := pipeline_of(model)) and predictions is None:
        return _against_model(train, pipeline, lang, options)
    if predictions is not None and not pipeline:
        return _against_predictions(train, predictions, blank_language(lang or "en"), options)
    raise NoisyNerError(
        "An audit needs a model or predictions, and not both. Give a run's folder as --model, or "
        "the out-of-fold.spacy of `noisyner crossval` as --predictions."
    )


def pipeline_of(model: str | Path | None) -> str | None:
    """A run's folder stands for the pipeline in it."""
    if model and Path(model, MODEL).is_dir():
        return str(Path(model, MODEL))
    return str(model) if model else None


def _against_model(train: Corpus, pipeline: str, lang: str | None, options: ReadOptions) -> Audit:
    nlp = without_threshold(load_pipeline(pipeline))
    if lang not in (None, nlp.lang):
        raise NoisyNerError(f"{pipeline} is for '{nlp.lang}'. Leave out --lang {lang}.")
    docs, run = _read(train, nlp, options), RunRecord.beside(nlp.path)
    known = {label for labels in nlp.pipe_labels.values() for label in labels}
    if strange := labels_in(docs) - known:
        raise _other_labels(train, strange, pipeline, known)
    if run and (opinions := run.opinions_on(docs)):
        logger.info(f"Using the final networks' probabilities, which {run.folder} has kept.")
        return Audit(docs, opinions, run)
    logger.info(f"No run has kept probabilities for these words, so {pipeline} tags them.")
    return Audit(docs, _opinions(docs, predict(nlp, docs), nlp), run)


def _against_predictions(
    train: Corpus, predictions: Corpus, nlp: Language, options: ReadOptions
) -> Audit:
    docs = _read(train, nlp, options)
    names = _name(train, "the corpus"), _name(predictions, "the predictions")
    found = _read(predictions, nlp, options.for_second_file(names[1]))
    # Unlike a model, predictions may lack a rare label by chance.
    if labels_in(docs).isdisjoint(labels_in(found)):
        raise _other_labels(train, labels_in(docs), names[1], labels_in(found))
    return Audit(docs, _opinions(docs, in_order_of(docs, found, *names), nlp))


def _opinions(docs: Sequence[Doc], found: Sequence[Doc], nlp: Language) -> Opinions:
    if foreign := _listed(labels_in(found) - labels_in(docs)):
        logger.info(f"Warning: the corpus never has {foreign}, so those predictions are ignored.")
    return Opinions.from_predictions(docs, found).without_set_aside(docs, nlp.config)


def _read(corpus: Corpus, nlp: Language, options: ReadOptions) -> list[Doc]:
    if isinstance(corpus, str | Path):
        account = Account()
        docs = list(with_progress(read_docs(Path(corpus), nlp, options, account), "Reading"))
        logger.info(f"{corpus}:\n{account.summary()}")
    else:
        docs = list(corpus)
    if not labels_in(docs):
        raise NoisyNerError(
            f"There are no entities in {_name(corpus, 'the docs')}. Give labelled text, such as "
            "`noisyner label` writes."
        )
    return docs


def _other_labels(train: Corpus, strange: set[str], source: str, known: set[str]) -> NoisyNerError:
    return NoisyNerError(
        f"{_name(train, 'The corpus')} has {_listed(strange)}, and {source} has only "
        f"[{_listed(known)}], so all of those would look wrong. Use a model that was trained on "
        "these labels."
    )


def _listed(labels: set[str]) -> str:
    return printable(", ".join(sorted(labels)))


def _name(corpus: Corpus, otherwise: str) -> str:
    return str(corpus) if isinstance(corpus, str | Path) else otherwise
