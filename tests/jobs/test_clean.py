from functools import partial

import pytest
import spacy
import srsly
import torch
from safetensors.numpy import load_file
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab
from typer.testing import CliRunner

from spacy_noisyner import api
from spacy_noisyner.cli.app import app
from spacy_noisyner.corpus.tags import TagSet
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.recipe_files import ROOT
from spacy_noisyner.training.clean import CleanPhase, draw_batches
from spacy_noisyner.training.student import Student
from tests import toy
from tests.jobs.support import train_recipe

EPOCHS = "training.before_update.clean_epochs"


def saved(docs, path):
    DocBin(docs=docs).to_disk(path)
    return str(path)


def corrected(n):
    """The first sentences of the noisy training set, with every name labelled."""
    return toy.toy_docs(n, seed=1)


def test_a_few_clean_sentences_undo_what_the_noisy_labels_teach(make_job, corpus, tmp_path):
    train = saved(toy.toy_docs(96, seed=1, missed=0.9), tmp_path / "train.spacy")
    clean = saved(toy.toy_docs(32, seed=5), tmp_path / "clean.spacy")
    scores = []
    for name, extra in {"without": {}, "with": {"paths.clean": clean, EPOCHS: 75}}.items():
        overrides = {"paths.train": train, "paths.dev": None} | extra
        nlp = spacy.load(train_recipe(make_job(tmp_path / name, overrides, recipe="plain")))
        dev = spacy.training.Corpus(corpus / "dev.spacy", gold_preproc=True)(nlp)
        scores.append(nlp.evaluate(dev)["ents_f"])
    assert scores[0] < 0.3 and scores[1] > 0.8
    assert (nlp.meta["noisyner"]["phase"], nlp.meta["noisyner"]["step"]) == ("clean training", 174)
    assert not nlp.meta.get("performance")


@pytest.mark.parametrize("accumulation", [1, 2])
def test_clean_labels_are_learned_last_as_given_and_their_copies_never(
    accumulation, make_job, tmp_path, monkeypatch
):
    docs = [*corrected(15), Doc(Vocab(), ["we", "ok"], ents=["B-PER", "O"])]
    expected = {tuple(token.text for token in doc): [t.ent_iob_ for t in doc] for doc in docs}
    seen, labelled = [], []
    learn, learn_labels = Student.learn, Student.learn_labels
    monkeypatch.setattr(Student, "learn", lambda s, t, *a: seen.extend(t) or learn(s, t, *a))
    monkeypatch.setattr(
        Student, "learn_labels", lambda s, p, d: labelled.extend(p) or learn_labels(s, p, d)
    )
    overrides = {"paths.clean": saved(docs, tmp_path / "clean.spacy"), EPOCHS: 3}
    train_recipe(make_job(tmp_path, overrides | {"training.accumulate_gradient": accumulation}))

    n_clean = 2 * 3 * len(docs)
    assert expected.keys().isdisjoint(seen[:-n_clean])
    assert sorted(seen[-n_clean:]) == sorted([*expected] * 6)
    for passage in labelled[-n_clean:]:
        assert (passage.allowed.sum(axis=1) == 1).all()
        assert ["OBIBI"[tag] for tag in passage.certain_tags] == expected[passage.words]
    rows = list(srsly.read_jsonl(tmp_path / "metrics.jsonl"))
    assert [(row["step"], row["phase"]) for row in rows[-2:]] == [
        (24, "SCDL"),
        (27, "clean training"),
    ]
    probabilities = load_file(tmp_path / "train-probabilities.safetensors")
    assert len(probabilities["student 1"]) == sum(map(len, corrected(96)))


def test_the_students_go_on_from_their_teachers(make_job, tmp_path, monkeypatch):
    begin, same = CleanPhase.begin, []

    def compare(phase):
        for teacher in phase._previous.networks()[:2]:
            student = phase.students[teacher.pair - 1].tagger
            same.append(torch.equal(student.head.linear.weight, teacher.tagger.head.linear.weight))

    monkeypatch.setattr(CleanPhase, "begin", lambda p: [compare(p), begin(p), compare(p)])
    clean = saved(corrected(4), tmp_path / "clean.spacy")
    brief = {"paths.dev": None, "training.max_epochs": 2}
    train_recipe(make_job(tmp_path, {"paths.clean": clean, EPOCHS: 1} | brief))
    assert same == [False, False, True, True]


