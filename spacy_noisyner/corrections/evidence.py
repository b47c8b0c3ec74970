"""A training set beside its out-of-fold predictions, and how it labels each string."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, count, pairwise

from spacy.tokens import Doc
from tqdm import tqdm

from ..corpus.docs import marks_of, record_starts
from ..corpus.normalization import text_key
from ..corpus.records import Place, show
from ..corpus.spelling import spelling
from .finding import SearchedText, Stretch, StringFinder, entities_of, overlapping

UNLABELLED = ""
# For each string, how many of its mentions have each label.
Usage = dict[str, Counter[str]]


@dataclass(frozen=True)
class Sample:
    """One training text. All offsets point into it."""

    text: SearchedText
    gold: list[Stretch]
    unknown: list[Stretch]
    predicted: list[Stretch]
    unknown_to_model: list[Stretch]
    # The number of the record that the text is, or is a sentence of.
    record: int

    def is_mention(self, place: Stretch) -> bool:
        """Whether the labels judge `place` by itself: it is known, and no part of an entity."""
        return not overlapping(self.unknown, place) and all(
            place.holds(entity) for entity in overlapping(self.gold, place)
        )

    def is_judged(self, place: Stretch) -> bool:
        return not (overlapping(self.unknown, place) or overlapping(self.unknown_to_model, place))

    def is_gold(self, entity: Stretch) -> bool:
        return entity in overlapping(self.gold, entity)


def in_order_of(
    train: Sequence[Doc], predictions: Sequence[Doc], train_name: str, predictions_name: str
) -> list[Doc]:
    """Texts are paired in any order and apart from white space, which some formats lose."""
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for index, doc in enumerate(train):
        waiting[_squeezed(doc)].append(index)
    # Some formats cannot hold a blank text, which has nothing to predict.
    partners = {index: train[index] for index in waiting[""]}
    for number, doc in enumerate(predictions, 1):
        if not (text := _squeezed(doc)):
            continue
        if not (indices := waiting.get(text)):
            raise Place(predictions_name, record=number).error(
                f"the text {show(doc.text)} is not in {train_name}, or not as often. Give the "
                "out-of-fold predictions for that file, which `noisyner crossval` writes."
            )
        partners[indices.popleft()] = doc
    if len(partners) < len(train):
        index = next(index for index in range(len(train)) if index not in partners)
        raise Place(train_name, record=index + 1).error(
            f"the text {show(train[index].text)} has no prediction in {predictions_name}. Give "
            "out-of-fold predictions for every text, which `noisyner crossval` writes."
        )
    return [partners[index] for index in range(len(train))]


def pair_up(
    train: Sequence[Doc], predictions: Sequence[Doc], train_name: str, predictions_name: str
) -> list[Sample]:
    partners = in_order_of(train, predictions, train_name, predictions_name)
    finder = StringFinder(spelling(s.text) for doc in (*train, *predictions) for s in doc.ents)
    samples, records = [], _record_numbers(train)
    for index, doc in enumerate(tqdm(train, unit=" texts", delay=2, leave=False, disable=None)):
        text, other = finder.search(doc), partners[index]
        predicted, unknown_to_model = (
            list(_moved(stretches, other.text, text.text))
            for stretches in (entities_of(other), _unknown(other))
        )
        labels = entities_of(doc), _unknown(doc)
        samples.append(Sample(text, *labels, predicted, unknown_to_model, records[index]))
    return samples


def count_usage(samples: Sequence[Sample]) -> Usage:
    usage: Usage = defaultdict(Counter)
    for sample in samples:
        labelled = {entity[:2] for entity in sample.gold}
        for entity in sample.gold:
            usage[sample.text.string_at(entity)][entity.label] += 1
        for string, places in sample.text.places.items():
            for place in places:
                if place[:2] not in labelled and sample.is_mention(place):
                    usage[string][UNLABELLED] += 1
    return usage


def count_records(samples: Sequence[Sample]) -> Counter[str]:
    """In how many records each string occurs."""
    return Counter(
        string
        for string, _ in {
            (string, sample.record)
            for sample in samples
            for string in (
                *sample.text.places,
                *map(sample.text.string_at, (*sample.gold, *sample.predicted)),
            )
        }
    )


def _record_numbers(train: Sequence[Doc]) -> list[int]:
    """A document's sentences are one record, and so are the copies of a record."""
    edges = [*compress(count(), record_starts(train)), len(train)]
    first_copy: dict[str, int] = {}
    numbers: list[int] = []
    for start, end in pairwise(edges):
        text = text_key("".join(doc.text for doc in train[start:end]))
        numbers += [first_copy.setdefault(text, start)] * (end - start)
    return numbers


def _squeezed(doc: Doc) -> str:
    return "".join(doc.text.split())


def _unknown(doc: Doc) -> list[Stretch]:
    text = doc.text
    marks = (mark for mark in marks_of(doc) if len(mark.labels) != 1)
    return [Stretch(m.start, m.end) for m in marks if not text[m.start : m.end].isspace()]


def _moved(stretches: Sequence[Stretch], source: str, target: str) -> Iterator[Stretch]:
    """From offsets in `source` to offsets in `target`, which differs only in white space."""
    if not stretches:
        return
    visible = (
        [i for i, char in enumerate(text) if not char.isspace()] for text in (source, target)
    )
    to_target = dict(zip(*visible, strict=True))
    for start, end, label in stretches:
        if offsets := [to_target[i] for i in range(start, end) if i in to_target]:
            yield Stretch(offsets[0], offsets[-1] + 1, label)
