import pytest
import spacy
import srsly
from spacy.cli.debug_data import debug_data
from spacy.cli.train import train as spacy_train
from spacy.tokens import DocBin

from spacy_noisyner.jobs.recipe_files import CONFIGS
from spacy_noisyner.training.student import Student
from tests import toy

CALLBACK = "training.before_update"


@pytest.fixture
def overrides(corpus, bert):
    return {
        "paths.train": str(corpus / "train.spacy"),
        "paths.dev": str(corpus / "dev.spacy"),
        "components.noisy_ner.model.encoder.name": bert,
        "training.optimizer.learn_rate": 0.005,
        "training.max_epochs": 3,
    }


def files_in(model):
    return {f.relative_to(model): f.read_bytes() for f in model.rglob("*") if f.is_file()}


@pytest.mark.parametrize("has_dev", [True, False])
@pytest.mark.parametrize("recipe", ["plain", "cnn"])
def test_both_folders_hold_the_trained_network_and_its_true_score(
    overrides, corpus, tmp_path, recipe, has_dev
):
    if recipe == "cnn":
        del overrides["components.noisy_ner.model.encoder.name"]
    if not has_dev:
        del overrides["paths.dev"]
    # The run is shorter than eval_frequency, so spaCy evaluates only after the first step.
    spacy_train(CONFIGS / f"{recipe}.cfg", tmp_path, overrides=overrides)

    assert files_in(tmp_path / "model-best") == files_in(tmp_path / "model-last")
    nlp = spacy.load(tmp_path / "model-best")
    f1 = nlp.evaluate(spacy.training.Corpus(corpus / "dev.spacy", gold_preproc=True)(nlp))["ents_f"]
    assert f1 > 0.2
    assert nlp.meta["performance"].get("ents_f") == (pytest.approx(f1) if has_dev else None)
    assert nlp.config["nlp"]["tokenizer"] == {"@tokenizers": "spacy.Tokenizer.v1"}


def test_patience_cannot_stop_before_the_clean_set_and_dev_copies_are_never_learned(
    overrides, bert, tmp_path, monkeypatch, capsys
):
    dev, learned, learn = toy.toy_docs(24, seed=2), set(), Student.learn
    monkeypatch.setattr(Student, "learn", lambda s, t, *a: learned.update(t) or learn(s, t, *a))
    DocBin(docs=toy.toy_docs(45, seed=1) + dev[:3]).to_disk(tmp_path / "train.spacy")
    DocBin(docs=toy.toy_docs(4, seed=3) + dev[3:5]).to_disk(tmp_path / "clean.spacy")
    overrides |= {f"paths.{side}": str(tmp_path / f"{side}.spacy") for side in ("train", "clean")}
    overrides |= {f"{CALLBACK}.peer.encoder.name": bert, f"{CALLBACK}.clean_epochs": 2}
    overrides |= {f"{CALLBACK}.warmup_epochs": 1, f"{CALLBACK}.noise": "missing"}
    overrides |= {"training.optimizer.learn_rate": 0.0, f"{CALLBACK}.quick_start": False}
    overrides |= {"training.patience": 2, "training.eval_frequency": 2}

    spacy_train(CONFIGS / "scdl.cfg", tmp_path / "run", overrides=overrides)

    meta = srsly.read_json(tmp_path / "run/model-best/meta.json")
    assert meta["noisyner"]["phase"] == "clean training"
    assert len(learned) == 45 + 4
    assert learned.isdisjoint(tuple(token.text for token in doc) for doc in dev)
    log = capsys.readouterr().out
    assert "in 3 of the training set's 48 texts" in log and "in 2 of the clean set's 6 texts" in log


@pytest.mark.parametrize("config", sorted(CONFIGS.glob("*.cfg")), ids=lambda path: path.stem)
def test_debug_data_runs_each_config(config, bert, tmp_path, capsys):
    DocBin(docs=toy.toy_docs(100, seed=1)).to_disk(tmp_path / "train.spacy")
    overrides = {"paths.train": str(tmp_path / "train.spacy")}
    if config.stem != "cnn":
        encoder = "components.noisy_ner.model.encoder"
        is_wrapped = "encoder" in spacy.util.dot_to_object(spacy.util.load_config(config), encoder)
        overrides[f"{encoder}{'.encoder' * is_wrapped}.name"] = bert
    debug_data(config, config_overrides=overrides, silent=False)
    assert "100 training docs" in capsys.readouterr().out


def test_the_tokenizer_follows_the_language():
    config = spacy.util.load_config(CONFIGS / "cnn.cfg", overrides={"nlp.lang": "zh"})
    assert len(spacy.util.load_model_from_config(config).make_doc("患者头痛")) == 4


def test_a_config_with_no_callback_is_not_given_dev_copies_either(corpus, tmp_path):
    dev = toy.toy_docs(24, seed=2)
    DocBin(docs=[*dev[:3], *toy.toy_docs(5, seed=1)]).to_disk(tmp_path / "train.spacy")
    paths = {"paths.train": str(tmp_path / "train.spacy"), "paths.dev": str(corpus / "dev.spacy")}
    config = spacy.util.load_config(CONFIGS / "cnn.cfg", paths, interpolate=True)
    [train] = spacy.util.resolve_dot_names(config, ["corpora.train"])
    examples = train(spacy.util.load_model_from_config(config))
    assert [example.text for example in examples] == [doc.text for doc in toy.toy_docs(5, seed=1)]
