"""What is worth knowing about the corpora before training on them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from spacy.language import Language
from spacy.training import Example
from thinc.api import Config

from ..corpus.tags import labelled_spans, labels_in, visible_words
from ..errors import NoisyNerError
from ..log import logger
from ..training.corpus import Corpus
from ..training.inputs import resolve_clean_corpus, resolve_corpora
from .setting_checks import clean_corpus_name

# A clean set of a few dozen sentences hardly ever lacks a type with this share of the entities.
COMMON_SHARE = 0.1


def read_corpora(
    config: Config, nlp: Language, learned: Collection[str] = ()
) -> list[list[Example]]:
    """The training, dev and clean sets of an interpolated config, each reported and checked.

    `learned` has the types of the model that the run goes on from.
    """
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
    name = f"The clean set {getattr(corpora[-1], 'path', '')}"
    _refuse_renamed_labels(train, clean, learned, name)
    for warning in corpus_warnings([*train, *clean], dev, learned):
        logger.warning(f"Warning: {warning}")
    return sides


def require_entities(examples: Sequence[Example], name: str) -> None:
    if not any(visible_words(example.reference) for example in examples):
        raise NoisyNerError(f"{name} is empty. Give a file with labelled text.")
    if not labels_in(example.reference for example in examples):
        raise NoisyNerError(
            f"{name} has no entities. Check its labels, or label raw text with `noisyner label`."
        )


def corpus_warnings(
    train: Sequence[Example], dev: Sequence[Example], learned: Collection[str] = ()
) -> Iterator[str]:
    train_labels, dev_labels = (labels_in(e.reference for e in side) for side in (train, dev))
    if learned and (new := sorted(train_labels.difference(learned))):
        yield f"The model has only {', '.join(learned)}, and learns {', '.join(new)} beside those."
    train_labels.update(learned)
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


def _refuse_renamed_labels(
    train: Sequence[Example], clean: Sequence[Example], learned: Collection[str], name: str
) -> None:
    """A clean set may add a type, but not in place of one of the training set's."""
    known = Counter(span.label_ for span in labelled_spans(example.reference for example in train))
    given = labels_in(example.reference for example in clean)
    new = sorted(given.difference(known, learned))
    lacks_common = any(
        n >= COMMON_SHARE * known.total() for k, n in known.items() if k not in given
    )
    if new and (lacks_common or set(map(str.casefold, new)) & set(map(str.casefold, known))):
        raise NoisyNerError(
            f"{name} has {', '.join(new)}, and the training set has only "
            f"{', '.join(sorted(known))}. Spell them alike. To add a type, give the clean set "
            "examples of the common ones too."
        )
