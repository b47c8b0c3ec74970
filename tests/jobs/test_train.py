import random
import re
import shutil
from dataclasses import replace

import pytest
import spacy
import srsly
from safetensors.numpy import load_file
from spacy.cli.train import train as spacy_train
from spacy.tokens import DocBin

from spacy_noisyner.corpus.account import Account
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.recipe_files import ROOT
from spacy_noisyner.jobs.systems import kind_of
from spacy_noisyner.models.transformer import TransformerEncoder
from spacy_noisyner.sources.terms import TermMatcher, label_texts
from spacy_noisyner.training import selection
from spacy_noisyner.training.run import Run
from tests import toy
from tests.jobs.support import TrainingJob, train_recipe

CALLBACK = "training.before_update"
MODEL = "components.noisy_ner.model"


def metrics(folder):
    return list(srsly.read_jsonl(folder / "metrics.jsonl"))


def dev_f1(nlp, corpus):
    examples = spacy.training.Corpus(corpus / "dev.spacy", gold_preproc=True)(nlp)
    return nlp.evaluate(examples)["ents_f"]


def recorded_f1(nlp):
    # meta.json rounds to ten places.
    return pytest.approx(nlp.meta["performance"]["ents_f"], abs=1e-9)


def weights(model):
    return [file.read_bytes() for file in sorted(model.rglob("*.safetensors"))]


@pytest.fixture(scope="module")
def finished(make_job, tmp_path_factory):
    job = make_job(
        tmp_path_factory.mktemp("run"), {"training.max_epochs": 8, f"{CALLBACK}.warmup_epochs": 5}
    )
    train_recipe(job)
    return job


def test_scdl_beats_its_labels_and_ships_the_best_network_alone(finished, corpus):
    nlp = spacy.load(finished.output / "model-best")
    scores = [s["ents_f"] for row in metrics(finished.output) for s in row.get("dev", {}).values()]
    # Labels that miss 30% of the names score 0.82.
    assert recorded_f1(nlp) == dev_f1(nlp, corpus) > 0.9
    assert recorded_f1(nlp) == max(scores)
    assert len(weights(finished.output / "model-best")) == 2


def test_the_scdl_phase_wins_back_names_that_the_warm_up_learned_to_miss(make_job, tmp_path):
    DocBin(docs=toy.toy_docs(96, seed=1, missed=0.55)).to_disk(tmp_path / "train.spacy")
    overrides = {
        "paths.train": str(tmp_path / "train.spacy"),
        "training.max_epochs": 10,
        f"{CALLBACK}.doubt": None,
        f"{CALLBACK}.peer_doubt": None,
        f"{CALLBACK}.consistency": False,
        f"{CALLBACK}.threshold": 0.5,
        f"{CALLBACK}.class_balance": 0.5,
    }
    train_recipe(make_job(tmp_path / "run", overrides))
    best = {}
    for row in metrics(tmp_path / "run"):
        scores = [s["ents_f"] for s in row.get("dev", {}).values()]
        best[row["phase"]] = max([best.get(row["phase"], 0), *scores])
    assert best["SCDL"] > best["warm-up"] + 0.2, best


def test_the_default_recipe_learns_a_name_that_the_term_list_lacks(make_job, tmp_path):
    rng = random.Random(0)
    drugs = ["aspirin", "insulin", "warfarin", "heparin", "digoxin", "codeine", "quinine"]
    drugs += ["zoloft", "xanax", "valium", "zantac", "zorvex"]
    lines = [f"we saw {rng.choice(drugs)} or {rng.choice(drugs)} ." for _ in range(96)]
    (tmp_path / "texts.txt").write_text("\n".join(lines))
    (tmp_path / "DRUG.txt").write_text("\n".join(drugs[:-1]))
    nlp = spacy.blank("en")
    matcher = TermMatcher.from_paths([tmp_path / "DRUG.txt"], nlp, None, Account())
    docs = list(label_texts([tmp_path / "texts.txt"], matcher, nlp))
    assert {token.ent_iob_ for doc in docs for token in doc if token.text == "zorvex"} == {"O"}
    DocBin(docs=docs).to_disk(tmp_path / "train.spacy")
    overrides = {"paths.train": str(tmp_path / "train.spacy"), "paths.dev": None}
    found = {}
    for recipe in ("scdl", "plain"):
        own = {f"{CALLBACK}.quick_start": True} if recipe == "scdl" else {}
        own["training.max_epochs"] = 8
        job = make_job(tmp_path / recipe, overrides | own, recipe=recipe)
        doc = spacy.load(train_recipe(job))("we saw aspirin or zorvex .")
        found[recipe] = {span.text: span._.confidence for span in doc.ents}
    assert list(found["scdl"]) == ["aspirin", "zorvex"] and "aspirin" in found["plain"]
    assert found["scdl"]["zorvex"] > found["plain"].get("zorvex", 0) + 0.2


