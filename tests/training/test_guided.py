import numpy as np
import pytest
import torch

from spacy_noisyner.training.doubt import RandomDoubt
from spacy_noisyner.training.guided import ScreenedPhase, TaughtPhase
from spacy_noisyner.training.phase import Ramp
from spacy_noisyner.training.student import Student
from tests import toy
from tests.training.test_scdl import B_LOC, B_PER, CORPUS, OUTSIDE, always_predict

RATE = Ramp(range(1), 0)
NO_NAMES = [CORPUS[0].part(0, 2)]


def predicting(encoder, tag, probability):
    tagger = toy.pipeline(encoder).get_pipe("noisy_ner").model
    always_predict(tagger, tag, probability)
    return tagger


@pytest.mark.parametrize(
    ("guides_tag", "doubted", "corpus", "learned"),
    [
        (OUTSIDE, 0, NO_NAMES, [0.6, 0.6]),
        (OUTSIDE, 1, NO_NAMES, []),
        (B_LOC, 0, NO_NAMES, []),
        (B_PER, 0, CORPUS, [0.1]),
        (B_PER + 1, 0, CORPUS, []),
        # The guide has not learned PER, so it may not set that aside.
        (OUTSIDE, 0, CORPUS, [0.6, 0.6, 0.1]),
        (B_LOC, 0, CORPUS, [0.1]),
    ],
)
def test_the_guide_sets_aside_the_labels_it_disputes(bert, guides_tag, doubted, corpus, learned):
    student, guide = Student(predicting(bert, OUTSIDE, 0.6)), predicting(bert, guides_tag, 0.99)
    phase = ScreenedPhase("", student, RATE.steps, RATE, RandomDoubt(doubted), guide, corpus)
    loss = phase.learn(CORPUS * 2, 0.0)["loss"]
    assert loss.item() == pytest.approx(-2 * np.log(learned).sum(), abs=1e-5)


def test_a_taught_student_learns_the_guide_and_not_the_labels(bert):
    student, guide = Student(predicting(bert, OUTSIDE, 0.6)), predicting(bert, B_LOC, 0.8)
    TaughtPhase(student, RATE, guide).learn(CORPUS, 0.0)
    gap = torch.tensor([0.6, 0.1, 0.1, 0.1, 0.1]) - torch.tensor([0.05, 0.8, 0.05, 0.05, 0.05])
    torch.testing.assert_close(student.tagger.head.linear.bias.grad, 3 * gap)
    assert guide.head.linear.bias.grad is None
