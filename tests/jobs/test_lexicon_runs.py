import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_noisyner import api
from spacy_noisyner.jobs.crossval import assign_folds
from tests import toy
from tests.jobs.support import train_recipe

pytestmark = pytest.mark.filterwarnings("error:The lexicon was built from other texts")

OWN, PEER = "components.noisy_ner.model.lexicon", "training.before_update.peer.lexicon"


def names(model):
    lexicon = spacy.load(model).get_pipe("noisy_ner").model.lexicon
    guesses = ["Zed", "Yan", *(name for own in toy.NAMES.values() for name in own)]
    return {name for name in guesses if tuple(name.split()) in lexicon}


def naming(word, verbs=("met", "saw", "and")):
    return [Doc(Vocab(), ["we", verb, word, "."], ents=["O", "O", "B-PER", "O"]) for verb in verbs]


def saved(docs, path):
    DocBin(docs=docs).to_disk(path)
    return str(path)


@pytest.mark.parametrize("recipe", ["plain", "scdl"])
def test_a_run_keeps_the_noisy_labels_names_that_are_in_three_records(make_job, tmp_path, recipe):
    train = [*toy.toy_docs(94, seed=1), *naming("Yan", ["met", "saw"])]
    overrides = {
        OWN: True,
        "paths.train": saved(train, tmp_path / "train.spacy"),
        "paths.clean": saved([*toy.toy_docs(4, seed=1), *naming("Zed")], tmp_path / "clean.spacy"),
    }
    if recipe == "scdl":
        overrides |= {PEER: True, "training.before_update.noise": "missing"}
        overrides["training.before_update.warmup_epochs"] = 2
    model = train_recipe(make_job(tmp_path / "run", overrides, recipe=recipe))
    assert names(model) == {name for own in toy.NAMES.values() for name in own}


def test_no_fold_knows_a_name_from_its_held_out_text_and_quantizing_keeps_the_rest(
    make_job, tmp_path
):
    # Zed is in three records of each fold, but only one record labels it.
    bare = [Doc(Vocab(), ["Zed", word], ents=["O", "O"]) for word in toy.FILLERS]
    docs = [*naming("Zed", ["met"]), *bare, *toy.toy_docs(84, seed=1)]
    train = saved(docs, tmp_path / "train.spacy")
    job = make_job(tmp_path / "run", {OWN: True, "paths.train": train}, recipe="plain")
    job.run(api.crossval)
    held_out = assign_folds(api.convert(train).docs, 2, seed=0)[0]
    models = {fold: job.output / f"members/plain/fold-{fold}/model-best" for fold in (1, 2)}
    assert [fold for fold, model in models.items() if "Zed" not in names(model)] == [held_out]

    api.quantize(models[1], tmp_path / "int8")
    assert names(tmp_path / "int8") == names(models[1])
    assert [span.text for span in spacy.load(tmp_path / "int8")("we met Ann in Rome.").ents] == [
        "Ann",
        "Rome",
    ]