def test_a_run_runs_the_frozen_layers_once(make_job, tmp_path, monkeypatch):
    finish_update, steps = Run.finish_update, []

    def forbid_frozen_layers(run, optimizer):
        steps.append(run.step)
        monkeypatch.setattr(TransformerEncoder, "_compute_frozen", None)
        finish_update(run, optimizer)

    monkeypatch.setattr(Run, "finish_update", forbid_frozen_layers)
    train_recipe(make_job(tmp_path / "run", recipe="plain"))
    assert len(steps) == 24


def test_the_written_config_trains_on_other_data_with_another_seed(finished, tmp_path, corpus):
    overrides = {"paths.train": str(corpus / "dev.spacy"), "system.seed": 7}
    overrides["paths.dev"] = str(corpus / "train.spacy")
    recipe = str(finished.output / "config.cfg")
    nlp = spacy.load(train_recipe(TrainingJob(tmp_path, recipe, overrides)))
    assert nlp.config.interpolate()["training"]["seed"] == 7
    assert metrics(tmp_path)[-1]["step"] == 8 * 2 + 3


def test_sourced_components_keep_what_they_know(finished, tmp_path, corpus):
    rules = spacy.blank("en")
    rules.add_pipe("entity_ruler").add_patterns([{"label": "DAY", "pattern": "Monday"}])
    rules.to_disk(tmp_path / "rules")
    config = spacy.util.load_config(ROOT / "configs/plain.cfg")
    config["nlp"]["pipeline"] = ["entity_ruler", "noisy_ner"]
    config["components"] = {
        "entity_ruler": {"source": str(tmp_path / "rules")},
        "noisy_ner": {"source": str(finished.output / "model-best")},
    }
    config["training"].update(frozen_components=["entity_ruler"])
    config.to_disk(tmp_path / "my.cfg")
    overrides = {"paths.train": str(corpus / "train.spacy"), "training.max_steps": 1}
    overrides["training.optimizer.learn_rate"] = 0.0
    job = TrainingJob(tmp_path / "run", str(tmp_path / "my.cfg"), overrides)
    found = spacy.load(train_recipe(job))("we saw Rome Monday.").ents
    assert [span.label_ for span in found] == ["LOC", "DAY"]
    with pytest.raises(NoisyNerError, match="Leave out --encoder"):
        train_recipe(replace(job, encoder="another"))


def test_a_finished_run_leaves_its_results_and_no_checkpoint(finished):
    assert sorted(path.name for path in finished.output.iterdir()) == [
        "config.cfg",
        "metrics.jsonl",
        "model-best",
        "report.html",
        "summary.json",
        "train-probabilities.safetensors",
    ]
    probabilities = load_file(finished.output / "train-probabilities.safetensors")
    n_words = sum(map(len, toy.toy_docs(96, seed=1, missed=0.3)))
    assert list(probabilities) == ["student 1"]
    for rows in probabilities.values():
        assert rows.sum(axis=1).tolist() == pytest.approx([1] * n_words, abs=0.01)


