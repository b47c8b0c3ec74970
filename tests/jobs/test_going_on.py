import shutil
from pathlib import Path

import pytest
import spacy
import srsly
import torch
from spacy.cli.train import train as spacy_train
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_noisyner import api
from spacy_noisyner.cli.app import app
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.earlier_model import EarlierModel
from spacy_noisyner.jobs.recipe import load_recipe
from tests import toy

RELEASED = Path(__file__).parents[1] / "released/76f4895"
USUAL_LENGTH = {"training.before_update.quick_steps": 30}
BRIEF = USUAL_LENGTH | {"training.max_epochs": 2}
TINY = {"training.max_steps": 1, "training.before_update.quick_steps": 1}
SENTENCE = "we saw Ann today near Rome ."


@pytest.fixture(scope="module")
def earlier(bert, tmp_path_factory):
    """A quick run on labels that have PER and LOC swapped for Cy and Oslo."""
    docs = toy.toy_docs(96, seed=1)
    swapped = {"Cy": "LOC", "Oslo": "PER"}
    for doc in docs:
        doc.ents = [(swapped.get(e.text, e.label_), e.start, e.end) for e in doc.ents]
    folder = tmp_path_factory.mktemp("earlier") / "my-private-run"
    overrides = {"training.max_epochs": 12}
    api.train(docs, folder, recipe="quick", encoder=bert, noise="little", overrides=overrides)
    return folder


def labels(nlp, text=SENTENCE):
    return [span.label_ for span in nlp(text).ents]


def phases(run):
    return [row["phase"] for row in srsly.read_jsonl(run / "metrics.jsonl")]


def test_with_only_a_clean_set_only_the_last_phase_runs(earlier, tmp_path):
    clean = toy.toy_docs(32, seed=5)
    clean[0].set_ents([], missing=[clean[0][:1]], default="unmodified")
    DocBin(docs=clean).to_disk(tmp_path / "clean.spacy")
    command = ["train", "--from", earlier, "--clean", tmp_path / "clean.spacy", "-o", tmp_path]
    command += ["--recipe", "quick", "--training.before_update.clean_epochs", "16"]
    assert CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False).exit_code == 0

    assert set(phases(tmp_path)) == {"clean training"}
    assert srsly.read_json(tmp_path / "model-best/meta.json")["noisyner"]["step"] == 32
    text = "we met Cy in Oslo ."
    assert labels(spacy.load(earlier / "model-best"), text) == ["LOC", "PER"]
    assert labels(spacy.load(tmp_path / "model-best"), text) == ["PER", "LOC"]
    saved = (file.read_bytes() for file in (tmp_path / "model-best").rglob("*") if file.is_file())
    assert not any(b"my-private-run" in content for content in saved)


def days(n):
    docs = toy.toy_docs(n, seed=3)
    for doc in docs:
        doc.ents = [("DAY", token.i, token.i + 1) for token in doc if token.text == "today"]
    return docs


def test_a_dev_set_without_the_new_type_does_not_keep_it_out(earlier, corpus, tmp_path):
    settings = {"dev": corpus / "dev.spacy", "noise": "little", "overrides": USUAL_LENGTH}
    assert "DAY" in labels(api.train(days(64), tmp_path, from_model=earlier, **settings).load())


def test_a_clean_set_may_have_only_the_models_types_and_not_the_new_one(earlier, tmp_path):
    settings = {"clean": toy.toy_docs(8, seed=5), "noise": "little", "overrides": TINY}
    run = api.train(days(16), tmp_path, from_model=earlier, **settings)
    assert run.load().pipe_labels["noisy_ner"] == ["LOC", "PER", "DAY"]


def test_new_labels_add_a_type_and_the_old_types_stay(earlier, tmp_path):
    run = api.train(days(64), tmp_path, from_model=earlier, noise="little", overrides=USUAL_LENGTH)
    assert labels(run.load()) == ["PER", "DAY", "LOC"]
    settings = run.load().get_pipe("noisy_ner").model.encoder.settings
    assert (settings.trainable_layers, settings.keep_features) == (4, False)


def test_the_earlier_model_ships_if_dev_shows_that_new_labels_harm(earlier, corpus, tmp_path):
    docs = toy.toy_docs(32, seed=3)
    for doc in docs:
        doc.ents = [(("LOC", "PER")[e.label_ == "LOC"], e.start, e.end) for e in doc.ents]
    settings = {"dev": corpus / "dev.spacy", "noise": "missing", "overrides": BRIEF}
    run = api.train(docs, tmp_path, from_model=earlier / "model-best", **settings)
    assert "SCDL" in phases(tmp_path)
    old, new = (
        spacy.load(p).get_pipe("noisy_ner").model for p in (earlier / "model-best", run.path)
    )
    torch.testing.assert_close(new.state_dict(), old.state_dict())


