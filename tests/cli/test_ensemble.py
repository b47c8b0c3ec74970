import pytest
import spacy

from spacy_noisyner.cli.ensemble import ensemble
from spacy_noisyner.errors import NoisyNerError
from tests import toy
from tests.corpus.support import run

TEXT = "we met Bob Lee in Rome."


@pytest.fixture(autouse=True)
def models(trained, roberta, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained.to_disk("good")
    toy.pipeline(roberta, head="CRF").to_disk("untrained")


def found(model):
    return [(span.text, span.label_) for span in spacy.load(model)(TEXT).ents]


def test_the_majority_wins_and_a_second_run_replaces_the_first():
    assert found("good") != found("untrained")
    for majority, minority in [("good", "untrained"), ("untrained", "good")]:
        run(ensemble, minority, majority, majority, "-o", "voted")
        assert found("voted") == found(majority)


def test_it_keeps_its_members_requirements_and_not_their_scores():
    nlp = spacy.load("good")
    nlp.meta.update(requirements=["onnxruntime>=1"], performance={"ents_f": 1.0})
    nlp.to_disk("other")
    run(ensemble, "other", "good", "-o", "voted")
    meta = spacy.load("voted").meta
    assert (meta["requirements"], meta.get("performance")) == (["onnxruntime>=1"], None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda nlp: nlp.add_pipe("sentencizer"), "other has the components"),
        (lambda nlp: nlp.tokenizer.add_special_case("a.b", [{"ORTH": "a.b"}]), "their tokenizer"),
    ],
)
def test_what_the_ensemble_would_lose_is_refused(change, message):
    nlp = spacy.load("good")
    change(nlp)
    nlp.to_disk("other")
    with pytest.raises(NoisyNerError, match=message):
        run(ensemble, "good", "other", "-o", "voted")


def test_members_need_the_same_labels(bert):
    nlp = toy.pipeline(bert)
    nlp.get_pipe("noisy_ner").model.initialize(["DRUG"], "en")
    nlp.to_disk("other")
    with pytest.raises(NoisyNerError, match="good and other differ in their labels"):
        run(ensemble, "good", "other", "-o", "voted")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["good", "-o", "voted"], "two pipelines or more"),
        (["good", "untrained", "-o", "untrained"], "already an input"),
        (["good", "good", "-o", "untrained"], "did not write it"),
    ],
)
def test_bad_arguments_give_one_message(arguments, message):
    with pytest.raises(NoisyNerError, match=message):
        run(ensemble, *arguments)
