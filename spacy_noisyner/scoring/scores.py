"""Entity scores by character offsets.

Strict: the label and both offsets match. Relaxed: the label matches and the spans overlap.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from spacy.tokens import Span
from spacy.training import Example
from spacy.util import registry

# One text's gold entities, and its predictions.
Sides = tuple[Sequence[Span], Sequence[Span]]


@registry.scorers("spacy-noisyner.EntityScorer.v1")
def create_entity_scorer() -> Callable[..., dict[str, Any]]:
    return score_entities


def score_entities(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """Precision, recall and F1, overall and by label.

    spaCy's own scorer widens a prediction to the gold tokens that it touches, so a part of a
    token can count as right. Here it is wrong, and one on unknown tokens is not judged.

    examples: Predictions beside their gold labels, on any tokens.
    kwargs: What spaCy passes to every scorer. It is not used.
    RETURNS: Strict scores under spaCy's `ents_*` keys, and relaxed ones under `ents_relaxed_*`.
    """
    texts = [(example.reference.ents, judged_predictions(example)) for example in examples]
    return _strict_scores(texts) | _relaxed_scores(texts)


def recall_among(examples: Iterable[Example], counts: Callable[[Span], bool]) -> float | None:
    """Recall on the gold entities that `counts` accepts, or None if there are none."""
    hits = []
    for example in examples:
        found = {(s.start_char, s.end_char, s.label_) for s in example.predicted.ents}
        gold = filter(counts, example.reference.ents)
        hits += [(s.start_char, s.end_char, s.label_) in found for s in gold]
    return sum(hits) / len(hits) if hits else None


def _strict_scores(texts: Sequence[Sides]) -> dict[str, Any]:
    # seqeval imports scikit-learn, which every `spacy.load` would otherwise wait for.
    from seqeval.metrics.sequence_labeling import precision_recall_fscore_support

    names: dict[str, str] = {}
    gold, predicted = [], []
    for sides in texts:
        edges = {edge for side in sides for s in side for edge in (s.start_char, s.end_char)}
        units = {edge: i for i, edge in enumerate(sorted(edges))}
        gold.append(_to_iob2(sides[0], units, names))
        predicted.append(_to_iob2(sides[1], units, names))
    if not names:
        return {"ents_p": 0.0, "ents_r": 0.0, "ents_f": 0.0, "ents_per_type": {}}
    *overall, _ = precision_recall_fscore_support(gold, predicted, average="micro", zero_division=0)
    *by_label, _ = precision_recall_fscore_support(gold, predicted, zero_division=0)
    scores: dict[str, Any] = {f"ents_{key}": float(overall[i]) for i, key in enumerate("prf")}
    scores["ents_per_type"] = {
        label: {key: float(by_label[i][column]) for i, key in enumerate("prf")}
        for column, label in enumerate(names)
    }
    return scores


def _relaxed_scores(texts: Sequence[Sides]) -> dict[str, Any]:
    gold = Counter(span.label_ for spans, _ in texts for span in spans)
    predicted = Counter(span.label_ for _, spans in texts for span in spans)
    matched = Counter(label for sides in texts for label in _relaxed_matches(*sides))
    overall = prf(matched.total(), predicted.total(), gold.total())
    scores: dict[str, Any] = {f"ents_relaxed_{key}": value for key, value in overall.items()}
    scores["ents_relaxed_per_type"] = {
        label: prf(matched[label], predicted[label], gold[label]) for label in gold + predicted
    }
    return scores


def _relaxed_matches(gold: Sequence[Span], predicted: Sequence[Span]) -> Iterator[str]:
    """The label of each pair. No span is in two, so fragments cannot inflate a score.

    Neither side overlaps itself, so pairing from the left makes the most pairs.
    """
    i = j = 0
    while i < len(gold) and j < len(predicted):
        true, found = gold[i], predicted[j]
        overlap = true.start_char < found.end_char and found.start_char < true.end_char
        if overlap and true.label_ == found.label_:
            yield true.label_
            i, j = i + 1, j + 1
        elif true.end_char < found.end_char:
            i += 1
        else:
            j += 1


def prf(matched: int, predicted: int, gold: int) -> dict[str, float]:
    if not matched:
        return dict.fromkeys("prf", 0.0)
    return {"p": matched / predicted, "r": matched / gold, "f": 2 * matched / (predicted + gold)}


def judged_predictions(example: Example) -> list[Span]:
    unknown = {
        offset
        for token in example.reference
        if not token.ent_iob and not token.is_space
        for offset in range(token.idx, token.idx + len(token))
    }
    return [
        s for s in example.predicted.ents if unknown.isdisjoint(range(s.start_char, s.end_char))
    ]


def _to_iob2(spans: Sequence[Span], units: dict[int, int], names: dict[str, str]) -> list[str]:
    """Tag the stretches between entity edges, which both sides share whatever their tokens."""
    tags = ["O"] * (len(units) + 1)
    for span in spans:
        # seqeval parses and sorts label names, so it gets numbers that sort as they arrived.
        name = names.setdefault(span.label_, f"{len(names):06}")
        start, end = units[span.start_char], units[span.end_char]
        tags[start:end] = [f"B-{name}"] + [f"I-{name}"] * (end - start - 1)
    return tags
