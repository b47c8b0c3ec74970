import pickle
import subprocess
import sys

import onnx
import pytest
import spacy
import torch
from spacy.cli.package import package

from spacy_noisyner.cli.quantize import quantize
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.ensemble import build_ensemble
from spacy_noisyner.models.quantizing import quantize_encoder, round_rows
from tests import toy
from tests.corpus.support import run

TEXTS = [doc.text for doc in toy.toy_docs(40, seed=7)] + ["", "ok " * 200 + "Bob Lee"]
IN_TWO_PROCESSES = """
import sys, spacy, torch
torch.set_num_threads(2)
texts = ["we met Bob Lee in Rome. " * 40, "Ann saw Oslo"] * 4
for nlp in map(spacy.load, sys.argv[1:]):
    one, two = (
        [[(s.start, s.label_, round(s._.confidence, 3)) for s in doc.ents] for doc in docs]
        for docs in (list(nlp.pipe(texts)), nlp.pipe(texts, n_process=2, batch_size=2))
    )
    assert one == two and all(one)
"""


def found(nlp, texts=TEXTS):
    return [[(s.start, s.end, s.label_) for s in doc.ents] for doc in nlp.pipe(texts)]


@pytest.fixture(scope="module")
def folder(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("quantize")
    trained.to_disk(folder / "fp32")
    run(quantize, folder / "fp32", "-o", folder / "int8")
    return folder


def test_it_finds_the_same_entities_in_every_saved_form(trained, folder, tmp_path):
    nlp = spacy.load(folder / "int8")
    nlp.to_disk(tmp_path)
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for each in (nlp, spacy.load(tmp_path), from_bytes, pickle.loads(pickle.dumps(nlp))):
        assert found(each) == found(trained)
    assert not list(folder.glob("int8/noisy_ner/encoder/*.safetensors"))


def test_it_packages_with_its_engine_as_a_requirement(trained, folder, tmp_path):
    package(folder / "int8", tmp_path, name="small", version="1.0", create_sdist=False)
    nlp = spacy.load(tmp_path / "en_small-1.0/en_small/en_small-1.0")
    assert found(nlp) == found(trained)
    assert any(each.startswith("onnxruntime") for each in nlp.meta["requirements"])


def test_its_vectors_are_close_and_do_not_depend_on_the_batch(trained, folder):
    exact, int8 = (
        n.get_pipe("noisy_ner").model.encoder for n in (trained, spacy.load(folder / "int8"))
    )
    texts = [tuple(text.split()) for text in TEXTS]
    exact.set_mode(None)
    together = int8(texts)
    assert 0 < (together - exact(texts)).norm() / together.norm() < 0.03
    torch.testing.assert_close(together, torch.cat([int8([t]) for t in texts]), atol=0.02, rtol=0)


@pytest.mark.parametrize(
    ("n_threads", "n_rows", "threads_of_sessions"), [(1, 30, {1}), (3, 3, {1, 3}), (3, 2, {3})]
)
def test_threads_take_a_row_each_if_there_are_enough_and_give_the_same_vectors(
    folder, monkeypatch, n_threads, n_rows, threads_of_sessions
):
    monkeypatch.setattr(torch, "get_num_threads", lambda: n_threads)
    int8 = spacy.load(folder / "int8").get_pipe("noisy_ner").model.encoder
    rows = [[window] for text in TEXTS for window in int8.split(tuple(text.split()))][:n_rows]
    one_by_one = [int8.encode_row(row) for row in rows]
    torch.testing.assert_close(list(int8.encode_rows(rows)), one_by_one)
    options = [session.get_session_options() for session in int8._sessions.values()]
    assert {each.intra_op_num_threads for each in options} == threads_of_sessions


def test_every_weight_matrix_is_stored_in_one_byte_a_weight(trained, folder):
    transformer = trained.get_pipe("noisy_ner").model.encoder.transformer
    matrices = [m.weight for m in transformer.encoder.modules() if isinstance(m, torch.nn.Linear)]
    matrices.append(transformer.embeddings.word_embeddings.weight)
    stored = onnx.load(folder / "int8/noisy_ner/encoder/model.onnx").graph.initializer
    in_int8 = [len(each.raw_data) for each in stored if each.data_type == onnx.TensorProto.INT8]
    assert sorted(in_int8) == sorted(matrix.numel() for matrix in matrices)


@torch.no_grad()
def test_one_huge_neuron_does_not_blur_the_others(folder):
    encoder = spacy.load(folder / "fp32").get_pipe("noisy_ner").model.encoder
    for layer in encoder.layers:
        layer.intermediate.dense.weight.mul_(5)
        layer.intermediate.dense.bias[0] = 200
        layer.output.dense.weight.mul_(5)[:, 0] = 0
    texts = [tuple(text.split()) for text in TEXTS]
    encoder.set_mode(None)
    exact = encoder(texts)
    assert (quantize_encoder(encoder)(texts) - exact).norm() / exact.norm() < 0.03


def test_no_two_neighbouring_products_overflow_16_bits():
    weight = torch.randn(200, 33, generator=torch.Generator().manual_seed(0))
    weight[0], weight[1] = 1.0, -1.0
    integers, scales = round_rows(weight)
    pairs = integers[:, :32].int().reshape(200, 16, 2)
    for inputs in ([255, 255], [255, 0], [0, 255]):
        assert (pairs * torch.tensor(inputs)).sum(dim=2).abs().max() < 2**15
    assert ((integers * scales[:, None] - weight).abs() <= 0.501 * scales[:, None]).all()


def test_two_processes_find_what_one_does(folder):
    command = [sys.executable, "-c", IN_TWO_PROCESSES, folder / "fp32", folder / "int8"]
    subprocess.run(command, check=True, timeout=120)


def test_every_member_of_an_ensemble_is_quantized(roberta, tmp_path):
    member = toy.train(toy.pipeline(roberta, head="CRF", epsilon=1.0, normalize=True), 400)
    distilbert = toy.train(toy.pipeline(toy.save_encoder(tmp_path / "d", "distilbert")), 400)
    nlp = build_ensemble({("a", 1): member, ("b", 1): distilbert})
    nlp.meta["performance"] = {"ents_f": 1.0}
    nlp.to_disk(tmp_path / "fp32")
    run(quantize, tmp_path / "fp32", "-o", tmp_path / "int8")
    quantized = spacy.load(tmp_path / "int8")
    assert len(list(tmp_path.glob("int8/ner_ensemble/*/encoder/model.onnx"))) == 2
    assert found(quantized, TEXTS[:10]) == found(nlp, TEXTS[:10]) != [[]] * 10
    assert not quantized.meta.get("performance")


def test_what_cannot_be_done_gets_one_message(folder, tmp_path, monkeypatch):
    with pytest.raises(NoisyNerError, match="nothing to quantize"):
        run(quantize, folder / "int8", "-o", tmp_path / "again")
    with pytest.raises(NoisyNerError, match="did not write it"):
        run(quantize, folder / "int8", "-o", folder / "fp32")
    nlp = spacy.load(folder / "int8")
    with pytest.raises(NoisyNerError, match="cannot learn"):
        toy.train(nlp, 8)
    nlp.to_disk(tmp_path / "damaged")
    (tmp_path / "damaged/noisy_ner/encoder/model.onnx").write_text("?")
    with pytest.raises(NoisyNerError, match="is damaged"):
        spacy.load(tmp_path / "damaged")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(NoisyNerError, match="onnx extra"):
        spacy.load(folder / "int8")
