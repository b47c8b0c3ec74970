from dataclasses import replace

import numpy as np
import pytest
import torch
from thinc.api import Adam

from spacy_noisyner.corpus.passages import Passage
from spacy_noisyner.training.batches import Batches
from spacy_noisyner.training.merging import MergingPhase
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
    for teacher, student, tag in zip(phase.teachers, phase.students, (B_LOC, B_PER), strict=True):
        always_predict(teacher, tag, 0.99)
        always_predict(student.tagger, OUTSIDE, 0.99)

    assert phase.after_step(11) is None
    assert phase.after_step(12) == {"labels_changed": [2, 3]}

    labels = [phase.labels_of(pair, CORPUS[0]).certain_tags.tolist() for pair in (0, 1)]
    assert labels == [[B_PER] * 3, [B_LOC] * 3]
    # Each teacher now disagrees with all of its own network's labels.
    sums = phase.learn(CORPUS, 0.0)
    assert (sums["selected 1"], sums["selected 2"]) == (0, 0)
    assert phase.after_step(14) == {"labels_changed": [0, 0]}


def test_the_teacher_starts_as_the_student_and_follows_it(bert):
    phase = begin([bert])
    (teacher,), (student,) = phase.teachers, phase.students
    start = student.tagger.head.linear.bias.detach().clone()
    student.tagger.head.linear.bias.data += 1
    assert phase.after_step(12) is None
    torch.testing.assert_close(teacher.head.linear.bias, start + 0.1)
    embeddings = [t.encoder.transformer.embeddings for t in (teacher, student.tagger)]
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
    always_predict(phase.networks()[0].tagger, OUTSIDE, teacher_is_sure)
    always_predict(phase.students[0].tagger, OUTSIDE, 0.6)
    sums = phase.learn(CORPUS, 0.0)
    loss = -(target_on_outside * np.log(0.6) + (1 - target_on_outside) * np.log(0.1))
    assert sums["selected 1"] == n_selected
    assert sums["loss"] == pytest.approx(n_selected * loss, rel=1e-5)


@pytest.mark.parametrize(
    ("n_outside", "n_unknown", "expected"), [(64, 0, 0.5), (729, 0, 1 / 3), (729, 900, 1 / 3)]
)
def test_sparse_entities_lower_the_class_balance(n_outside, n_unknown, expected, caplog):
    caplog.set_level("INFO")
    certain = np.eye(3, dtype=bool)[[1, 2] + [OUTSIDE] * n_outside]
    allowed = np.concatenate([certain, np.ones((n_unknown, 3), dtype=bool)])
    corpus = [Passage(("word",) * len(allowed), allowed)]

    settings = replace(PAPER, class_balance=0.5, max_lean=9).fitted_to(corpus)

    assert settings.class_balance == pytest.approx(expected)
    assert ("class_balance is 0.33, not 0.5" in caplog.text) == (expected < 0.5)
    assert replace(PAPER, max_lean=9).fitted_to(corpus).class_balance is None


@pytest.mark.parametrize("teachers", [True, False])
def test_merging_takes_the_first_student_to_the_teachers_mean(bert, roberta, teachers):
    scdl = begin([bert, roberta], teachers=teachers)
    for network, tag in zip(scdl.finalists(), (B_LOC, B_PER), strict=True):
        always_predict(network.tagger, tag, 0.8)
    phase = MergingPhase(scdl, Ramp(range(16, 19), None), Batches(CORPUS, 2, 0))
    phase.begin()
    (student,) = phase.students

    def probabilities():
        return student.tagger.predict([CORPUS[0].words]).log_marginals().exp()[0].tolist()

    assert probabilities() == pytest.approx([0.05, 0.8, 0.05, 0.05, 0.05])
    for step in range(150):
        phase.learn(CORPUS, 0.0)
        student.step(Adam(0.005, use_averages=False), 1 - step / 150)
    assert probabilities() == pytest.approx([0.05, 0.425, 0.05, 0.425, 0.05], abs=0.01)
    assert [network.name for network in phase.finalists()] == ["student 1"]


def test_merging_passes_over_the_whole_corpus(bert, roberta):
    corpus = [Passage((str(i),), CORPUS[0].allowed[:1]) for i in range(5)]
    phase = MergingPhase(begin([bert, roberta]), Ramp(range(16, 19), None), Batches(corpus, 2, 0))
    batches = [phase.own_batch(step) for step in phase.steps]

    assert (phase.steps, list(map(len, batches))) == (range(16, 19), [2, 2, 2])
    assert {passage.words for batch in batches for passage in batch} == {p.words for p in corpus}
