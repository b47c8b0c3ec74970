import importlib.util
import json
import pickle
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.models.architectures import build_transformer_encoder
from spacy_noisyner.models.frozen_cache import OVERHEAD
from spacy_noisyner.models.packed_stack import FAMILIES
from spacy_noisyner.models.pretrained import (
    encoder_folder,
    public_name,
    resolve_encoder_name,
)
from spacy_noisyner.models.wordpieces import WindowSplitter
from tests import toy

TEXTS = [("Ann", "saw", "Zorvex", "."), ("we", "met", "Bob", "Lee", "in", "Rome"), ("ok",)]


def load(name, **settings):
    encoder = build_transformer_encoder(str(name), **settings)
    encoder.initialize("en")
    encoder.set_mode(None)
    return encoder


@pytest.mark.parametrize("family", FAMILIES)
def test_packed_output_equals_the_stock_model_on_each_text_alone(family, tmp_path):
    name = toy.save_encoder(tmp_path, family)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    stock = transformers.AutoModel.from_pretrained(name)
    expected = []
    for words in TEXTS:
        inputs = tokenizer(list(words), is_split_into_words=True, return_tensors="pt")
        starts = [inputs.word_ids().index(i) for i in range(len(words))]
        expected.append(
            stock(inputs["input_ids"], output_hidden_states=True).hidden_states[2][0, starts]
        )

    packed = load(name, layers=2, trainable_layers=1)(TEXTS)

    torch.testing.assert_close(packed, torch.cat(expected))


@pytest.mark.parametrize(("depth", "kept"), [(3, 3), (9, 8), (12, 8), (22, 15), (24, 16)])
def test_auto_keeps_two_thirds_of_the_layers_and_at_least_8(depth, kept, tmp_path):
    name = toy.save_encoder(tmp_path, "bert", num_hidden_layers=depth)
    assert len(load(name, layers="auto").layers) == kept


def test_auto_shares_kept_features_with_the_number_that_it_comes_to(tmp_path):
    name = toy.save_encoder(tmp_path, "roberta", num_hidden_layers=12)
    auto, eight, nine = (
        load(name, layers=n, trainable_layers=0, keep_features=True) for n in ("auto", 8, 9)
    )
    assert [list(each.remember(TEXTS)) for each in (eight, auto, nine)] == [[1.0], [], [1.0]]


def test_an_encoder_takes_no_kernels_from_the_hub(bert):
    assert not load(bert).transformer.use_kernels


def test_frozen_layers_run_once_and_get_no_gradient(bert):
    encoder = load(bert, trainable_layers=1)
    exact = encoder(TEXTS)
    calls = []
    encoder.layers[0].register_forward_hook(lambda *_: calls.append(1))

    assert list(encoder.remember(TEXTS)) == [1.0]
    remembered = encoder(TEXTS[::-1])
    encoder(TEXTS).square().sum().backward()

    assert len(calls) == 1
    torch.testing.assert_close(remembered[-4:], exact[:4], atol=5e-3, rtol=0)
    learning = {name.split(".")[3] for name, w in encoder.named_parameters() if w.grad is not None}
    assert learning == {"2"}


@pytest.mark.parametrize("family", ["bert", "distilbert"])
def test_dropout_reaches_only_the_layers_that_train(family, tmp_path):
    encoder = load(toy.save_encoder(tmp_path, family), trainable_layers=1, attention_dropout=0.2)
    encoder.set_mode(0.3)
    active = {n: m.p for n, m in encoder.named_modules() if hasattr(m, "p") and m.training}
    assert all(".layer.2." in name for name in active)
    assert list(active.values()) == [0.2] + [0.3] * (len(active) - 1)


@pytest.mark.parametrize("size", [8, 20, 64])
def test_each_word_starts_in_exactly_one_window(size):
    tokenizer = toy.wordpiece_tokenizer()
    words = ("Ann", "x" * 40, "ok", "Zorvex", "in") * 30
    windows = WindowSplitter(tokenizer, size)(words)
    firsts = [window.ids[start] for window in windows for start in window.word_starts]
    assert tokenizer.convert_ids_to_tokens(firsts) == ["Ann", "x", "ok", "Z", "in"] * 30
    assert max(map(len, windows)) == size


