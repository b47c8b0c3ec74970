"""Derives the dictionaries from a training set's labels and its out-of-fold predictions.

Each error of the predictions proposes an entry. It is kept if the labels nearly always agree with
it, and if it does far more good than harm to the predictions. Exact entries are not in the paper:
every labelled string proposes one. No entry holds a string that only a record or two have.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..errors import NoisyNerError
from .applying import Dictionaries
from .entries import EXACT, FEWEST_RECORDS, MISSING, REDUNDANT, WRONG, Correction
from .evidence import UNLABELLED, Sample, Usage, count_records
from .finding import Stretch, covering, overlapping


class Counts(NamedTuple):
    # The places in the training set that the entry is about, and those labelled as it says.
    mentions: int
    agreeing: int
    # The errors that it mends in the predictions, and those that it makes.
    fixes: int = 0
    breaks: int = 0


@dataclass(frozen=True)
class Thresholds:
    min_count: int = 2
    min_share: float = 0.8
    min_records: int = FEWEST_RECORDS

    def __post_init__(self) -> None:
        if self.min_count < 1:
            raise NoisyNerError(f"The minimum count is {self.min_count}. Use 1 or more.")
        if not 0.5 < self.min_share <= 1:
            raise NoisyNerError(
                f"The minimum share is {self.min_share}. Use a number above 0.5, up to 1."
            )

    def labels_agree(self, counts: Counts) -> bool:
        enough = counts.agreeing >= self.min_count
        return enough and counts.agreeing / counts.mentions >= self.min_share

    def helps(self, counts: Counts) -> bool:
        return counts.fixes > 0 and counts.fixes / (counts.fixes + counts.breaks) >= self.min_share


Counted = dict[Correction, Counts]


def derive_corrections(
    samples: Sequence[Sample], usage: Usage, thresholds: Thresholds, *, exact: bool = False
) -> Counted:
    """Kind by kind as they apply, each from the errors that the kinds before it leave."""
    records = count_records(samples)

    def eligible(proposed: Iterable[Correction]) -> list[Correction]:
        counted = (
            replace(e, records=min(records[e.string], records[e.new_string or e.string]))
            for e in _distinct(proposed)
        )
        return [entry for entry in counted if (entry.records or 0) >= thresholds.min_records]

    wrong = _count_in_context(eligible(_propose_wrong(samples)), samples)
    wrong, samples = _select(wrong, samples, thresholds, thresholds.helps)

    settled = {(entry.string, entry.label) for entry in wrong if entry.always_fits}
    redundant = {
        entry: Counts(usage[entry.string].total(), usage[entry.string][UNLABELLED])
        for entry in eligible(_propose_redundant(samples))
        if (entry.string, entry.label) not in settled
    }
    redundant, samples = _select(redundant, samples, thresholds, thresholds.helps)

    missing = {
        entry: Counts(usage[entry.string].total(), usage[entry.string][entry.label])
        for entry in eligible(_propose_missing(samples))
        # 心 is anatomy, but not in 恶心.
        if len(entry.string) > 1
    }
    missing, samples = _select(missing, samples, thresholds, thresholds.helps)

    labelled = {
        entry: Counts(usage[entry.string].total(), usage[entry.string][entry.label])
        for entry in (eligible(_propose_exact(samples)) if exact else ())
        if len(entry.string) > 1
    }
    # One that fixes nothing still guards its string against the shorter entries inside it.
    labelled, _ = _select(labelled, samples, thresholds, lambda c: c.breaks <= c.fixes)
    return wrong | redundant | missing | labelled


def _propose_wrong(samples: Sequence[Sample]) -> Iterator[Correction]:
    for sample in samples:
        for entity in sample.predicted:
            for gold in overlapping(sample.gold, entity):
                if gold != entity:
                    yield Correction(WRONG, *_described(sample, entity), *_described(sample, gold))


def _propose_redundant(samples: Sequence[Sample]) -> Iterator[Correction]:
    for sample in samples:
        for entity in sample.predicted:
            if not sample.is_gold(entity):
                yield Correction(REDUNDANT, *_described(sample, entity))


def _propose_missing(samples: Sequence[Sample]) -> Iterator[Correction]:
    for sample in samples:
        for gold in sample.gold:
            if not overlapping(sample.predicted, gold):
                yield Correction(MISSING, *_described(sample, gold))


def _propose_exact(samples: Sequence[Sample]) -> Iterator[Correction]:
    for sample in samples:
        for gold in sample.gold:
            yield Correction(EXACT, *_described(sample, gold))


def _described(sample: Sample, entity: Stretch) -> tuple[str, str]:
    return " ".join(sample.text.text[entity.start : entity.end].split()), entity.label


def _distinct(entries: Iterable[Correction]) -> list[Correction]:
    found: dict[tuple[str, ...], Correction] = {}
    for entry in entries:
        found.setdefault((entry.string, entry.label, entry.new_string, entry.new_label), entry)
    return [entry for entry in found.values() if not entry.fault()]


def _count_in_context(entries: Sequence[Correction], samples: Sequence[Sample]) -> Counted:
    """A wrong entry is about the places where its two strings overlap."""
    by_string: dict[str, dict[str, list[Correction]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        by_string[entry.string][entry.new_string].append(entry)
    mentions: Counter[Correction] = Counter()
    agreeing: Counter[Correction] = Counter()
    for sample in samples:
        for old, new, alike in _overlaps(sample, by_string):
            if sample.is_mention(covering([old, new])):
                mentions.update(alike)
                agreeing.update(e for e in alike if sample.is_gold(new._replace(label=e.new_label)))
    return {entry: Counts(mentions[entry], agreeing[entry]) for entry in entries}


def _overlaps(
    sample: Sample, by_string: dict[str, dict[str, list[Correction]]]
) -> Iterator[tuple[Stretch, Stretch, list[Correction]]]:
    places = sample.text.places
    for string in places.keys() & by_string.keys():
        for new_string in places.keys() & by_string[string].keys():
            for old in places[string]:
                for new in sample.text.places_over(old, new_string):
                    yield old, new, by_string[string][new_string]


def _select(
    proposed: Counted,
    samples: Sequence[Sample],
    thresholds: Thresholds,
    is_useful: Callable[[Counts], bool],
) -> tuple[Counted, list[Sample]]:
    """The entries that pass, most useful first, and the samples as these correct them."""
    kept = {entry: counts for entry, counts in proposed.items() if thresholds.labels_agree(counts)}
    # Entries compete for places, so dropping one can change the counts of another.
    while True:
        tried, corrected = _try_out(kept, samples)
        kept = {entry: counts for entry, counts in tried.items() if is_useful(counts)}
        if len(kept) == len(tried):
            return dict(sorted(kept.items(), key=lambda item: -item[1].fixes)), corrected


def _try_out(entries: Counted, samples: Sequence[Sample]) -> tuple[Counted, list[Sample]]:
    dictionaries = Dictionaries(entries)
    fixes: Counter[Correction] = Counter()
    breaks: Counter[Correction] = Counter()
    corrected = []
    for sample in samples:
        entities, changes = dictionaries.correct(sample.text, sample.predicted)
        corrected.append(replace(sample, predicted=entities))
        for entry, before, after in changes:
            if not sample.is_judged(covering(before + after)):
                continue
            if any(map(sample.is_gold, before)):
                breaks[entry] += 1
            elif all(map(sample.is_gold, after)):
                fixes[entry] += 1
            elif not before:  # One wrong entity in place of another is neither.
                breaks[entry] += 1
    counted = {e: c._replace(fixes=fixes[e], breaks=breaks[e]) for e, c in entries.items()}
    return counted, corrected
