"""Reading from a pipeline and its config what a run needs, which a callback is not told."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.training.loop import create_train_batches
from spacy.util import registry, resolve_dot_names
from thinc.api import Config

from ..corpus.copies import Copies, without_dev_copies
from ..corpus.origin import Origin, origin_of
from ..corpus.passages import Passage, whole_records
from ..corpus.tags import OUTSIDE, TagSet, Words, labels_in, visible_words
from ..errors import NoisyNerError, require_at_least
from ..log import logger
from ..models.tagger import Tagger
from .batches import Batches
from .clean import Batcher, CleanSettings, draw_batches
from .corpus import create_corpus
from .label_rules import LabelRules, SetAside
from .trainer import Trainable, passages_of
from .treatments import NoiseKind


@dataclass(frozen=True)
class RunInputs:
    """What a run takes from the config and the corpora."""

    # The noisy labels as they are learned: after the label rules, with no copy of dev or clean.
    corpus: Sequence[Passage]
    batches: Batches
    # Their O excludes even a type that the corpus lacks, which a new head would otherwise invent.
    trial_batches: Batches
    # The training set as it was given.
    labelled: Sequence[Passage]
    origin: Origin | None
    records: Sequence[Words]
    dev: Sequence[Example]
    # The dev set and the clean set.
    trusted_sets: Sequence[Sequence[Passage]]
    # Each is a step, after the `n_steps` on the corpus.
    clean_batches: Sequence[Sequence[Passage]]
    # Makes of a batch what `corpus` is of the whole.
    to_passages: Callable[[Sequence[Example]], list[Passage]]
    # Of the training set, without end, for when spaCy's loop may not supply them.
    own_batches: Iterator[Sequence[Example]]
    steps_in_epoch: int
    n_steps: int
    eval_frequency: int
    patience: int
    seed: int
    noise: NoiseKind | None = None

    @property
    def texts(self) -> list[Words]:
        """All that the networks will read."""
        return [*(passage.words for passage in self.corpus), *self.clean_texts, *_texts(self.dev)]

    @property
    def trusted(self) -> list[Passage]:
        return [passage for each in self.trusted_sets for passage in each]

    @property
    def clean_texts(self) -> list[Words]:
        return [passage.words for batch in self.clean_batches for passage in batch]


def find_component(nlp: Language) -> Trainable:
    frozen = nlp.config["training"]["frozen_components"]
    found: list[Any] = [
        pipe for name, pipe in nlp.pipeline if isinstance(pipe, Trainable) and name not in frozen
    ]
    if len(found) != 1:
        raise NoisyNerError(
            f"This recipe trains one noisy_ner component, and the pipeline {nlp.pipe_names} has "
            f"{len(found)} that are not frozen. Change nlp.pipeline or training.frozen_components."
        )
    if not isinstance(found[0].model, Tagger):
        raise NoisyNerError(
            f"'{found[0].name}' is built on a tok2vec or a listener, and SCDL and `noisyner train` "
            "need networks that they can copy. Use spacy-noisyner.Tagger.v1, or remove "
            "[training.before_update] and run `spacy train`."
        )
    return found[0]


def resolve_corpora(config: Config) -> tuple[Any, ...]:
    """The train and dev readers of an interpolated config."""
    training = config["training"]
    return resolve_dot_names(config, [training["train_corpus"], training["dev_corpus"]])


def resolve_clean_corpus(config: Config, name: str | None) -> Any:
    return resolve_dot_names(config, [name])[0] if name else create_corpus(None)


def count_steps_in_epoch(config: Config, examples: Sequence[Example]) -> int:
    return sum(1 for _ in _batcher(config)(examples))


def has_fixed_batch_size(training: dict[str, Any]) -> bool:
    batcher = training["batcher"]
    counts_texts = batcher["@batchers"] == "spacy.batch_by_sequence.v1"
    return counts_texts and isinstance(batcher["size"], int)


def require_known_length(training: dict[str, Any]) -> None:
    """The loop of `spacy train` must not run out of batches before the run's last phases."""
    if training["max_epochs"] > 0 and not has_fixed_batch_size(training):
        raise NoisyNerError(
            "With this training.batcher the number of steps can differ between epochs, so `spacy "
            "train` could stop before the run is complete. Set training.max_epochs to 0 and give "
            "training.max_steps, or use `noisyner train`."
        )


