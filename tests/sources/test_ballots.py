import random
from itertools import pairwise

import pytest

from spacy_noisyner.sources.ballots import Entity, elect


def ballot(*spans):
    return [Entity(*span) for span in spans]


@pytest.mark.parametrize(
    ("ballots", "expected"),
    [
        ([[(0, 2, "A", 0.3)], [(0, 2, "A", 0.3)], []], [(0, 2, "A", 0.2)]),
        ([[(0, 2, "A", 1.0)], [], []], []),
        ([[(0, 2, "A", 1.0)], [(0, 1, "A", 1.0)], [(0, 2, "B", 1.0)]], []),
        ([[(0, 2, "A", 0.8)], []], [(0, 2, "A", 0.4)]),
        ([[(0, 2, "A", 0.5)], []], []),
        ([[(0, 3, "A", 0.6)], [(2, 4, "B", 0.8)]], [(2, 4, "B", 0.4)]),
        ([[(0, 1, "A", 0.8)], [(0, 3, "A", 0.8)]], [(0, 3, "A", 0.4)]),
        ([[(1, 3, "A", 0.8)], [(0, 2, "A", 0.8)]], [(0, 2, "A", 0.4)]),
        ([[(2, 3, "A", 0.8)], [(0, 2, "A", 0.6)]], [(0, 2, "A", 0.3), (2, 3, "A", 0.4)]),
    ],
    ids=[
        "majority",
        "minority",
        "whole spans",
        "sure tie",
        "unsure tie",
        "the surer",
        "the longer",
        "the earlier",
        "touching",
    ],
)
def test_worked_examples(ballots, expected):
    elected = elect([ballot(*spans) for spans in ballots])
    assert elected == [(*span, pytest.approx(confidence)) for *span, confidence in expected]


def test_no_overlap_and_no_say_for_the_order_of_voters():
    rng = random.Random(0)
    n_elected = 0
    for _ in range(300):
        edges = [sorted(rng.sample(range(5), 4)) for _ in range(rng.choice([2, 4]))]
        ballots = [ballot((a, b, "A", 0.75), (c, d, rng.choice("AB"), 1.0)) for a, b, c, d in edges]
        elected = elect(ballots)
        assert all(first.end <= second.start for first, second in pairwise(elected))
        assert elected == elect(ballots[::-1])
        n_elected += len(elected)
    assert n_elected > 300
