import json
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.cli.train import train
from spacy.training import Example

from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.ensemble import build_ensemble
from spacy_noisyner.scoring.calibration import DEFAULT_CALIBRATION, Calibration, fit_calibration
from spacy_noisyner.sources.ballots import Entity
from tests import toy
from tests.jobs.support import train_recipe

TEXT = "we saw Ann in Rome ."


def confidences(nlp):
    return {span.label_: span._.confidence for span in nlp(TEXT).ents}


def test_the_fit_finds_how_often_each_kind_of_span_is_right():
    rates = {
        Entity(0, 1, "PER", 0.999): 0.9,
        Entity(0, 1, "PER", 0.6): 0.4,
        Entity(0, 1, "LOC", 0.999): 0.6,
        Entity(0, 4, "LOC", 0.999): 0.2,
    }
    entities = [entity for entity in rates for _ in range(1000)]
    right = [i < 1000 * rate for rate in rates.values() for i in range(1000)]
    calibration = fit_calibration(entities, right)
    assert list(map(calibration, rates)) == pytest.approx(list(rates.values()), abs=0.02)
    assert 0 < calibration(Entity(0, 1, "ORG", 1.0)) < 1


def test_a_dev_set_moves_confidence_from_the_default_as_far_as_its_size_warrants():
    entity = Entity(0, 1, "PER", 0.9)
    default = DEFAULT_CALIBRATION(entity)
    few, many = (fit_calibration([entity] * n, [True] * n)(entity) for n in (2, 500))
    assert default < few < default + (1 - default) / 3
    assert 0.98 < many < 1


def test_the_default_is_the_benchmarks():
    file = Path(__file__).parents[2] / "benchmarks/results/calibration.json"
    result = json.loads(file.read_bytes())
    assert Calibration(**result["default"]) == DEFAULT_CALIBRATION


def test_a_new_pipeline_or_ensemble_stores_the_default_and_an_old_one_gets_none(trained, tmp_path):
    (found,) = trained.get_pipe("noisy_ner").predict([trained.make_doc(TEXT)])
    raw = {entity.label: entity.confidence for entity in found}
    pulled_back = {entity.label: DEFAULT_CALIBRATION(entity) for entity in found}
    assert all(pulled_back[label] < raw[label] for label in ("PER", "LOC"))
    for nlp in (trained, build_ensemble({("a", 1): trained, ("b", 1): trained})):
        nlp.to_disk(folder := tmp_path / nlp.pipe_names[0])
        assert confidences(spacy.load(folder)) == pytest.approx(pulled_back)
        (folder / folder.name / "calibration.json").unlink()
        assert confidences(spacy.load(folder)) == pytest.approx(raw)


def test_the_threshold_acts_on_the_calibrated_confidence_which_is_saved(trained, tmp_path):
    trained.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    nlp.get_pipe("noisy_ner").calibration = Calibration(0.0, 0.0, 0.0, {"PER": (np.log(3), 0.0)})
    nlp.to_disk(tmp_path)
    assert confidences(spacy.load(tmp_path)) == pytest.approx({"PER": 0.75, "LOC": 0.5})
    strict = spacy.load(tmp_path, config={"components.noisy_ner.threshold": 0.6})
    assert [(token.ent_iob_, token.ent_type_) for token in strict(TEXT)[2:5]] == [
        ("B", "PER"), ("O", ""), ("O", "")
    ]  # fmt: skip

    nlp.update(toy.toy_examples(nlp, 1, seed=0))
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).get_pipe("noisy_ner").calibration == DEFAULT_CALIBRATION


def test_a_threshold_is_a_share():
    with pytest.raises(NoisyNerError, match="threshold is 70"):
        spacy.blank("en").add_pipe("noisy_ner", config={"threshold": 70})


def test_a_run_calibrates_on_its_dev_set_and_scores_with_its_threshold(make_job, corpus, tmp_path):
    # A third of these names have no label, so a name that is found is right two times in three.
    overrides = {"paths.train": str(corpus / "dev.spacy"), "paths.dev": str(corpus / "train.spacy")}
    overrides |= {"training.max_epochs": 30, "training.eval_frequency": 60}
    nlp = spacy.load(train_recipe(make_job(tmp_path / "a", overrides, recipe="plain")))
    found = [s._.confidence for doc in toy.toy_docs(50, seed=3) for s in nlp(doc.text).ents]
    assert np.mean(found) == pytest.approx(nlp.meta["performance"]["ents_p"], abs=0.05)
    assert np.mean(found) < 0.8

    overrides["components.noisy_ner.threshold"] = 0.95
    strict = spacy.load(train_recipe(make_job(tmp_path / "b", overrides, recipe="plain")))
    assert strict.meta["performance"]["ents_r"] < 0.2 < nlp.meta["performance"]["ents_r"]


def test_spacys_own_loop_keeps_the_calibration(make_job, corpus, tmp_path):
    overrides = {"paths.train": str(corpus / "dev.spacy"), "paths.dev": str(corpus / "train.spacy")}
    train_recipe(make_job(tmp_path, overrides, recipe="plain"))
    steps = {"training.max_steps": 60, "training.max_epochs": 0, "training.eval_frequency": 60}
    train(tmp_path / "config.cfg", tmp_path / "own", overrides=steps)
    assert spacy.load(tmp_path / "own/model-last").get_pipe("noisy_ner").calibration.by_label


def test_an_ensemble_takes_the_threshold_and_keeps_its_calibration(trained, tmp_path):
    trained.to_disk(tmp_path / "one")
    member = spacy.load(tmp_path / "one", config={"components.noisy_ner.threshold": 0.3})
    nlp = build_ensemble({("a", 1): member, ("b", 1): trained})
    ensemble, half_labelled = nlp.get_pipe("ner_ensemble"), toy.toy_docs(200, seed=4, missed=0.5)
    assert ensemble.calibrate(Example(doc, doc) for doc in half_labelled)
    assert not ensemble.calibrate([])
    nlp.to_disk(tmp_path / "two")
    loaded = spacy.load(tmp_path / "two")
    assert loaded.get_pipe("ner_ensemble").threshold == 0.3
    assert confidences(loaded) == pytest.approx({"PER": 0.5, "LOC": 0.5}, abs=0.15)