def test_the_log_and_the_last_step(make_job, tmp_path, capsys):
    train_recipe(make_job(tmp_path, {"training.eval_frequency": 7}))
    rows = metrics(tmp_path)
    assert [(row["step"], len(row["dev"])) for row in rows if "dev" in row] == [
        (7, 2), (12, 2), (14, 4), (21, 4), (24, 4), (28, 1), (30, 1)
    ]  # fmt: skip
    (swap,) = (row for row in rows if "labels_changed" in row)
    log = capsys.readouterr().out
    assert log.index("MB of disk") < log.index("Steps: ") < log.index("warm-up: step 7/30")
    assert "12 of warm-up, 12 of SCDL and 6 of merging" in log
    assert f"merging: step 30/30, loss {rows[-1]['loss']:.4f}\n" in log
    assert "tokens selected {:.1%} and {:.1%}\n".format(*rows[-3]["selected"]) in log
    assert f"teacher 2: {rows[-3]['dev']['teacher 2']['ents_f'] * 100:.2f}" in log
    assert swap["step"] == 18
    assert f"changed {swap['labels_changed'][0]} for network 1" in log


def test_the_peer_can_win_and_ship(make_job, tmp_path, corpus):
    cannot_learn = {f"{MODEL}.encoder.trainable_layers": 0, f"{MODEL}.head.learn_rate_scale": 0.0}
    nlp = spacy.load(train_recipe(make_job(tmp_path, cannot_learn)))
    assert nlp.meta["noisyner"]["pair"] == 2
    # Only the peer's block lets its encoder train.
    assert nlp.config["components"]["noisy_ner"]["model"]["encoder"]["trainable_layers"] == 3
    assert nlp.get_pipe("noisy_ner").model.encoder.transformer.config.model_type == "roberta"
    assert recorded_f1(nlp) == dev_f1(nlp, corpus) > 0.5


def test_a_warmed_up_network_ships_when_scdl_does_harm(make_job, tmp_path, corpus):
    ruinous = {
        f"{CALLBACK}.restart_rate": 300.0,
        f"{CALLBACK}.ema": 0.0,
        f"{CALLBACK}.confidence": False,
    }
    nlp = spacy.load(train_recipe(make_job(tmp_path, ruinous)))
    assert nlp.meta["noisyner"]["phase"] == "warm-up"
    assert kind_of(nlp) == "model"
    last = [row for row in metrics(tmp_path) if row["phase"] == "SCDL"][-1]
    assert dev_f1(nlp, corpus) > max(s["ents_f"] for s in last["dev"].values())


@pytest.mark.parametrize(
    ("ablation", "networks"),
    [
        ("consistency", 4),
        ("confidence", 4),
        ("soft_labels", 4),
        ("co_training", 2),
        ("teachers", 2),
    ],
)
def test_each_ablation_is_a_setting(finished, tmp_path, ablation, networks):
    overrides = finished.overrides | {f"{CALLBACK}.{ablation}": False}
    train_recipe(replace(finished, output=tmp_path, overrides=overrides))
    rows = metrics(tmp_path)
    ours, usual = (
        [row for row in run if row["phase"] == "SCDL"][-1]
        for run in (rows, metrics(finished.output))
    )
    assert len(ours["dev"]) == networks
    assert ours["loss"] != usual["loss"]
    assert any("labels_changed" in row for row in rows) == (ablation != "co_training")


def test_plain_spacy_train_runs_the_written_config(finished, tmp_path, corpus):
    spacy_train(finished.output / "config.cfg", tmp_path)
    nlp = spacy.load(tmp_path / "model-last")
    assert recorded_f1(nlp) == dev_f1(nlp, corpus) > 0.9


def test_spacy_train_merges_or_refuses_a_batcher_that_may_run_out(finished, tmp_path, capsys):
    config = spacy.util.load_config(finished.output / "config.cfg")
    config["training"]["batcher"] = {
        "@batchers": "spacy.batch_by_words.v1",
        "size": 100,
        "tolerance": 0.2,
        "discard_oversize": False,
    }
    config["training"]["before_update"]["warmup_epochs"] = 1
    config.to_disk(tmp_path / "words.cfg")
    with pytest.raises(NoisyNerError, match=r"give training\.max_steps"):
        spacy_train(tmp_path / "words.cfg")
    spacy_train(
        tmp_path / "words.cfg", overrides={"training.max_epochs": 0, "training.max_steps": 20}
    )
    assert re.search(r"merging: step (\d+)/\1,", capsys.readouterr().out)


