import pytest
import torch
from thinc.api import Adam, RAdam

from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.training.phase import Ramp
from spacy_noisyner.training.student import Student
from spacy_noisyner.training.trainer import passages_of
from tests import toy


@pytest.fixture
def lesson(bert):
    nlp = toy.pipeline(bert)
    tagger = nlp.get_pipe("noisy_ner").model
    return Student(tagger), passages_of(toy.toy_examples(nlp, 6, seed=3), tagger.tag_set)


@pytest.mark.parametrize("grad_clip", [0.0, 0.05])
def test_equation_5_descends_the_mean_loss_of_all_the_parts_of_a_batch(lesson, grad_clip):
    student, passages = lesson
    before = student.tagger.twin()
    tags = torch.cat([torch.from_numpy(passage.certain_tags) for passage in passages])
    torch.nn.functional.nll_loss(
        before([p.words for p in passages]).log_marginals(), tags
    ).backward()
    if grad_clip:
        assert torch.nn.utils.clip_grad_norm_(before.parameters(), grad_clip) > grad_clip

    student.learn_labels(passages[:1], dropout=0.0)
    student.learn_labels(passages[1:], dropout=0.0)
    student.step(Adam(0.2, L2=0.1, eps=1.0, grad_clip=grad_clip, use_averages=False), 0.5)

    for name, weight in before.trainable_weights().items():
        rate = 0.1 * (5 if name.startswith("head") else 1)
        decayed = weight * (1 - rate * 0.1) if weight.ndim > 1 else weight
        # Adam's first step is g / (|g| + eps).
        expected = decayed - rate * weight.grad / (weight.grad.abs() + 1.0)
        torch.testing.assert_close(student.tagger.trainable_weights()[name], expected)


@pytest.mark.parametrize(
    "optimizer",
    [Adam(), RAdam(use_averages=False), Adam(L2=0.1, L2_is_weight_decay=False, use_averages=False)],
)
def test_optimizer_settings_that_would_be_ignored_are_refused(lesson, optimizer):
    with pytest.raises(NoisyNerError, match="cannot honour"):
        lesson[0].step(optimizer)


def test_the_rate_rises_and_falls_in_a_line():
    ramp = Ramp(range(10, 16), ramp_steps=2, peak=2.0)
    assert [ramp(step) for step in range(10, 16)] == [1.0, 2.0, 2.0, 1.5, 1.0, 0.5]
