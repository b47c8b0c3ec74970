"""Hard voting between models. Unlike a vote between sources, it never leaves a token unknown."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple


class Entity(NamedTuple):
    """A prediction, by token offsets."""

    start: int
    end: int
    label: str
    confidence: float


def elect(ballots: Sequence[Sequence[Entity]]) -> list[Entity]:
    """The entities on more than half of the ballots, or on half if their voters are mostly sure.

    Of two that overlap, the one with more votes stays, then the surer, the longer, the earlier.

    ballots: Each voter's entities in one text.
    RETURNS: An entity's confidence is its mean over all ballots, with 0 from those that lack it.
    """
    votes = defaultdict(list)
    for ballot in ballots:
        for start, end, label, confidence in ballot:
            votes[start, end, label].append(confidence)

    def rank(span: tuple[int, int, str]) -> tuple:
        return -len(votes[span]), -fmean(votes[span]), span[0] - span[1], span

    elected = []
    taken: set[int] = set()
    for start, end, label in sorted(votes, key=rank):
        confidences = votes[start, end, label]
        margin = 2 * len(confidences) - len(ballots)
        wins = margin > 0 or (margin == 0 and fmean(confidences) > 0.5)
        if wins and taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            elected.append(Entity(start, end, label, sum(confidences) / len(ballots)))
    return sorted(elected)