@pytest.mark.parametrize(("role", "pair"), [("teacher", 1), ("teacher", 2), ("student", 2)])
def test_without_dev_or_merging_the_closer_network_ships_and_no_accuracy_is_claimed(
    make_job, tmp_path, capsys, monkeypatch, role, pair
):
    agreements = iter([0.5, 0.4] if pair == 1 else [0.5, 0.6])
    monkeypatch.setattr(selection, "f1_of", lambda *_: next(agreements))
    overrides = {"paths.dev": None, f"{CALLBACK}.merge_share": 0}
    overrides[f"{CALLBACK}.teachers"] = role == "teacher"
    nlp = spacy.load(train_recipe(make_job(tmp_path, overrides)))
    record = nlp.meta["noisyner"]
    assert (record["network"], record["step"], record["dev_score"]) == (f"{role} {pair}", 24, None)
    family = nlp.get_pipe("noisy_ner").model.encoder.transformer.config.model_type
    assert family == ["bert", "roberta"][pair - 1]
    assert "performance" not in nlp.meta
    assert "labels chose it, and its accuracy has not been measured" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("switch", "shipped"),
    [("co_training", ("teacher 1", "SCDL", 24)), ("teachers", ("student 1", "merging", 30))],
)
def test_ablations_need_no_dev_set_but_patience_does(make_job, tmp_path, capsys, switch, shipped):
    overrides = {"paths.dev": None, f"{CALLBACK}.{switch}": False, "training.patience": 6}
    record = spacy.load(train_recipe(make_job(tmp_path, overrides))).meta["noisyner"]
    assert (record["network"], record["phase"], record["step"]) == shipped
    log = capsys.readouterr().out
    assert "With no dev set, it is the last one, and its accuracy has not been measured" in log
    assert "patience has no score to watch" in log


def test_a_dev_set_does_not_steer_training(finished, tmp_path):
    overrides = finished.overrides | {"paths.dev": None}
    train_recipe(replace(finished, output=tmp_path, overrides=overrides))
    ours, theirs = (
        load_file(run / "train-probabilities.safetensors") for run in (tmp_path, finished.output)
    )
    assert ours["student 1"] == pytest.approx(theirs["student 1"], abs=0.01)
    merged, with_dev = (metrics(run)[-1] for run in (tmp_path, finished.output))
    assert merged["phase"] == "merging"
    assert merged["loss"] == pytest.approx(with_dev["loss"], abs=0.01)


def test_max_lean_limits_the_class_balance_of_a_run(make_job, tmp_path):
    limited, balanced, usual = (
        weights(train_recipe(make_job(tmp_path / str(i), overrides | {"paths.dev": None})))
        for i, overrides in enumerate(
            [{f"{CALLBACK}.max_lean": 1}, {f"{CALLBACK}.class_balance": 0.0}, {}]
        )
    )
    assert limited == balanced != usual


@pytest.mark.parametrize(("recipe", "steps"), [("plain", [6, 12]), ("scdl", [6, 12, 18])])
def test_patience_stops_early(make_job, tmp_path, capsys, recipe, steps):
    overrides = {"training.patience": 6, "training.optimizer.learn_rate": 0.0}
    train_recipe(make_job(tmp_path, overrides, recipe=recipe))
    assert [row["step"] for row in metrics(tmp_path) if "dev" in row] == steps
    assert "the last 12 steps on the noisy labels are skipped" in capsys.readouterr().out


def test_patience_starts_again_with_merging(make_job, tmp_path):
    overrides = {"training.patience": 13, "training.optimizer.learn_rate": 0.0}
    train_recipe(make_job(tmp_path, overrides | {f"{CALLBACK}.merge_share": 2.0}))
    assert [row["step"] for row in metrics(tmp_path) if row["phase"] == "merging"] == [30, 36, 42]


