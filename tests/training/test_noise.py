import random
import signal
import zlib
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import spacy
import srsly
import torch
from spacy.cli.train import train as spacy_train
from typer.testing import CliRunner

from spacy_noisyner.cli.app import app
from spacy_noisyner.corpus.passages import Passage
from spacy_noisyner.errors import Interrupted, NoisyNerError
from spacy_noisyner.jobs import loop
from spacy_noisyner.jobs.recipe_files import ROOT
from spacy_noisyner.training import noise
from spacy_noisyner.training.noise import (
    NoiseEstimate,
    entity_probabilities,
    estimate_noise,
    strings_mostly_outside,
)
from tests.jobs.support import train_recipe

CALLBACK = "training.before_update"
LABELS = {"O": [1, 0, 0], "B": [0, 1, 0], "I": [0, 0, 1], "?": [1, 1, 1]}


def spelling(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=8)


class SpellingEncoder:
    """One dimension says whether a word has a capital, and the others tell words apart."""

    def set_mode(self, dropout):
        pass

    def __call__(self, texts):
        return torch.tensor([[w.istitle(), *spelling(w)] for words in texts for w in words])


def passage(words, labels):
    return Passage(tuple(words), np.array([LABELS[label] for label in labels], dtype=bool))


def sentences(label_of, n=600):
    rng = random.Random(0)
    texts = (
        [f"Name{rng.randrange(200)}", *(f"word{rng.randrange(200)}" for _ in range(5))]
        for _ in range(n)
    )
    return [passage(words, [label_of(word, rng) for word in words]) for words in texts]


def true_label(word, rng):
    return "B" if word.istitle() else "O"


def loose_label(word, rng):
    """Every name, some strays, and most words of a kind that shades into the rest."""
    chance = 0.7 if spelling(word)[0] > 0.8 else 0.03
    return "B" if rng.random() < chance else true_label(word, rng)


@pytest.mark.parametrize(
    ("label_of", "kind"),
    [
        (true_label, "little"),
        (lambda word, rng: "O" if word[-1] in "123" else true_label(word, rng), "missing"),
        (lambda word, rng: "O" if rng.random() < 0.5 else true_label(word, rng), "missing"),
        (lambda word, rng: "B" if rng.random() < 0.03 else true_label(word, rng), "little"),
        (loose_label, "extra"),
        (lambda word, rng: "?" if word[-1] in "123" else true_label(word, rng), "little"),
    ],
    ids=["gold", "a term list", "haste", "added at random", "loose", "unknown is not missed"],
)
@pytest.mark.parametrize("share_unknown", [0, 0.8])
def test_the_kind_of_noise_is_recognised(label_of, kind, share_unknown):
    def with_unknowns(word, rng):
        return "?" if rng.random() < share_unknown else label_of(word, rng)

    assert estimate_noise(SpellingEncoder(), sentences(with_unknowns, n=2500)).kind == kind


@pytest.mark.parametrize(
    ("missed", "n_spurious", "n_entities", "borderline", "kind"),
    [
        pytest.param(0.02, 50, 1000, 0.1, "little", id="spurious, but easily outvoted"),
        pytest.param(0.02, 50, 1000, 0.3, "extra", id="spurious, and like the names"),
        pytest.param(0.02, 0, 1000, 0.3, "little", id="only borderline"),
        pytest.param(0.1, 20, 1000, 0.1, "extra", id="spurious, and some missed"),
        pytest.param(0.3, 20, 1000, 0.1, "missing", id="spurious, but many missed"),
        pytest.param(0.1, 8, 1000, 0.1, "missing", id="too small a share is spurious"),
        pytest.param(0.1, 3, 200, 0.1, "missing", id="too few are spurious"),
    ],
)
def test_each_share_decides_a_kind(missed, n_spurious, n_entities, borderline, kind):
    assert NoiseEstimate(missed, n_spurious, n_entities, borderline).kind == kind


def test_the_sample_grows_where_entities_are_sparse():
    corpus = sentences(
        lambda word, rng: true_label(word, rng) if rng.random() < 0.04 else "O", 9000
    )
    assert estimate_noise(SpellingEncoder(), corpus).n_entities == 200


def test_too_few_labels_give_no_estimate():
    no_outside = sentences(lambda word, rng: "B" if word.istitle() else "?")
    assert estimate_noise(SpellingEncoder(), no_outside) is None
    assert estimate_noise(SpellingEncoder(), sentences(true_label, n=199)) is None


def test_the_probe_never_sees_the_label_of_the_word_that_it_judges():
    def probabilities(label):
        corpus = sentences(lambda word, rng: label if word == "word7" else true_label(word, rng))
        is_that_word = np.concatenate([p.words for p in corpus]) == "word7"
        in_entity = np.concatenate([p.certain_tags for p in corpus]) > 0
        found = entity_probabilities(SpellingEncoder(), corpus, in_entity, np.ones_like(in_entity))
        return found[is_that_word].tolist()

    assert probabilities("B") == probabilities("O") != []


