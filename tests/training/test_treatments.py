import signal
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import srsly
import torch
from spacy.cli.train import train as spacy_train
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_noisyner.cli.app import app
from spacy_noisyner.corpus.origin import set_origin
from spacy_noisyner.errors import Interrupted, NoisyNerError
from spacy_noisyner.jobs import loop
from spacy_noisyner.jobs.recipe_files import ROOT
from spacy_noisyner.scoring.tag_counts import count_entities
from spacy_noisyner.training import trials
from spacy_noisyner.training.doubt import RandomDoubt, doubt_under
from spacy_noisyner.training.treatments import TREATMENTS
from tests import toy
from tests.jobs.support import train_recipe
from tests.training.support import marked

CALLBACK = "training.before_update"
AUTO = {f"{CALLBACK}.noise": "auto", f"{CALLBACK}.quick_steps": 40}


def saved(docs, path):
    DocBin(docs=docs, store_user_data=True).to_disk(path)
    return str(path)


def metrics_of(job):
    """Of a run that is just long enough to have each phase."""
    brief = {f"{CALLBACK}.warmup_epochs": 1, "training.max_epochs": 2}
    train_recipe(replace(job, overrides=job.overrides | brief))
    return list(srsly.read_jsonl(job.output / "metrics.jsonl"))


def noise_of(folder):
    return srsly.read_json(folder / "model-best/meta.json")["noisyner"]["noise"]


def test_extra_entities_turn_off_what_favours_recall(make_job, tmp_path, capsys):
    settings_off = {"noise": None, "doubt": None, "peer_doubt": None, "class_balance": 0.0}
    extra, missing, by_hand = (
        metrics_of(make_job(tmp_path / str(i), {f"{CALLBACK}.{k}": v for k, v in settings.items()}))
        for i, settings in enumerate([{"noise": "extra"}, {"noise": "missing"}, settings_off])
    )
    assert extra == by_hand != missing
    assert "The noise is set to 'extra'" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("origin", "kind", "phase"),
    [("terms", "missing", "merging"), (None, "unknown", "plain training")],
)
def test_without_clean_sentences_the_origin_decides(origin, kind, phase, make_job, tmp_path):
    docs = toy.toy_docs(32, seed=1, missed=0.3)
    for doc in docs if origin else ():
        set_origin(doc, origin)
    overrides = AUTO | {"paths.train": saved(docs, tmp_path / "train.spacy"), "paths.dev": None}
    assert metrics_of(make_job(tmp_path / "run", overrides))[-1]["phase"] == phase
    assert noise_of(tmp_path / "run") == kind


def test_the_same_labels_from_a_recorded_source_are_another_run(make_job, tmp_path):
    docs = toy.toy_docs(32, seed=1, missed=0.3)
    overrides = AUTO | {"paths.train": saved(docs, tmp_path / "train.spacy"), "paths.dev": None}
    metrics_of(job := make_job(tmp_path / "run", overrides))
    for doc in docs:
        set_origin(doc, "terms")
    saved(docs, tmp_path / "train.spacy")
    with pytest.raises(NoisyNerError, match="pass --overwrite"):
        metrics_of(job)


def test_trials_measure_labels_that_miss_names_and_favour_recall(make_job, tmp_path, capsys):
    noisy, clean = toy.toy_docs(96, seed=1, missed=0.7), toy.toy_docs(96, seed=1, missed=0)
    # The same sentences, since the names are drawn before each is missed or kept.
    assert [doc.text for doc in noisy] == [doc.text for doc in clean]
    overrides = AUTO | {"paths.train": saved(noisy, tmp_path / "train.spacy"), "paths.dev": None}
    overrides |= {"paths.clean": saved(clean[:30], tmp_path / "clean.spacy")}
    record = metrics_of(make_job(tmp_path / "run", overrides | {f"{CALLBACK}.clean_epochs": 1}))[0]

    recall = sum(len(doc.ents) for doc in noisy[:30]) / 60
    labels = record["labels"]
    assert (labels["p"], labels["r"], labels["is_direct"]) == (1, pytest.approx(recall), True)
    assert labels["r_interval"][0] < recall < labels["r_interval"][1]
    assert record["trials"]["sparse"] > record["trials"]["little"] + 0.2
    assert noise_of(tmp_path / "run") == record["noise"] == "sparse"
    for text in (capsys.readouterr().out, (tmp_path / "run/report.html").read_text("utf-8")):
        assert f"have a precision of 100% (100% to 100%) and a recall of {recall:.0%}" in text


