"""What is worth knowing about the corpora before training on them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from spacy.language import Language
from spacy.training import Example
from thinc.api import Config

from ..corpus.tags import labels_in, visible_words
from ..errors import NoisyNerError
from ..log import logger
from ..training.corpus import Corpus
from ..training.inputs import resolve_clean_corpus, resolve_corpora
from .setting_checks import clean_corpus_name


def read_corpora(config: Config, nlp: Language) -> list[list[Example]]:
    """The training, dev and clean sets of an interpolated config, each reported and checked."""
    corpora = *resolve_corpora(config), resolve_clean_corpus(config, clean_corpus_name(config))
    sides = []
    for side, corpus in zip(("training", "dev", "clean"), corpora, strict=True):
        examples = list(corpus(nlp))
        path = getattr(corpus, "path", None)
        if side == "training" or path:
            if isinstance(corpus, Corpus):
                logger.info(f"The {side} set, {path}:\n{corpus.account.summary()}")
            require_entities(examples, f"The {side} set {path or ''}".strip())
        sides.append(examples)
    train, dev, clean = sides
    _require_known_labels(train, clean, f"The clean set {getattr(corpora[-1], 'path', '')}")
    for warning in corpus_warnings([*train, *clean], dev):
        logger.warning(f"Warning: {warning}")
    return sides


def require_entities(examples: Sequence[Example], name: str) -> None:
    if not any(visible_words(example.reference) for example in examples):
        raise NoisyNerError(f"{name} is empty. Give a file with labelled text.")
    if not labels_in(example.reference for example in examples):
        raise NoisyNerError(
            f"{name} has no entities. Check its labels, or label raw text with `noisyner label`."
        )


def corpus_warnings(train: Sequence[Example], dev: Sequence[Example]) -> Iterator[str]:
    train_labels, dev_labels = (labels_in(e.reference for e in side) for side in (train, dev))
    spellings = defaultdict(list)
    for label in sorted(train_labels | dev_labels):
        spellings[label.casefold()].append(label)
    for labels in spellings.values():
        if len(labels) > 1:
            yield f"The labels {' and '.join(labels)} differ only in case, and count as different."
    if unlearnable := sorted(dev_labels - train_labels):
        yield f"Only the dev set has {', '.join(unlearnable)}, which the model cannot learn."
    if dev and (unmeasured := sorted(train_labels - dev_labels)):
        yield f"Only the training set has {', '.join(unmeasured)}: on dev, any found is wrong."


def _require_known_labels(train: Sequence[Example], clean: Sequence[Example], name: str) -> None:
    known, given = (labels_in(example.reference for example in side) for side in (train, clean))
    if new := sorted(given - known):
        raise NoisyNerError(
            f"{name} has {', '.join(new)}, and the training set has only "
            f"{', '.join(sorted(known))}. Spell them alike, or add examples to the training set."
        )