def test_a_string_is_mostly_outside_only_where_all_of_it_is_known_to_be():
    labelled = [passage("ab", "BI"), passage("c", "B"), passage("d", "B")]
    others = [passage("abcd", "OOOO"), passage("abcd", "OOO?"), passage("abcd", "OOBO")]
    assert strings_mostly_outside(labelled + others) == {("a", "b")}


def metrics_of(job):
    """Of a run that is just long enough to have each phase."""
    brief = {"paths.dev": None, "training.max_epochs": 2}
    train_recipe(replace(job, overrides=job.overrides | brief))
    return list(srsly.read_jsonl(job.output / "metrics.jsonl"))


def test_with_little_noise_the_run_is_plain_training(make_job, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(noise, "estimate_noise", lambda *_: NoiseEstimate(0.012, 0, 200, 0.1))
    plain = metrics_of(make_job(tmp_path / "plain", recipe="plain"))

    assert metrics_of(make_job(tmp_path / "default")) == plain
    assert spacy.load(tmp_path / "default/model-best").meta["noisyner"]["noise"] == "little"
    log = capsys.readouterr().out
    assert "taken to be 'little'" in log and "1.2% of the most name-like" in log
    assert "10.0% of the labelled words are borderline" in log


def test_extra_entities_turn_off_what_favours_recall(make_job, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(noise, "estimate_noise", None)
    settings_off = {"noise": None, "doubt": None, "peer_doubt": None, "class_balance": 0.0}
    extra, missing, by_hand = (
        metrics_of(make_job(tmp_path / str(i), {f"{CALLBACK}.{k}": v for k, v in settings.items()}))
        for i, settings in enumerate([{"noise": "extra"}, {"noise": "missing"}, settings_off])
    )
    assert extra == by_hand != missing
    assert "The noise is set to 'extra'" in capsys.readouterr().out


def test_an_estimate_of_missing_changes_no_weight(make_job, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(noise, "FEWEST_EXAMPLES", 50)
    monkeypatch.setattr(NoiseEstimate, "kind", "missing")
    told = metrics_of(make_job(tmp_path / "told", {f"{CALLBACK}.noise": "missing"}))
    assert metrics_of(make_job(tmp_path / "estimated")) == told
    assert "name-like" in capsys.readouterr().out


def test_a_resumed_run_keeps_its_kind_of_noise(make_job, tmp_path, monkeypatch):
    def estimate_and_stop(*_):
        monkeypatch.setattr(noise, "estimate_noise", lambda *_: NoiseEstimate(0.5, 0, 200, 0.1))
        monkeypatch.setattr(loop, "_deferred_signals", lambda *_: nullcontext([signal.SIGTERM]))
        return NoiseEstimate(0.0, 0, 200, 0.1)

    monkeypatch.setattr(noise, "estimate_noise", estimate_and_stop)
    with pytest.raises(Interrupted):
        metrics_of(make_job(tmp_path))
    monkeypatch.setattr(loop, "_deferred_signals", lambda *_: nullcontext([]))

    assert {row["phase"] for row in metrics_of(make_job(tmp_path))} == {"plain training"}
    assert spacy.load(tmp_path / "model-best").meta["noisyner"]["noise"] == "little"


def test_spacy_train_records_the_kind_of_noise_too(corpus, bert, tmp_path):
    overrides = {
        "paths.train": str(corpus / "train.spacy"),
        "components.noisy_ner.model.encoder.name": bert,
        f"{CALLBACK}.noise": "little",
        "training.max_epochs": 1,
    }
    spacy_train(ROOT / "configs/scdl.cfg", tmp_path, overrides=overrides)
    assert spacy.load(tmp_path / "model-last").meta["noisyner"]["noise"] == "little"


def test_the_flag_reaches_the_run_or_is_refused(corpus, bert, tmp_path):
    def noisyner_train(*flags):
        command = ["train", corpus / "train.spacy", "-o", tmp_path, "--noise", "little", *flags]
        return CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False).output

    for recipe in ("plain", "cnn", "paper-wikigold"):
        with pytest.raises(NoisyNerError, match="Leave out --noise"):
            noisyner_train("--recipe", recipe)
    assert "set to 'little'" in noisyner_train("--encoder", bert, "--training.max_steps", 1)


def test_an_unknown_kind_of_noise_gives_the_choices(make_job, tmp_path):
    with pytest.raises(NoisyNerError, match=r"(?s)noise.*little"):
        train_recipe(make_job(tmp_path, {f"{CALLBACK}.noise": "loud"}))