def read_inputs(
    nlp: Language, component: Trainable, rules: LabelRules, clean_settings: CleanSettings
) -> RunInputs:
    """Gives the component's network any types that only the clean set has."""
    config, tagger = nlp.config.interpolate(), component.model
    training, batcher = config["training"], _batcher(config)
    seed = training["seed"] or 0
    train, dev = (list(corpus(nlp)) for corpus in resolve_corpora(config))
    clean = list(resolve_clean_corpus(config, clean_settings.corpus)(nlp))
    # `train --from` with no training set gives the clean set as both.
    is_clean_only = bool(component.earlier_labels) and _texts(train) == _texts(clean)
    in_train, in_clean = (labels_in(e.reference for e in side) for side in (train, clean))
    if in_clean - set(tagger.tag_set.labels):
        tagger.add_labels(sorted(in_clean))
    tag_set = tagger.tag_set
    n_words = sum(map(len, _texts(without_dev_copies(train, dev))))
    clean = without_dev_copies(clean, dev, "clean set")
    # spaCy's loop draws its batches from the corpus as it is, so each batch is cut too.
    copies = Copies(dev, passages_of(clean, tag_set), train)

    def without_copies(examples: Sequence[Example]) -> list[Passage]:
        return [part for whole in passages_of(examples, tag_set) for part in copies.cut_from(whole)]

    labelled = passages_of(train, tag_set)
    corpus = [] if is_clean_only else [p for whole in labelled for p in copies.cut_from(whole)]
    if clean:
        tagger.head.warn_of_unlearnable((example.reference for example in clean), "clean set")
    if clean and not is_clean_only:
        _report_clean_copies(n_words, sum(map(len, corpus)))
    set_aside = SetAside(rules, corpus, nlp.vocab.lang)
    set_aside.log()
    if training["patience"] and not dev:
        logger.warning(
            "Warning: training.patience has no score to watch without a dev set. Give one, or set "
            "it to 0."
        )
    steps_in_epoch = count_steps_in_epoch(config, train)
    known = set(component.earlier_labels)
    widen_noisy = _allowing(tag_set, known - in_train)
    widen_clean = _allowing(tag_set, known - in_train - in_clean)
    as_labelled = list(map(set_aside, corpus))
    corpus = list(map(widen_noisy, as_labelled))
    batch_size = math.ceil(len(corpus) / steps_in_epoch)
    clean_batches = draw_batches(clean, tag_set, batcher, clean_settings.epochs, seed)
    # A type that only dev has comes after the model's own, and counts as missed.
    unlearnable = labels_in(example.reference for example in dev) - set(tag_set.labels)
    trusted_tags = TagSet([*tag_set.labels, *sorted(unlearnable)])
    return RunInputs(
        corpus=corpus,
        batches=Batches(corpus, batch_size, seed),
        trial_batches=Batches(as_labelled, batch_size, seed),
        labelled=labelled,
        origin=origin_of(example.reference for example in train),
        records=whole_records(train),
        dev=dev,
        trusted_sets=[passages_of(side, trusted_tags) for side in (dev, clean)],
        clean_batches=[list(map(widen_clean, batch)) for batch in clean_batches],
        to_passages=lambda examples: [widen_noisy(set_aside(p)) for p in without_copies(examples)],
        own_batches=(batch for _, batch in create_train_batches(nlp, lambda _: train, batcher, 0)),
        steps_in_epoch=steps_in_epoch,
        n_steps=count_steps(training, steps_in_epoch) if corpus else 0,
        eval_frequency=training["eval_frequency"],
        patience=training["patience"],
        seed=seed,
    )


def count_steps(training: dict[str, Any], steps_in_epoch: int) -> int:
    require_at_least("training.eval_frequency", training["eval_frequency"], 1)
    limits = [n for n in (training["max_epochs"] * steps_in_epoch, training["max_steps"]) if n > 0]
    if not limits:
        raise NoisyNerError(
            "The learning rate's schedule needs the run's length. "
            "Set training.max_epochs or training.max_steps above 0."
        )
    return min(limits)


def _allowing(tag_set: TagSet, labels: set[str]) -> Callable[[Passage], Passage]:
    """Lets any O be one of these types, or labels that lack them would teach against them."""
    tags = [tag_set.begin_tag(label) + inside for label in labels for inside in (0, 1)]

    def widen(passage: Passage) -> Passage:
        allowed = passage.allowed.copy()
        allowed[:, tags] |= allowed[:, [OUTSIDE]]
        return Passage(passage.words, allowed)

    return widen if tags else lambda passage: passage


def _texts(examples: Sequence[Example]) -> list[Words]:
    return [visible_words(example.predicted) for example in examples]


def _report_clean_copies(n_words: int, n_left: int) -> None:
    if not n_left:
        raise NoisyNerError(
            "The clean set has every text of the training set, so no noisy label is left. Train "
            "on the clean file alone, with --recipe plain."
        )
    logger.info(
        f"The clean set replaces {n_words - n_left:,} of the training set's {n_words:,} words."
    )


def _batcher(config: Config) -> Batcher:
    return registry.resolve({"batcher": config["training"]["batcher"]})["batcher"]