@pytest.mark.parametrize(("n_better", "kind"), [(1, "unknown"), (6, "extra")])
def test_the_usual_treatment_is_left_only_on_good_evidence(
    n_better, kind, make_job, tmp_path, monkeypatch
):
    def try_treatments(frozen, scdl, inputs, n_steps):
        def right_in(n):
            tags = [p.certain_tags * (i < n) for i, p in enumerate(inputs.trusted)]
            return count_entities(np.concatenate(tags), inputs.trusted)

        return {k: right_in(10 + n_better * (k == "extra")) for k in TREATMENTS}

    monkeypatch.setattr(trials, "_try_treatments", try_treatments)
    record = metrics_of(make_job(tmp_path, AUTO))[0]
    assert max(record["trials"], key=record["trials"].get) == "extra"
    assert (record["noise"], record["labels"]["is_direct"]) == (kind, False)


def test_trials_change_no_weight_and_take_a_type_that_only_dev_has(make_job, tmp_path):
    dev = toy.toy_docs(24, seed=2)
    dev[0].ents = [("DAY", 0, 1)]
    overrides = {"paths.dev": saved(dev, tmp_path / "dev.spacy")}
    record, *tried = metrics_of(make_job(tmp_path / "tried", AUTO | overrides))
    overrides[f"{CALLBACK}.noise"] = record["noise"]
    assert metrics_of(make_job(tmp_path / "told", overrides)) == tried


@pytest.mark.parametrize(("n_other", "n_counted"), [(12, 13), (14, 1)])
def test_a_few_lines_that_dev_shares_with_the_corpus_do_not_measure_it(n_other, n_counted):
    corpus = [marked(f"line {i}") for i in range(20)]
    dev = [*corpus[:12], *(marked(f"other {i}") for i in range(n_other))]
    assert len(trials._count_in_copies(corpus, [dev, corpus[-1:]])) == n_counted


def test_trials_do_not_invent_a_type_that_only_the_clean_set_has(make_job, tmp_path):
    clean = toy.toy_docs(16, seed=5)
    clean[0].ents = [*clean[0].ents, ("DAY", 0, 1)]
    overrides = AUTO | {"paths.train": saved(toy.toy_docs(32, seed=1), tmp_path / "train.spacy")}
    overrides |= {"paths.clean": saved(clean, tmp_path / "clean.spacy"), "paths.dev": None}
    record = metrics_of(make_job(tmp_path / "run", overrides | {f"{CALLBACK}.clean_epochs": 1}))[0]
    assert record["labels"]["p"] > 0.9 and record["trials"]["little"] > 0.9


@pytest.mark.parametrize(
    ("kind", "share"), [("little", 0), ("unknown", 0.35), ("missing", 0.5), ("sparse", 0.9)]
)
def test_a_treatment_sets_how_many_o_labels_are_ignored(kind, share):
    torch.manual_seed(0)
    doubt = doubt_under(TREATMENTS[kind], RandomDoubt(0.5))
    doubted = [doubt(marked("ok")).allowed.all() for _ in range(1000)]
    assert np.mean(doubted) == pytest.approx(share, abs=0.04)


def test_a_resumed_run_keeps_its_kind_of_noise(make_job, tmp_path, monkeypatch):
    choice = "spacy_noisyner.training.callbacks.choose_noise"
    monkeypatch.setattr(choice, lambda *_: ("little", None))
    monkeypatch.setattr(loop, "_deferred_signals", lambda *_: nullcontext([signal.SIGTERM]))
    with pytest.raises(Interrupted):
        metrics_of(make_job(tmp_path, AUTO))
    monkeypatch.setattr(choice, lambda *_: ("missing", None))
    monkeypatch.setattr(loop, "_deferred_signals", lambda *_: nullcontext([]))

    assert {row["phase"] for row in metrics_of(make_job(tmp_path, AUTO))} == {"plain training"}
    assert noise_of(tmp_path) == "little"


def test_spacy_train_records_the_kind_of_noise_too(corpus, bert, tmp_path):
    overrides = {
        "paths.train": str(corpus / "train.spacy"),
        "components.noisy_ner.model.encoder.name": bert,
        f"{CALLBACK}.quick_steps": 1,
        "training.max_epochs": 1,
    }
    spacy_train(ROOT / "configs/scdl.cfg", tmp_path, overrides=overrides)
    assert noise_of(tmp_path) == "unknown"


def test_the_flag_reaches_the_run_or_is_refused(corpus, bert, tmp_path):
    def noisyner_train(*flags):
        command = ["train", corpus / "train.spacy", "-o", tmp_path, "--noise", "little", *flags]
        return CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False).output

    for recipe in ("plain", "cnn", "paper-wikigold"):
        with pytest.raises(NoisyNerError, match="Leave out --noise"):
            noisyner_train("--recipe", recipe)
    brief = "--training.max_steps", 1, f"--{CALLBACK}.quick_steps", 1
    assert "set to 'little'" in noisyner_train("--encoder", bert, *brief)


def test_an_unknown_kind_of_noise_gives_the_choices(make_job, tmp_path):
    with pytest.raises(NoisyNerError, match=r"(?s)noise.*little"):
        train_recipe(make_job(tmp_path, {f"{CALLBACK}.noise": "loud"}))
