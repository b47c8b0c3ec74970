import pytest
import spacy
import torch
from safetensors.torch import load_file

from spacy_noisyner.models import half_precision
from tests import toy
from tests.models.test_encoder import TEXTS, load


@pytest.fixture
def all_matrices_are_large(monkeypatch):
    monkeypatch.setattr(half_precision, "FEWEST_WEIGHTS", 1000)


def stored_in_half(folder):
    weights = load_file(next(folder.rglob("model.safetensors")))
    return {name for name, weight in weights.items() if weight.dtype == torch.float16}


def weights_of(nlp):
    return nlp.get_pipe("noisy_ner").model.state_dict()


@pytest.mark.usefixtures("all_matrices_are_large")
@pytest.mark.parametrize("family", ["xlm-roberta", "modernbert", "t5"])
def test_frozen_matrices_take_half_the_room_and_load_as_they_were_trained(family, tmp_path):
    nlp = toy.train(toy.pipeline(toy.save_encoder(tmp_path / "encoder", family)), 16)
    nlp.to_disk(tmp_path / "saved")
    transformer = nlp.get_pipe("noisy_ner").model.encoder.transformer
    frozen = [w for w in transformer.parameters() if not w.requires_grad and w.numel() >= 1000]
    assert len(stored_in_half(tmp_path / "saved")) == len(frozen) > 0
    torch.testing.assert_close(
        weights_of(spacy.load(tmp_path / "saved")), weights_of(nlp), atol=0, rtol=0
    )


def test_a_pipeline_saved_in_full_is_never_rounded(bert, tmp_path, request):
    toy.pipeline(bert).to_disk(tmp_path / "full")
    before = weights_of(spacy.load(tmp_path / "full"))
    request.getfixturevalue("all_matrices_are_large")
    spacy.load(tmp_path / "full").to_disk(tmp_path / "again")
    assert not stored_in_half(tmp_path / "again")
    torch.testing.assert_close(weights_of(spacy.load(tmp_path / "again")), before, atol=0, rtol=0)


def test_rounding_hardly_moves_the_vectors(bert, request):
    exact = load(bert, trainable_layers=0)(TEXTS)
    request.getfixturevalue("all_matrices_are_large")
    assert 0 < (load(bert, trainable_layers=0)(TEXTS) - exact).norm() / exact.norm() < 1e-3


def test_a_matrix_past_the_range_of_fp16_stays_whole():
    layer = torch.nn.Linear(256, 256).requires_grad_(False)
    layer.weight[0, 0] = -1e5
    before = layer.weight.clone()
    half_precision.round_frozen(layer)
    torch.testing.assert_close(
        half_precision.compact_state(layer)["weight"], before, atol=0, rtol=0
    )
