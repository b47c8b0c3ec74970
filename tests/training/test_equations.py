"""The expected values are worked out by hand from the paper's formulas."""

from math import log

import pytest
import torch

from spacy_noisyner.models.distributions import IndependentTags
from spacy_noisyner.training import equations

TEACHER = torch.tensor([[0.95, 0.03, 0.02], [0.2, 0.7, 0.1], [0.0, 0.9, 0.1], [0.5, 0.1, 0.4]])
STUDENT = torch.tensor([[0.5, 0.25, 0.25], [0.1, 0.8, 0.1], [0.2, 0.2, 0.6], [0.3, 0.3, 0.4]])
ALLOWED = torch.tensor([[1, 0, 0], [0, 1, 1], [1, 0, 0], [0, 0, 1]]).bool()


def test_equation_1_keeps_words_whose_label_the_teacher_predicts():
    assert equations.consistent(TEACHER, ALLOWED).tolist() == [True, True, False, False]


def test_equation_2_keeps_words_at_or_above_the_threshold():
    assert equations.confident(TEACHER, 0.9).tolist() == [True, False, True, False]


def test_equation_3_is_soft_cross_entropy_on_the_selected_words():
    loss = equations.soft_label_loss(STUDENT.log(), TEACHER, torch.tensor([1, 0, 1, 0]).bool())
    first = -(0.95 * log(0.5) + 0.05 * log(0.25))
    third = -(0.9 * log(0.2) + 0.1 * log(0.6))
    assert loss.item() == pytest.approx(first + third)


@pytest.mark.parametrize(
    ("consistency", "threshold", "expected"),
    [(True, 0.9, [0]), (False, 0.9, [0, 2]), (True, None, [0, 1]), (False, None, [0, 1, 2, 3])],
)
def test_equation_4_is_the_intersection(consistency, threshold, expected):
    selected = equations.select(TEACHER, ALLOWED, consistency=consistency, threshold=threshold)
    assert selected.nonzero().flatten().tolist() == expected


def test_equation_6_moves_the_teacher_a_little_towards_the_student():
    teacher, student = [torch.tensor([1.0, -2.0])], [torch.tensor([3.0, 8.0])]
    equations.update_average(teacher, student, alpha=0.9)
    assert teacher[0].tolist() == pytest.approx([1.2, -1.0])
    assert student[0].tolist() == [3.0, 8.0]


def test_equation_8_sums_over_the_allowed_tags():
    loss = equations.label_loss(IndependentTags(STUDENT.log(), [4]), ALLOWED)
    assert loss.item() == pytest.approx(-log(0.5 * 0.9 * 0.2 * 0.4))


def test_sharpening_divides_squares_by_the_tags_totals():
    # The totals are 1.44 and 0.56.
    probs = torch.tensor([[0.8, 0.2], [0.64, 0.36]])
    first, second = 0.64 / 1.2, 0.04 / 0.56**0.5
    assert equations.sharpen(probs, 0.5)[0, 0].item() == pytest.approx(first / (first + second))
