"""Several systems on one labelled set: how they differ, and how far chance could explain it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..corpus.sentences import sentence_ranges
from ..corpus.spelling import spelling
from ..corrections.finding import entities_of, stretch_of
from .confusions import confusions
from .scores import judged_predictions, prf, recall_among, score_entities
from .significance import f1_interval, lead_interval, paired_p_value

THRESHOLDS = (0.3, 0.5, 0.7, 0.9)

# Plain JSON, which a run keeps for later reports.
Comparison = dict[str, Any]


class System(NamedTuple):
    name: str
    examples: Sequence[Example]
    # It has already dropped the entities below this confidence.
    threshold: float = 0.0


def names_in(docs: Iterable[Doc]) -> set[str]:
    return {_name(span) for doc in docs for span in doc.ents}


def compare(systems: Sequence[System], seen: Collection[str] | None) -> Comparison:
    """Each system's scores and interval, and the first one's lead over each of the others.

    systems: Their predictions on the same texts. The first is the one under test.
    seen: The names of its training labels, from `names_in`, or None if they are not known.
    """
    examples = systems[0].examples
    starts = [_sentence_starts(example.reference) for example in examples]
    counts = [f1_counts(system.examples, starts) for system in systems]
    rows: list[dict[str, Any]] = []
    for system, own in zip(systems, counts, strict=True):
        scores = score_entities(system.examples)
        row: dict[str, Any] = {"name": system.name, "interval": f1_interval(own)}
        row |= {key: scores[f"ents_{key}"] for key in ("p", "r", "f", "per_type")}
        if rows:
            row["lead_interval"] = lead_interval(counts[0], own)
            row["p_value"] = paired_p_value(counts[0], own)
        for key, is_seen in () if seen is None else (("seen", True), ("unseen", False)):
            row[f"{key}_r"] = recall_among(system.examples, _is_among(seen or (), is_seen))
        rows.append(row)
    gold = [span for example in examples for span in example.reference.ents]
    return {
        "systems": rows,
        "sentences": len(counts[0]),
        "entities": dict(Counter(span.label_ for span in gold)),
        "seen": None if seen is None else sum(_name(span) in seen for span in gold),
        **confusions(examples, starts),
        "thresholds": _thresholds(examples, systems[0].threshold),
    }


def f1_counts(examples: Sequence[Example], starts: Sequence[list[int]]) -> NDArray:
    """F1's numerator and denominator in each part of each text, given the parts' offsets."""
    texts = []
    for example, own_starts in zip(examples, starts, strict=True):
        gold = set(entities_of(example.reference))
        found = set(map(stretch_of, judged_predictions(example)))
        texts.append(counts := np.zeros((len(own_starts), 2)))
        for entity in (*gold, *found):
            counts[bisect_right(own_starts, entity.start) - 1] += (
                entity in gold and entity in found,
                1,
            )
    return np.concatenate(texts)


def _name(span: Span) -> str:
    return spelling(span.text).casefold()


def _is_among(names: Collection[str], wanted: bool) -> Callable[[Span], bool]:
    return lambda span: (_name(span) in names) == wanted


def _sentence_starts(doc: Doc) -> list[int]:
    ranges = sentence_ranges(doc, [(span.start, span.end) for span in doc.ents])
    return [doc[start].idx if start else 0 for start, _ in ranges]


def _thresholds(examples: Sequence[Example], least: float) -> list[dict[str, float]]:
    outcomes = []
    for example in examples:
        gold = set(entities_of(example.reference))
        outcomes += [(s._.confidence, stretch_of(s) in gold) for s in judged_predictions(example)]
    if all(confidence is None for confidence, _ in outcomes):
        return []
    n_gold = sum(len(example.reference.ents) for example in examples)
    rows = []
    for threshold in [least, *(each for each in THRESHOLDS if each > least)]:
        kept = [right for sure, right in outcomes if sure is None or sure >= threshold]
        rows.append({"threshold": threshold, **prf(sum(kept), len(kept), n_gold)})
    return rows
