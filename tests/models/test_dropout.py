import pytest
import torch

from spacy_noisyner.models.dropout import QuickDropout
from tests import toy


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_each_of_the_four_draws_drops_its_share_and_the_rest_make_up_for_it(rate):
    torch.manual_seed(0)
    output = QuickDropout(rate)(torch.ones(20_000, 4))
    assert (output == 0).float().mean(dim=0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert output.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=1e-3)
    assert (torch.corrcoef(output.T) - torch.eye(4)).abs().max() < 0.03


def test_the_seed_fixes_the_mask_and_the_gradient_goes_through_it():
    ones, dropout = torch.ones(7, 9, requires_grad=True), QuickDropout(0.5)
    torch.manual_seed(1)
    first, second = dropout(ones), dropout(ones)
    torch.manual_seed(1)
    assert dropout(ones).equal(first)
    assert not second.equal(first)
    first.sum().backward()
    assert ones.grad.equal(first)


@pytest.mark.parametrize(("rate", "trains", "value"), [(0, True, 1), (1, True, 0), (0.5, False, 1)])
def test_the_limits(rate, trains, value):
    assert QuickDropout(rate).train(trains)(torch.ones(99)).tolist() == [value] * 99


def test_an_encoder_has_no_other_dropout(roberta):
    modules = toy.pipeline(roberta).get_pipe("noisy_ner").model.encoder.modules()
    assert {type(m) for m in modules if isinstance(m, torch.nn.Dropout)} == {QuickDropout}
