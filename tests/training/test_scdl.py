from dataclasses import replace

import numpy as np
import pytest
import torch

from spacy_noisyner.data.passages import Passage
from spacy_noisyner.training.phase import Ramp
from spacy_noisyner.training.scdl import DenoisingPhase, DenoisingSettings
from spacy_noisyner.training.student import Student
from tests import toy

PAPER = DenoisingSettings(0.9, 0.9, None, 2, True, True, True, True)
OUTSIDE, B_LOC, B_PER = 0, 1, 3
CORPUS = [Passage(("we", "saw", "Ann"), np.eye(5, dtype=bool)[[OUTSIDE, OUTSIDE, B_PER]])]


@torch.no_grad()
def always_predict(tagger, tag, probability):
    probs = torch.full((5,), (1 - probability) / 4)
    probs[tag] = probability
    tagger.head.linear.weight.zero_()
    tagger.head.linear.bias.copy_(probs.log())


def begin(encoders, **changes):
    students = [Student(toy.pipeline(name).get_pipe("noisy_ner").model) for name in encoders]
    steps = range(10, 16)
    phase = DenoisingPhase(students, steps, Ramp(steps, 0), CORPUS, replace(PAPER, **changes))
    phase.begin()
    return phase


def test_each_teacher_relabels_the_other_network(bert, roberta):
    phase = begin([bert, roberta], ema=1.0)
    for pair, tag in zip(phase.pairs, (B_LOC, B_PER), strict=True):
        always_predict(pair.teacher, tag, 0.99)
        always_predict(pair.student.tagger, OUTSIDE, 0.99)

    assert phase.after_step(11) is None
    assert phase.after_step(12) == {"labels_changed": [2, 3]}

    labels = [pair.current_labels(CORPUS[0]).certain_tags.tolist() for pair in phase.pairs]
    assert labels == [[B_PER] * 3, [B_LOC] * 3]
    # Each teacher now disagrees with all of its own network's labels.
    sums = phase.learn(CORPUS, 0.0)
    assert (sums["selected 1"], sums["selected 2"]) == (0, 0)
    assert phase.after_step(14) == {"labels_changed": [0, 0]}


def test_the_teacher_starts_as_the_student_and_follows_it(bert):
    phase = begin([bert])
    (pair,) = phase.pairs
    start = pair.student.tagger.head.linear.bias.detach().clone()
    pair.student.tagger.head.linear.bias.data += 1
    assert phase.after_step(12) is None
    torch.testing.assert_close(pair.teacher.head.linear.bias, start + 0.1)
    embeddings = [t.encoder.transformer.embeddings for t in (pair.teacher, pair.student.tagger)]
    assert embeddings[0].word_embeddings.weight is embeddings[1].word_embeddings.weight


@pytest.mark.parametrize(
    ("changes", "teacher_is_sure", "n_selected", "target_on_outside"),
    [
        ({}, 0.96, 2, 0.96),
        ({}, 0.8, 0, 0.8),
        ({"consistency": False}, 0.96, 3, 0.96),
        ({"confidence": False}, 0.8, 2, 0.8),
        ({"soft_labels": False}, 0.96, 2, 1.0),
        ({"class_balance": 0.0}, 0.8, 2, 0.64 / 0.65),
        ({"teachers": False, "threshold": 0.5}, 0.96, 2, 0.6),
    ],
)
def test_what_a_student_learns_from(bert, changes, teacher_is_sure, n_selected, target_on_outside):
    phase = begin([bert], **changes)
    always_predict(phase.pairs[0].teacher, OUTSIDE, teacher_is_sure)
    always_predict(phase.pairs[0].student.tagger, OUTSIDE, 0.6)
    sums = phase.learn(CORPUS, 0.0)
    loss = -(target_on_outside * np.log(0.6) + (1 - target_on_outside) * np.log(0.1))
    assert sums["selected 1"] == n_selected
    assert sums["loss"] == pytest.approx(n_selected * loss, rel=1e-5)