def test_the_config_of_such_a_run_is_a_recipe(earlier, corpus, tmp_path):
    train = corpus / "train.spacy"
    first = api.train(train, tmp_path / "first", from_model=earlier, overrides=TINY)
    again = api.train(train, tmp_path / "again", recipe=tmp_path / "first/config.cfg")
    heads = [run.path / "noisy_ner/head.safetensors" for run in (first, again)]
    assert heads[0].read_bytes() == heads[1].read_bytes()
    with pytest.raises(NoisyNerError, match="Leave out --encoder"):
        api.train(train, tmp_path / "other", recipe=tmp_path / "first/config.cfg", encoder="other")


def test_names_that_any_part_of_training_saw_are_not_unseen(earlier, corpus, tmp_path):
    def summary(model):
        clean = days(24)[16:]
        clean[0].ents = [("DAY", len(clean[0]) - 1, len(clean[0]))]
        settings = {"dev": corpus / "dev.spacy", "noise": "little", "overrides": TINY}
        output = tmp_path / f"from-{model.name}"
        api.train(days(16), output, from_model=model, clean=clean, **settings)
        return srsly.read_json(output / "summary.json")

    known = summary(earlier)
    assert known["dev"]["seen"] == 48 and {"today", "."} <= set(known["names"])
    unknown = summary(shutil.copytree(earlier / "model-best", tmp_path / "alone"))
    assert unknown["dev"]["seen"] is unknown["names"] is None


def test_a_released_pipeline_goes_on_and_spacy_train_runs_that_config(tmp_path):
    stored = shutil.copytree(RELEASED / "run", tmp_path / "stored")
    overrides = BRIEF | {"training.before_update.quick_steps": 2, "training.max_steps": 2}
    run = api.train(
        RELEASED / "train.spacy", tmp_path / "on", from_model=stored, overrides=overrides
    )
    spacy_train(tmp_path / "on/config.cfg", tmp_path / "again")

    texts = (RELEASED.parent / "texts.txt").read_text(encoding="utf-8").splitlines()
    old, *new = (
        {(i, e.start, e.end, e.label_) for i, d in enumerate(nlp.pipe(texts)) for e in d.ents}
        for nlp in map(spacy.load, (stored / "model-best", run.path, tmp_path / "again/model-best"))
    )
    assert old and all(len(old & each) > 0.7 * len(old) for each in new)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"from_model": RELEASED / "quantized"}, "cannot learn further"),
        ({"from_model": RELEASED / "voted"}, "has 0 noisy_ner components"),
        ({"from_model": RELEASED}, "There is no trained model in"),
        ({"from_model": "no-such-run"}, "There is no trained model in no-such-run"),
        ({"lang": "de"}, "is for 'en', not 'de'"),
        ({"encoder": "other"}, "Leave out --encoder"),
        ({"recipe": "cnn"}, "The recipe has 0 noisy_ner"),
        ({"train": None}, "Give a training set, or both"),
    ],
)
def test_what_cannot_go_on_is_refused(changes, message, earlier, corpus, tmp_path):
    arguments = {"train": corpus / "train.spacy", "output": tmp_path, "from_model": earlier}
    with pytest.raises(NoisyNerError, match=message):
        api.train(**arguments | changes)


def test_a_crfs_transitions_keep_their_pace_under_another_recipe(bert, tmp_path):
    api.save_pipeline(toy.pipeline(bert, head="BiLSTMCRF"), tmp_path / "crf")
    config = load_recipe("quick", {}, EarlierModel(tmp_path / "crf").put_in)
    saved = spacy.util.load_config(tmp_path / "crf/config.cfg")
    old, new = (each["components"]["noisy_ner"]["model"]["head"] for each in (saved, config))
    assert new["learn_rate_scale"] == 1 != old["learn_rate_scale"]
    assert new["transition_rate_scale"] == old["transition_rate_scale"] / old["learn_rate_scale"]


def test_the_earlier_model_is_never_replaced(earlier, corpus):
    with pytest.raises(NoisyNerError, match="model-best"):
        api.train(corpus / "train.spacy", earlier, from_model=earlier, overwrite=True)
