"""What became of each true entity, and which predictions touch none: counts and examples."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from spacy.training import Example

from ..corrections.finding import entities_of, stretch_of
from .differences import Difference, differences
from .excerpts import excerpt
from .scores import judged_predictions

EXAMPLES_IN_A_CELL = 5
AS_LABEL = "as_label"

# `(AS_LABEL, true label, given label)`, or another kind of error and its label.
Cell = tuple[str, ...]


class _Case(NamedTuple):
    text: str
    sentence_starts: Sequence[int]
    difference: Difference

    def sides(self) -> tuple[tuple[tuple[str, str], ...], ...]:
        return tuple(
            tuple((self.text[entity.start : entity.end], entity.label) for entity in side)
            for side in self.difference
        )

    def in_sentence(self) -> list[str]:
        start, end, _ = self.difference.extent
        edges = [*self.sentence_starts, len(self.text)]
        first = edges[bisect_right(edges, start) - 1]
        last = edges[bisect_right(edges, end - 1)]
        return excerpt(self.text[first:last], start - first, end - first)


def confusions(examples: Sequence[Example], starts: Sequence[list[int]]) -> dict[str, Any]:
    """The table's counts and its examples, as two trees with the same keys.

    starts: The offsets of each text's sentences.
    """
    cells: dict[Cell, list[_Case]] = defaultdict(list)
    for example, own_starts in zip(examples, starts, strict=True):
        text = example.reference.text
        for cell, difference in _outcomes(example):
            cells[cell].append(_Case(text, own_starts, difference))
    return {
        "confusions": _tree({cell: len(cases) for cell, cases in cells.items()}),
        "examples": _tree({cell: _commonest(cases) for cell, cases in cells.items()}),
    }


def _outcomes(example: Example) -> Iterator[tuple[Cell, Difference]]:
    gold = entities_of(example.reference)
    found = list(map(stretch_of, judged_predictions(example)))
    pairs = [(entity, entity) for entity in sorted(set(gold).intersection(found))]
    for each in differences(found, gold):
        if each.kind == "wrong-type":
            pairs += zip(each.true, each.given, strict=True)
        else:
            yield from (((each.kind, entity.label), each) for entity in each.true or each.given)
    for true, given in pairs:
        yield (AS_LABEL, true.label, given.label), Difference((given,), (true,))


def _commonest(cases: Sequence[_Case]) -> list[dict[str, Any]]:
    """One sentence for each string, so that a frequent error does not hide the others."""
    counts = Counter(case.sides() for case in cases)
    first = {case.sides(): case for case in reversed(cases)}
    return [
        {"given": sides[0], "true": sides[1], "count": n, "excerpt": first[sides].in_sentence()}
        for sides, n in counts.most_common(EXAMPLES_IN_A_CELL)
    ]


def _tree(values: dict[Cell, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {kind: {} for kind in (AS_LABEL, "wrong-boundary", "missed", "spurious")}
    for (*path, last), value in values.items():
        branch = tree
        for key in path:
            branch = branch.setdefault(key, {})
        branch[last] = value
    return tree
