import pickle
import platform

import pytest
import torch

from spacy_noisyner.models import onednn
from spacy_noisyner.models.quantizing import quantize_encoder
from tests import toy

from .test_encoder import TEXTS, load

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")


@pytest.fixture(params=["bert", "distilbert"])
def encoders(request, tmp_path, monkeypatch):
    name = toy.save_encoder(tmp_path, request.param)
    plain = load(name)
    monkeypatch.setattr(onednn, "outruns_mkl", lambda: True)
    monkeypatch.setattr(onednn, "NARROWEST", 1)
    return plain, load(name)


def vectors_and_engine(encoder):
    with torch.profiler.profile() as profiler:
        vectors = encoder(TEXTS)
    return vectors, any("mkldnn_linear" in event.key for event in profiler.key_averages())


@torch.no_grad()
def test_prediction_gives_the_plain_vectors(encoders):
    plain, fast = encoders
    expected, uses_onednn = vectors_and_engine(plain)
    assert not uses_onednn
    for encoder in (fast, pickle.loads(pickle.dumps(fast))):
        vectors, uses_onednn = vectors_and_engine(encoder)
        assert uses_onednn
        torch.testing.assert_close(vectors, expected)


@torch.no_grad()
def test_many_lengths_share_few_kernels():
    plain = torch.nn.Linear(8, 4)
    fast = onednn.OneDNNLinear(plain)
    inputs = [torch.arange(length * 8.0).sin().view(1, length, 8) for length in range(1, 33)]
    with torch.profiler.profile(record_shapes=True) as profiler:
        outputs = [fast(each) for each in inputs]
    products = [event for event in profiler.events() if "mkldnn_linear" in event.name]
    assert {tuple(event.input_shapes[0]) for event in products} == {(16, 8), (32, 8)}
    torch.testing.assert_close(outputs, [plain(each) for each in inputs])


@torch.no_grad()
def test_torch_can_switch_it_off(encoders, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    _, uses_onednn = vectors_and_engine(encoders[1])
    assert not uses_onednn


def test_learning_is_untouched(encoders):
    for encoder in encoders:
        encoder(TEXTS).square().sum().backward()
    plain, fast = ({name: w.grad for name, w in each.named_parameters()} for each in encoders)
    torch.testing.assert_close(fast, plain, rtol=0, atol=0)


@torch.no_grad()
def test_bf16_is_untouched(encoders):
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(*(encoder(TEXTS) for encoder in encoders))


def test_the_saved_weights_are_the_same(encoders, tmp_path):
    for i, encoder in enumerate(encoders):
        encoder.to_disk(tmp_path / str(i))
    plain, fast = ((tmp_path / i / "model.safetensors").read_bytes() for i in "01")
    assert fast == plain


@torch.no_grad()
def test_it_can_be_quantized(encoders):
    plain, fast = encoders
    expected = plain(TEXTS)
    assert (quantize_encoder(fast)(TEXTS) - expected).norm() / expected.norm() < 0.03


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="reads x86's features")
@pytest.mark.parametrize(("is_amd", "has_avx512"), [(True, True), (True, False), (False, True)])
def test_only_amd_with_avx512_takes_this_path(monkeypatch, is_amd, has_avx512):
    # Only names that torch really reports are given a value.
    cpu = {
        name: is_amd if name == "sse4a" else has_avx512 and name.startswith("avx512")
        for name in torch.cpu.get_capabilities()
    }
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: cpu)
    layers = torch.nn.Sequential(torch.nn.Linear(256, 8), torch.nn.Linear(8, 8))
    onednn.speed_up(layers)
    assert [type(layer) is onednn.OneDNNLinear for layer in layers] == [
        is_amd and has_avx512,
        False,
    ]
