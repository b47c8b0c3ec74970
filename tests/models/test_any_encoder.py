"""Families other than the six known ones, each as a tiny random model."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest
import spacy
import torch
import transformers
from spacy.cli.package import package

from spacy_noisyner import api
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.models import fgm, padded_stack, transformer
from tests import toy
from tests.models.test_encoder import TEXTS, load

WANTED = ["modernbert", "deberta", "deberta-v2", "deberta-v3"]
CACHED = [*WANTED, "mpnet", "gpt2", "llama", "bart", "convbert", "fnet"]
FAMILIES = [*CACHED, "albert", "t5", "longformer"]
ENCODER = "components.noisy_ner.model.encoder"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return cache(lambda family: toy.save_encoder(tmp_path_factory.mktemp(family), family))


def own_vectors(name, encoder, layers):
    """From `AutoModel`, on each text alone."""
    stock = transformers.AutoModel.from_pretrained(name)
    stock = stock.get_encoder() if stock.config.is_encoder_decoder else stock
    vectors = []
    for window in encoder.windows(TEXTS):
        states = stock(torch.tensor([window.ids]), output_hidden_states=True).hidden_states
        mix = sum(torch.nn.functional.layer_norm(states[i], [32]) for i in layers)
        vectors.append(mix[0, list(window.word_starts)])
    return torch.cat(vectors)


def inputs_of(module):
    seen = []
    module.register_forward_pre_hook(lambda _, args: seen.append(args[0]))
    return seen


def first_linear(layer):
    return next(m for m in layer.modules() if hasattr(m, "weight") and m.weight.ndim == 2)


@pytest.mark.parametrize("trainable_layers", [0, 1, None])
@pytest.mark.parametrize("family", FAMILIES)
def test_vectors_are_those_of_the_stock_model_cached_or_not(saved, family, trainable_layers):
    encoder = load(saved(family), trainable_layers=trainable_layers, mixed_layers=2)
    # Longformer pads its wordpieces between the layers, so only its output is read.
    expected = own_vectors(saved(family), encoder, [3] if family == "longformer" else [1, 3])
    torch.testing.assert_close(encoder(TEXTS), expected, atol=1e-4, rtol=0)
    list(encoder.remember(TEXTS))
    torch.testing.assert_close(encoder(TEXTS), expected, atol=1e-2, rtol=0)


@pytest.mark.parametrize("family", CACHED)
def test_frozen_layers_run_once_and_only_the_others_learn(saved, family):
    encoder = load(saved(family), trainable_layers=1)
    list(encoder.remember(TEXTS))
    calls = inputs_of(first_linear(encoder.layers[1]))
    encoder(TEXTS)[:, 0].sum().backward()
    assert not calls
    learning = {w for w in encoder.parameters() if w.grad is not None}
    assert learning == set(encoder.layers[2].parameters())


@pytest.mark.parametrize("family", FAMILIES)
def test_a_cut_encoder_saves_loads_and_pickles(saved, family, tmp_path):
    encoder = load(saved(family), layers=2)
    encoder.to_disk(tmp_path)
    loaded = load(saved(family))
    loaded.from_disk(tmp_path)
    assert len(loaded.layers) == 2
    assert not any("decoder" in name for name in loaded.state_dict())
    assert torch.equal(pickle.loads(pickle.dumps(loaded))(TEXTS), encoder(TEXTS))


@pytest.mark.parametrize("family", ["modernbert", "albert", "t5"])
def test_features_are_kept_for_a_later_run(saved, family):
    first, later = (load(saved(family), trainable_layers=0, keep_features=True) for _ in range(2))
    assert [list(each.remember(TEXTS)) for each in (first, later)] == [[1.0], []]


def test_a_twin_shares_the_frozen_weights_and_runs_on_its_own_layers(saved):
    tagger = toy.pipeline(saved("modernbert")).get_pipe("noisy_ner").model
    before, twin = tagger.encoder(TEXTS), tagger.twin()
    for own, other in zip(tagger.parameters(), twin.parameters(), strict=True):
        assert (own is other) != own.requires_grad
    first_linear(twin.encoder.layers[-1]).weight.data *= 50
    assert torch.equal(tagger.encoder(TEXTS), before)
    assert not torch.allclose(twin.encoder(TEXTS), before, atol=1e-3)


@pytest.mark.parametrize("trainable_layers", [0, 1, None])
@pytest.mark.parametrize("family", ["modernbert", "deberta-v2", "t5"])
def test_fgm_moves_the_loss_by_the_gradient(saved, family, trainable_layers):
    encoder = load(saved(family), trainable_layers=trainable_layers)
    with fgm.watching(encoder.embedding) as probes:
        (clean := encoder(TEXTS)[:, 0].sum()).backward()
    gradients = [probe.grad for probe in probes]
    with fgm.perturbing(encoder.embedding, fgm.perturbations(gradients, 1e-3)):
        rise = encoder(TEXTS)[:, 0].sum() - clean
    slope = torch.nn.utils.get_total_norm(gradients)
    assert rise.item() == pytest.approx(1e-3 * slope.item(), rel=0.05)


@pytest.mark.parametrize("trainable_layers", [0, 1])
def test_values_past_the_range_of_fp16_survive_the_cache(saved, trainable_layers):
    encoder = load(saved("gpt2"), trainable_layers=trainable_layers, mixed_layers=2)
    encoder.layers[0].mlp.c_proj.bias.data[0] = 1e6
    exact = encoder(TEXTS)
    list(encoder.remember(TEXTS))
    torch.testing.assert_close(encoder(TEXTS), exact, atol=1e-2, rtol=0)
    assert exact.abs().max() < 12


@pytest.mark.parametrize("family", WANTED)
def test_bf16_is_used_where_the_model_takes_it(saved, family, monkeypatch):
    monkeypatch.setattr(transformer, "has_bf16", lambda device: True)
    monkeypatch.setattr(transformer, "NARROWEST_FOR_BF16", 1)
    encoder = load(saved(family), trainable_layers=1, mixed_layers=2)
    exact = encoder(TEXTS)
    encoder.is_in_run = True
    torch.testing.assert_close(encoder(TEXTS), exact, atol=0.05, rtol=0)
    assert torch.equal(encoder(TEXTS), exact) == (family == "deberta")


def test_a_long_window_does_not_pad_the_short_ones(saved):
    encoder = load(saved("modernbert"), trainable_layers=None)
    ids = inputs_of(encoder.embedding)
    encoder([("ok",)] * 10 + [("ok",) * 60] + [("ok", "ok")] * 10)
    assert [tuple(each.shape) for each in ids] == [(2, 62), (19, 4)]


def test_a_batch_has_a_limit():
    assert list(map(len, padded_stack.batches_by_length([128] * 20, 64))) == [8, 8, 4]


def test_threads_can_share_an_encoder(saved):
    encoder = load(saved("modernbert"), trainable_layers=0, mixed_layers=2)
    texts = TEXTS * 10
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda words: encoder([words]), texts))
    torch.testing.assert_close(together, [encoder([words]) for words in texts])


@pytest.mark.parametrize(
    ("family", "opening", "closing"), [("deberta", ["[CLS]"], ["[SEP]"]), ("t5", [], ["</s>"])]
)
def test_a_window_has_the_markers_that_its_tokenizer_has(saved, family, opening, closing):
    encoder = load(saved(family), window=8)
    windows = encoder.split(("a", "b", "c") * 9)
    pieces = [encoder.tokenizer.convert_ids_to_tokens(list(window.ids)) for window in windows]
    assert all(p[: len(opening)] == opening and p[-1:] == closing for p in pieces)
    firsts = [p[i][-1] for p, w in zip(pieces, windows, strict=True) for i in w.word_starts]
    assert firsts == ["a", "b", "c"] * 9
    assert max(map(len, windows)) == 8


@pytest.mark.parametrize(
    ("family", "recipe"),
    [
        ("modernbert", "scdl"),
        ("deberta-v3", "quick"),
        ("deberta", "medical"),
        ("deberta-v2", "scdl-crf-fgm"),
    ],
)
def test_a_recipe_trains_and_its_pipeline_packages(saved, corpus, tmp_path, family, recipe):
    overrides = {"training.max_epochs": 6, "training.optimizer.learn_rate": 0.005}
    if recipe != "medical":
        overrides["training.before_update.noise"] = "unknown"
    if recipe == "scdl":
        overrides |= {"training.max_epochs": 2, f"{ENCODER}.trainable_layers": 1}
    model = api.train(
        toy.toy_docs(96, seed=1),
        tmp_path / "run",
        dev=corpus / "dev.spacy",
        recipe=recipe,
        lang="en",
        encoder=saved(family),
        overrides=overrides,
    ).path
    package(model, tmp_path, name="any", version="1.0", create_sdist=False)
    nlp = spacy.load(tmp_path / "en_any-1.0/en_any/en_any-1.0")
    assert nlp.evaluate(toy.toy_examples(nlp, 24, seed=2))["ents_f"] > 0.8


def test_quantize_names_the_families_that_it_takes(saved, tmp_path):
    toy.pipeline(saved("modernbert")).to_disk(tmp_path / "model")
    with pytest.raises(NoisyNerError, match="modernbert encoder cannot be quantized: only bert"):
        api.quantize(tmp_path / "model", tmp_path / "int8")
    assert not (tmp_path / "int8").exists()