def test_a_finished_model_is_replaced_only_when_asked(finished, tmp_path, capsys):
    same = replace(finished, output=shutil.copytree(finished.output, tmp_path / "run"))
    other = replace(same, overrides=same.overrides | {"system.seed": 1})
    failing = replace(other, overwrite=True, encoder="no-such-encoder")
    before = weights(finished.output / "model-best")

    train_recipe(same)
    assert "has finished before" in capsys.readouterr().out
    with pytest.raises(NoisyNerError, match="--overwrite"):
        train_recipe(other)
    with pytest.raises(NoisyNerError, match="Cannot load the encoder 'no-such-encoder'"):
        train_recipe(failing)
    assert weights(same.output / "model-best") == before
    (same.output / "model-best/meta.json").write_text("")
    assert weights(train_recipe(replace(other, overwrite=True))) != before


@pytest.mark.parametrize(
    ("n_docs", "message"), [(0, "is empty|no records|nothing"), (5, "has no entities")]
)
def test_a_corpus_with_nothing_to_learn_is_refused(make_job, tmp_path, n_docs, message):
    DocBin(docs=toy.toy_docs(n_docs, seed=0, missed=1.0)).to_disk(tmp_path / "train.spacy")
    with pytest.raises(NoisyNerError, match=message):
        train_recipe(make_job(tmp_path / "run", {"paths.train": str(tmp_path / "train.spacy")}))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"training.optimizer.learn_rate": 1e30}, "NaN or infinite"),
        ({f"{CALLBACK}.warmup_epochs": 4}, "leaves none for SCDL"),
        ({"training.max_steps": 5}, "12 steps in a run of 5.*training.max_steps"),
        ({f"{CALLBACK}.ramp_steps": -1}, "ramp_steps is -1. Use 0 or more"),
        ({f"{CALLBACK}.restart_rate": -1}, "restart_rate is -1. Use 0 or more"),
        ({f"{CALLBACK}.clean_rate": -1}, "clean_rate is -1. Use 0 or more"),
        ({f"{CALLBACK}.clean_epochs": 0}, "clean_epochs is 0. Use 1 or more"),
        ({f"{CALLBACK}.max_lean": 0.5}, "max_lean is 0.5. Use 1 or more"),
        ({f"{CALLBACK}.merge_share": -1}, "merge_share is -1. Use 0 or more"),
        ({f"{CALLBACK}.ema": 1.5}, "ema is 1.5"),
        ({f"{CALLBACK}.ema": "high"}, "ema"),
        ({f"{CALLBACK}.emma": 0.5}, "no setting 'training.before_update.emma'"),
        ({f"{MODEL}.encoder.window": 2}, "window is 2"),
        ({"training.max_epochs": 0}, "needs the run's length"),
        ({CALLBACK: None}, "must be spacy-noisyner.SCDL.v1"),
        ({"schedule.evaluations": 0}, "evaluations is 0"),
        ({"paths.train": "my $5 $$.spacy"}, "as a variable"),
        ({"corpora.train.path": "other.spacy"}, "corpora.train does not take"),
        ({"system.seed": 1, "training.seed": 11}, "training.seed does not take"),
        ({"corpora.train.max_length": "abc"}, "max_length"),
        ({"training.dev_corpus": "corpora.x"}, "corpora.x"),
        ({"training.dropout": 1.5}, "dropout is 1.5"),
        ({"training.optimizer.learn_rate": -1.0}, "learn_rate is -1.0"),
        ({"nlp.lang": "klingon"}, "klingon"),
    ],
)
def test_a_bad_setting_gives_one_message(make_job, tmp_path, overrides, message):
    with pytest.raises(NoisyNerError, match=message):
        train_recipe(make_job(tmp_path, overrides, peer_encoder=None))
    assert not list(tmp_path.iterdir())


def test_an_absent_gpu_gives_one_message(make_job, tmp_path):
    with pytest.raises(NoisyNerError, match="There is no GPU 99"):
        train_recipe(make_job(tmp_path, gpu_id=99))