@pytest.mark.parametrize("make_tokenizer", [toy.wordpiece_tokenizer, toy.byte_tokenizer])
def test_special_tokens_in_the_text_stay_text(make_tokenizer):
    tokenizer = make_tokenizer()
    (window,) = WindowSplitter(tokenizer, 64)(("[SEP]", "</s>", "<mask>"))
    assert set(window.ids[1:-1]).isdisjoint(tokenizer.all_special_ids)


def test_a_tokenizer_written_in_python(tmp_path):
    (tmp_path / "vocab.txt").write_text("ok 1\nA@@ 1\nn@@ 1\nn 1\n")
    (tmp_path / "bpe.codes").write_text("o k</w> 1\n")
    tokenizer = transformers.BertweetTokenizer(
        *(str(tmp_path / f) for f in ("vocab.txt", "bpe.codes"))
    )
    (window,) = WindowSplitter(tokenizer, 64)(("ok", "Ann"))
    assert tokenizer.convert_ids_to_tokens(list(window.ids)) == [
        "<s>",
        "ok",
        "A@@",
        "n@@",
        "n",
        "</s>",
    ]
    assert window.word_starts == (1, 2)


def test_half_precision_weights_load_in_fp32(bert, tmp_path):
    shutil.copytree(bert, tmp_path, dirs_exist_ok=True)
    transformers.AutoModel.from_pretrained(bert).half().save_pretrained(tmp_path)
    assert load(tmp_path)(TEXTS).dtype == torch.float32


def test_default_encoders_follow_the_language():
    names = [resolve_encoder_name("auto", lang).split("/")[1] for lang in ("en", "zh", "de")]
    assert names == ["roberta-base", "bert-base-chinese", "xlm-roberta-base"]
    assert "multilingual" in resolve_encoder_name("auto-small", "de")


def drop_weights(folder):
    weights = load_file(folder / "model.safetensors")
    kept = {key: value.clone() for key, value in weights.items() if ".1." not in key}
    save_file(kept, folder / "model.safetensors")


def cut_off(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:-200])


def cut_off_checkpoint(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    cut_off("pytorch_model.bin")(folder)


def drop_model_type(folder):
    config = json.loads((folder / "config.json").read_text())
    del config["model_type"]
    (folder / "config.json").write_text(json.dumps(config))


def leave_pointer(folder):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
    (folder / "model.safetensors").write_text(pointer)


def make_pipeline(folder):
    nlp = toy.pipeline(str(folder))
    shutil.rmtree(folder)
    nlp.to_disk(folder)


def save_vision_model(folder):
    toy.save_encoder(folder, "vit", image_size=16)


def need_remote_code(folder):
    (folder / "own.py").write_text("raise SystemExit('This ran.')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))


def keep_only_vocabulary(folder, lower=False):
    vocab = toy.wordpiece_tokenizer().get_vocab()
    pieces = [p if p[0] == "[" or not lower else p.lower() for p in sorted(vocab, key=vocab.get)]
    (folder / "vocab.txt").write_text("\n".join(dict.fromkeys(pieces)), encoding="utf-8")
    for file in folder.glob("tokenizer*"):
        file.unlink()


def need_package(package, file, **config):
    def change(folder):
        if importlib.util.find_spec(package):
            pytest.skip(f"{package} is installed")
        keep_only_vocabulary(folder)
        (folder / "vocab.txt").rename(folder / file)
        (folder / "tokenizer_config.json").write_text(json.dumps(config))

    return change


NEEDS_SENTENCEPIECE = need_package(
    "sentencepiece", "sentencepiece.bpe.model", tokenizer_class="XLMRobertaTokenizer"
)
NEEDS_FUGASHI = need_package(
    "fugashi", "vocab.txt", tokenizer_class="BertJapaneseTokenizer", word_tokenizer_type="mecab"
)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "Cannot load the encoder"),
        (cut_off("model.safetensors"), "model.safetensors is cut off"),
        (cut_off("tokenizer.json"), "tokenizer.json is cut off"),
        (cut_off_checkpoint, "pytorch_model.bin is cut off"),
        (leave_pointer, "model.safetensors is only a Git LFS pointer. Run `git lfs pull`"),
        (drop_model_type, "config.json has no model_type. Add"),
        (lambda folder: (folder / "config.json").unlink(), "has no config.json"),
        (make_pipeline, "is a spaCy pipeline.* give .*noisy_ner.encoder"),
        (NEEDS_SENTENCEPIECE, "pip install sentencepiece"),
        (NEEDS_FUGASHI, "pip install fugashi"),
        (lambda folder: [f.unlink() for f in folder.glob("tokenizer*")], "has no vocabulary"),
        (save_vision_model, "is a vit model, which gives no vectors for wordpieces"),
        (need_remote_code, "needs code of its own, which is never run"),
        (drop_weights, "lacks 16 of its weights"),
    ],
)
def test_an_unusable_encoder_gives_one_message(damage, message, bert, tmp_path):
    folder = Path(shutil.copytree(bert, tmp_path / "encoder"))
    damage(folder)
    with pytest.raises(NoisyNerError, match=message):
        load(folder)