@pytest.mark.parametrize(("n_texts", "epochs"), [(1, 15), (50, 15), (160, 6), (800, 3)])
def test_the_length_follows_the_clean_set(n_texts, epochs):
    examples = [Example(doc, doc) for doc in corrected(n_texts)]
    batcher = partial(spacy.util.minibatch, size=16)
    batches = draw_batches(examples, TagSet(["LOC", "PER"]), batcher, None, seed=0)
    assert sum(map(len, batches)) == epochs * n_texts


def test_spacy_train_finishes_on_the_clean_set_too(corpus, bert, tmp_path):
    overrides = {
        "paths.train": str(corpus / "train.spacy"),
        "paths.clean": saved(corrected(16), tmp_path / "clean.spacy"),
        "components.noisy_ner.model.encoder.name": bert,
        "training.max_epochs": 2,
    }
    spacy_train(ROOT / "configs/plain.cfg", tmp_path, overrides=overrides)
    shipped = spacy.load(tmp_path / "model-last").meta["noisyner"]
    assert (shipped["phase"], shipped["step"]) == ("clean training", 12 + 15)


def test_patience_skips_to_the_clean_set_which_ships_with_no_gain_on_dev(make_job, tmp_path):
    clean = {"paths.clean": saved(corrected(16), tmp_path / "clean.spacy"), EPOCHS: 7}
    stuck = {"training.optimizer.learn_rate": 0.0, "training.patience": 6}
    train_recipe(make_job(tmp_path, clean | stuck, recipe="plain"))
    assert [row["step"] for row in srsly.read_jsonl(tmp_path / "metrics.jsonl")] == [6, 12, 30, 31]
    assert srsly.read_json(tmp_path / "model-best/meta.json")["noisyner"]["step"] == 31


def test_the_flag_takes_reading_flags_and_its_config_serves_again(bert, tmp_path):
    (tmp_path / "train.conll").write_bytes("é O\nAnn B-PER\n\nok O\n".encode("cp1252"))
    (tmp_path / "clean.conll").write_bytes("é O\nCy B-PER\n".encode("cp1252"))
    command = ["train", str(tmp_path / "train.conll"), "--encoder", bert, "--recipe"]
    first = ["medical-crf", "--clean", str(tmp_path / "clean.conll"), "--encoding", "cp1252"]
    for name, flags, epochs in [("a", first, 2), ("b", [str(tmp_path / "a/config.cfg")], 5)]:
        flags = [*flags, "--training.max_epochs", str(epochs), "-o", str(tmp_path / name)]
        assert CliRunner().invoke(app, command + flags, catch_exceptions=False).exit_code == 0
        assert spacy.load(tmp_path / name / "model-best").meta["noisyner"]["step"] == epochs + 2


def test_a_corrected_clean_set_makes_another_run(make_job, tmp_path):
    job = make_job(tmp_path, {"paths.clean": str(tmp_path / "c.spacy"), EPOCHS: 1}, recipe="plain")
    saved(corrected(4), tmp_path / "c.spacy")
    train_recipe(job)
    saved(corrected(5), tmp_path / "c.spacy")
    with pytest.raises(NoisyNerError, match="--overwrite"):
        train_recipe(job)


@pytest.mark.parametrize(
    ("docs", "recipe", "message"),
    [
        (corrected(96), "scdl", "no noisy label is left"),
        ([Doc(Vocab(), ["Ann"], ents=["B-PERSON"])], "scdl", "has PERSON, and .* only LOC, PER"),
        ([Doc(Vocab(), ["ok"], ents=["O"])], "scdl", "The clean set .* has no entities"),
        (toy.toy_docs(9, seed=2), "scdl", "The dev set has every text of the clean set"),
        (corrected(4), "paper-wikigold", "takes no clean set"),
        (corrected(4), "cnn", "takes no clean set"),
    ],
)
def test_a_clean_set_that_cannot_serve_is_refused(docs, recipe, message, make_job, tmp_path):
    job = make_job(tmp_path, {"paths.clean": saved(docs, tmp_path / "c.spacy")}, recipe=recipe)
    with pytest.raises(NoisyNerError, match=message):
        train_recipe(job)


