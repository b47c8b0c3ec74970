import sqlite3
from contextlib import closing

import pytest
import spacy
import srsly
import torch

from spacy_noisyner import api
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.recipe import load_recipe
from spacy_noisyner.models.architectures import build_transformer_encoder
from spacy_noisyner.models.transformer import TransformerEncoder
from spacy_noisyner.training import quick
from spacy_noisyner.training.batches import Batches
from spacy_noisyner.training.schedule import Schedule
from tests import toy
from tests.jobs.support import train_recipe
from tests.training.support import marked

CALLBACK = "training.before_update"
TEXTS = [tuple(f"we saw {name} near Rome".split()) for name in ("Ann", "Cy", "Lee")]


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setenv("NOISYNER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/features.sqlite"


@pytest.fixture
def encoded(monkeypatch):
    """The windows that frozen layers have run on."""
    windows, compute = [], TransformerEncoder._compute_frozen
    monkeypatch.setattr(
        TransformerEncoder, "_compute_frozen", lambda e, row: windows.extend(row) or compute(e, row)
    )
    return windows


def frozen(name, texts=TEXTS, **settings):
    encoder = build_transformer_encoder(name, trainable_layers=0, keep_features=True, **settings)
    encoder.initialize("en")
    list(encoder.remember(texts))
    return encoder


def test_quick_encodes_each_text_once_for_both_heads_and_for_later_runs(
    corpus, bert, tmp_path, kept, encoded
):
    settings = {"dev": corpus / "dev.spacy", "encoder": bert, "recipe": "quick", "noise": "missing"}
    settings["overrides"] = {"schedule.phase_steps": 30, "schedule.phase_entities": 0}
    first = api.train(corpus / "train.spacy", tmp_path / "first", **settings)
    assert 100 < len(encoded) == len({window.ids for window in encoded})
    assert first.scores["ents_f"] > 0.9

    encoded.clear()
    second = api.train(corpus / "train.spacy", tmp_path / "second", **settings)
    assert not encoded
    heads = [run.path / "noisy_ner/head.safetensors" for run in (first, second)]
    assert heads[0].read_bytes() == heads[1].read_bytes()
    assert kept.stat().st_mode & 0o077 == 0

    kept.unlink()
    assert [e.text for e in second.load()("we saw Ann near Rome .").ents] == ["Ann", "Rome"]
    assert not kept.exists()


@pytest.mark.parametrize(("setting", "value"), [("cache_gb", 0), ("keep_features", False)])
def test_one_setting_stops_quick_from_keeping_features(
    setting, value, corpus, bert, tmp_path, kept
):
    overrides = {f"components.noisy_ner.model.encoder.{setting}": value, "training.max_epochs": 2}
    settings = {"encoder": bert, "recipe": "quick", "noise": "missing", "overrides": overrides}
    api.train(corpus / "train.spacy", tmp_path / "run", **settings)
    assert not kept.exists()


@pytest.mark.parametrize(("n_empty", "n_steps"), [(0, 150), (1, 250), (9, 300)])
def test_the_quick_model_learns_for_longer_where_entities_are_sparse(n_empty, n_steps):
    corpus = [marked("ring [Ann] now"), *[marked("ring now")] * n_empty]
    assert Schedule(None, 1.0, None).quick_warm_up(Batches(corpus, 16, 0)) == n_steps


def test_heads_outside_the_loop_learn_as_the_recipe_says():
    training = load_recipe("quick", {})["training"]
    adam = training["optimizer"]
    assert {name: adam[name] for name in quick.ADAM} == quick.ADAM
    assert training["dropout"] == quick.DROPOUT
    assert training["before_update"]["clean_rate"] == quick.CLEAN_RATE
    assert training["before_update"]["class_balance"] == quick.CLASS_BALANCE


def test_the_default_starts_from_the_quick_model_and_ships_it_if_fine_tuning_harms(
    make_job, tmp_path, kept
):
    overrides = {f"{CALLBACK}.quick_start": True, f"{CALLBACK}.quick_steps": 30}
    overrides |= {"training.optimizer.learn_rate": 3.0, "training.max_epochs": 2}
    nlp = spacy.load(train_recipe(make_job(tmp_path / "run", overrides)))
    assert (nlp.meta["noisyner"]["phase"], nlp.meta["noisyner"]["step"]) == ("the quick model", 0)
    assert nlp.meta["performance"]["ents_f"] > 0.9
    rows = srsly.read_jsonl(tmp_path / "run/metrics.jsonl")
    assert {row["phase"] for row in rows} == {"the quick model", "warm-up", "SCDL", "merging"}
    assert not kept.exists()


@pytest.mark.parametrize("change", [{"mixed_layers": 2}, {"layers": 2}, "weights"])
def test_another_encoders_features_are_not_taken(change, bert, tmp_path, kept, encoded):
    frozen(bert)
    if change == "weights":
        frozen(toy.save_encoder(tmp_path / "other", "bert", seed=1))
    else:
        frozen(bert, **change)
    assert len(encoded) == 2 * len(TEXTS)


def test_the_least_recently_used_features_make_room(bert, kept, encoded):
    for_two = {"cache_gb": 2.5 * (2048 + 7 * 32 * 2) / 1e9}
    first = frozen(bert, TEXTS[:2], **for_two)
    exact = first(TEXTS[:2])
    frozen(bert, TEXTS[:1], **for_two)
    frozen(bert, TEXTS[2:], **for_two)
    with closing(sqlite3.connect(kept)) as db:
        assert db.execute("SELECT count(*) FROM vectors").fetchone() == (2,)

    encoded.clear()
    torch.testing.assert_close(first(TEXTS[:2]), exact, atol=5e-3, rtol=0)
    assert encoded == first.split(TEXTS[1])


def test_a_damaged_cache_gives_its_remedy(bert, kept):
    kept.parent.mkdir()
    kept.write_bytes(b"no database" * 100)
    with pytest.raises(NoisyNerError, match=r"features\.sqlite.*Delete that file"):
        frozen(bert)


def test_no_quick_model_is_trained_where_nothing_would_use_it(make_job, tmp_path, monkeypatch):
    monkeypatch.setattr(Schedule, "train_quick", None)
    overrides = {f"{CALLBACK}.quick_start": True, f"{CALLBACK}.noise": "little", "paths.dev": None}
    model = train_recipe(make_job(tmp_path / "run", overrides))
    assert srsly.read_json(model / "meta.json")["noisyner"]["phase"] == "plain training"