@pytest.mark.parametrize(
    ("lower", "config", "piece"),
    [(False, None, "Ann"), (True, None, "ann"), (False, {"do_lower_case": True}, "a")],
)
def test_case_follows_the_vocabulary_unless_it_is_set(bert, tmp_path, lower, config, piece):
    folder = Path(shutil.copytree(bert, tmp_path / "encoder"))
    keep_only_vocabulary(folder, lower)
    if config:
        (folder / "tokenizer_config.json").write_text(json.dumps(config))
    load(folder).to_disk(tmp_path / "saved")
    for encoder in (load(folder), load(tmp_path / "saved")):
        assert encoder.tokenizer.convert_ids_to_tokens(encoder.split(("Ann",))[0].ids[1]) == piece


def test_a_loaded_encoder_owns_its_weights(bert, tmp_path):
    file = shutil.copytree(bert, tmp_path / "encoder") / "model.safetensors"
    encoder = load(file.parent)
    before = encoder(TEXTS)
    with file.open("r+b") as stream:
        stream.write(bytes(file.stat().st_size))
    assert torch.equal(encoder(TEXTS), before)


def test_the_files_behind_a_name_are_found_offline(bert, tmp_path, monkeypatch):
    model = tmp_path / "models--google-bert--bert-base-chinese"
    snapshot = shutil.copytree(bert, model / "snapshots/abc")
    (model / "refs").mkdir()
    (model / "refs/main").write_text("abc")
    shutil.copytree(model, tmp_path / "models--lab--bert")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    found = [encoder_folder(name, "zh") for name in ("auto", bert, "lab/absent", "/no/folder")]
    assert found == [snapshot, Path(bert), None, None]
    assert [public_name(name) == name for name in ("lab/bert", "lab/absent", bert)] == [1, 0, 0]


def test_past_the_caches_limit_the_frozen_layers_run_again(bert):
    # Room for the first text's 11 wordpieces, and not for the second's 8.
    encoder = load(bert, trainable_layers=1, cache_gb=(15 * 32 * 2 + OVERHEAD) / 1e9)
    exact = encoder(TEXTS)
    list(encoder.remember(TEXTS))
    computed = []
    encoder.layers[0].register_forward_hook(lambda _m, _i, out: computed.append(out.shape[1]))

    torch.testing.assert_close(encoder(TEXTS), exact, atol=5e-3, rtol=0)

    assert computed == [8 + 3]


def test_a_pickled_encoder_leaves_its_cache_behind(bert):
    encoder = load(bert, trainable_layers=1)
    exact = encoder(TEXTS)
    list(encoder.remember(TEXTS))
    torch.testing.assert_close(pickle.loads(pickle.dumps(encoder))(TEXTS), exact)