def test_jobs_of_several_runs_refuse_one(make_job, tmp_path):
    job = make_job(tmp_path, {"paths.clean": saved(corrected(4), tmp_path / "clean.spacy")})
    with pytest.raises(NoisyNerError, match="only `noisyner train`"):
        job.run(api.self_train, unlabelled="raw.txt")
    with pytest.raises(NoisyNerError, match="only `noisyner train`"):
        job.run(api.crossval)


def test_a_type_that_the_clean_set_lacks_is_not_forgotten(make_job, corpus, tmp_path):
    docs = [doc for doc in toy.toy_docs(40, seed=5) if {e.label_ for e in doc.ents} == {"PER"}]
    overrides = {"paths.train": saved(corrected(96), tmp_path / "train.spacy"), "paths.dev": None}
    overrides |= {"paths.clean": saved(docs, tmp_path / "clean.spacy"), EPOCHS: 60}
    nlp = spacy.load(train_recipe(make_job(tmp_path / "run", overrides, recipe="plain")))
    dev = spacy.training.Corpus(corpus / "dev.spacy", gold_preproc=True)(nlp)
    assert nlp.evaluate(dev)["ents_per_type"]["LOC"]["r"] > 0.8


def test_a_clean_set_can_add_a_type(make_job, tmp_path):
    clean = toy.toy_docs(32, seed=5)
    for doc in clean:
        doc.ents = [*doc.ents, *(("DAY", t.i, t.i + 1) for t in doc if t.text == "today")]
    overrides = {"paths.clean": saved(clean, tmp_path / "clean.spacy"), EPOCHS: 20}
    nlp = spacy.load(
        train_recipe(make_job(tmp_path, overrides | {"paths.dev": None}, recipe="plain"))
    )
    assert [e.label_ for e in nlp("we saw Ann today near Rome .").ents] == ["PER", "DAY", "LOC"]


def test_the_default_learns_what_the_clean_set_taught_its_quick_model(make_job, corpus, tmp_path):
    train = saved(toy.toy_docs(96, seed=1, missed=0.9), tmp_path / "train.spacy")
    settings = {"quick_start": True, "noise": "little", "quick_steps": 20, "clean_epochs": 30}
    overrides = {f"training.before_update.{key}": value for key, value in settings.items()}
    overrides |= {"paths.train": train, "training.max_epochs": 6}
    overrides["paths.clean"] = saved(toy.toy_docs(32, seed=5), tmp_path / "clean.spacy")
    train_recipe(make_job(tmp_path / "run", overrides))
    rows = list(srsly.read_jsonl(tmp_path / "run/metrics.jsonl"))
    by_phase = {row["phase"]: row["dev"] for row in rows if row["dev"]}
    assert list(by_phase) == ["the quick model", "learning from the quick model", "clean training"]
    assert by_phase["learning from the quick model"]["student 1"]["ents_f"] > 0.7


def test_a_quick_model_that_learned_the_clean_set_ships_unless_it_is_beaten(make_job, tmp_path):
    settings = {"quick_start": True, "noise": "little", "quick_steps": 10, "clean_epochs": 3}
    overrides = {f"training.before_update.{key}": value for key, value in settings.items()}
    overrides |= {"training.optimizer.learn_rate": 0.0, "training.max_epochs": 1}
    overrides["paths.clean"] = saved(toy.toy_docs(16, seed=5), tmp_path / "clean.spacy")
    model = train_recipe(make_job(tmp_path / "run", overrides, peer_encoder=None))
    assert srsly.read_json(model / "meta.json")["noisyner"]["phase"] == "the quick model"


def test_a_clean_set_that_dev_shows_to_harm_does_not_ship(make_job, tmp_path, capsys):
    docs = toy.toy_docs(16, seed=5)
    for doc in docs:
        doc.ents = [(("LOC", "PER")[e.label_ == "LOC"], e.start, e.end) for e in doc.ents]
    overrides = {"paths.clean": saved(docs, tmp_path / "clean.spacy"), EPOCHS: 30}
    model = train_recipe(make_job(tmp_path / "run", overrides, recipe="plain"))
    assert srsly.read_json(model / "meta.json")["noisyner"]["phase"] == "plain training"
    assert "the clean set lowers dev F1" in capsys.readouterr().out
