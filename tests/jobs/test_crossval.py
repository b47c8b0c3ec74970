import shutil
from collections import Counter
from dataclasses import replace

import pytest
import spacy
import srsly
from spacy.tokens import DocBin
from spacy.util import load_config
from spacy.vocab import Vocab

from spacy_noisyner import api
from spacy_noisyner.corpus.predicting import predictions
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.crossval import assign_folds
from spacy_noisyner.jobs.recipe import load_recipe
from spacy_noisyner.jobs.recipe_files import ROOT
from tests import toy
from tests.corpus import support


def read(path):
    return list(DocBin().from_disk(path).get_docs(Vocab()))


def spans(docs):
    return [[(s.start_char, s.end_char, s.label_) for s in doc.ents] for doc in docs]


@pytest.fixture
def job(make_job, tmp_path):
    return make_job(tmp_path / "run", {"training.max_epochs": 2}, recipe="plain")


@pytest.fixture
def raw_text(corpus, tmp_path):
    """Ten new texts, and then every labelled one."""
    docs = [*toy.toy_docs(10, seed=5), *read(corpus / "train.spacy"), *read(corpus / "dev.spacy")]
    (tmp_path / "raw.txt").write_text("\n".join(doc.text for doc in docs))
    return tmp_path / "raw.txt"


def test_copies_of_a_text_share_a_fold_and_folds_are_even():
    nlp = spacy.blank("en")
    docs = [nlp(text) for text in ["a b.", "a  b .", "Ａ b.", *"cdefghijk"]]
    folds = assign_folds(docs, 3, seed=0)
    assert len(set(folds[:3])) == 1
    assert Counter(folds) == {1: 4, 2: 4, 3: 4}
    assert folds == assign_folds(docs, 3, seed=0) != assign_folds(docs, 3, seed=1)
    for n_folds in (1, 11):
        with pytest.raises(NoisyNerError, match=f"{n_folds} folds of 10 different texts"):
            assign_folds(docs, n_folds, seed=0)


def test_no_fold_sees_its_held_out_text_even_as_pseudo_labels(job, raw_text, corpus):
    job.overrides.update({"training.max_epochs": 10, "training.eval_frequency": 100})
    job.run(api.crossval, unlabelled=raw_text)
    out_of_fold = read(job.output / "out-of-fold.spacy")
    assert [doc.text for doc in out_of_fold] == [doc.text for doc in read(corpus / "train.spacy")]
    for fold in (1, 2):
        member = job.output / f"members/plain/fold-{fold}"
        taught, learned = (
            read(f / "noisyner-data/train.spacy") for f in (member / "teacher", member)
        )
        seen = {doc.text.strip() for doc in (*taught, *learned)}
        held_out = [doc for doc in out_of_fold if doc.text.strip() not in seen]
        assert (len(taught), len(learned), len(held_out)) == (48, 58, 48)
        teacher, model = (spacy.load(f / "model-best") for f in (member / "teacher", member))
        assert spans(learned[48:]) == spans(predictions(teacher, learned[48:]))
        assert spans(held_out) == spans(predictions(model, held_out))
        assert any(spans(held_out))


def test_no_member_may_hold_dictionaries_which_come_from_all_the_folds(job, tmp_path):
    recipe = load_config(ROOT / "configs/plain.cfg")
    recipe["nlp"]["pipeline"].append("entity_corrector")
    recipe["components"]["entity_corrector"] = {"factory": "entity_corrector"}
    recipe.to_disk(tmp_path / "my.cfg")
    with pytest.raises(NoisyNerError, match="Add the others to the ensemble afterwards"):
        job.run(api.crossval, recipes=[tmp_path / "my.cfg"])


def test_finished_members_are_kept_and_nothing_is_replaced_unasked(job, tmp_path):
    def run(*recipes, **changes):
        nlp = spacy.load(job.run(api.crossval, recipes=recipes, order="recipes", **changes))
        files = job.output.glob("members/plain/*/model-best/meta.json")
        return nlp, sorted(file.stat().st_mtime_ns for file in files)

    _, first_times = run("plain")
    second = shutil.copy(ROOT / "configs/plain.cfg", tmp_path / "my.cfg")
    nlp, times = run("plain", second)
    assert times == first_times
    ensemble = nlp.get_pipe("ner_ensemble")
    keys = [(member.recipe, member.fold) for member in ensemble.members]
    assert keys == [("plain", 1), ("plain", 2), ("my", 1), ("my", 2)]
    assert ensemble.order == "recipes"
    assert "ents_f" in nlp.meta["performance"]

    corpus = job.output / "members/plain/fold-1/noisyner-data/train.spacy"
    learned = corpus.read_bytes()
    for others, changes in [([], {}), ([second], {"folds": 3}), ([second], {"seed": 3})]:
        with pytest.raises(NoisyNerError, match="--overwrite"):
            run("plain", *others, **changes)
    assert corpus.read_bytes() == learned
    nlp.add_pipe("entity_ruler")
    nlp.to_disk(job.output / "model-best", exclude=["ner_ensemble"])
    with pytest.raises(NoisyNerError, match="--overwrite"):
        run("plain", second)
    nlp, times = run("plain", overwrite=True)
    assert (len(nlp.get_pipe("ner_ensemble").members), times) == (2, first_times)


def test_refitting_ships_a_network_of_all_the_data_and_keeps_it_out_of_fold(job, corpus):
    def run(job, refit):
        nlp = spacy.load(job.run(api.crossval, refit=refit))
        folds = [member.fold for member in nlp.get_pipe("ner_ensemble").members]
        return nlp, folds, spans(read(job.output / "out-of-fold.spacy"))

    job.overrides.update({"training.max_epochs": 10, "training.eval_frequency": 100})
    _, _, out_of_fold = run(job, refit=False)
    with pytest.raises(NoisyNerError, match="--overwrite"):
        run(job, refit=True)
    nlp, *rest = run(replace(job, overwrite=True), refit=True)
    assert rest == [[0], out_of_fold]
    assert run(job, refit=True)[1] == [0]
    whole = job.output / "members/plain/whole"
    assert spans(read(whole / "noisyner-data/train.spacy")) == spans(read(corpus / "train.spacy"))
    found = spans(predictions(spacy.load(whole / "model-best"), read(corpus / "dev.spacy")))
    assert any(found) and spans(predictions(nlp, read(corpus / "dev.spacy"))) == found
    with pytest.raises(NoisyNerError, match="--overwrite"):
        run(job, refit=False)


@pytest.mark.parametrize(
    ("recipe", "message"),
    [("plain", "Two recipes"), ("none", "no recipe"), ("medical", "en and zh")],
)
def test_every_recipe_is_checked_before_any_trains(job, recipe, message):
    del job.overrides["components.noisy_ner.model.encoder.trainable_layers"]
    with pytest.raises(NoisyNerError, match=message):
        job.run(api.crossval, recipes=["plain", recipe])
    assert not job.output.exists()


def test_every_encoder_is_checked_before_any_trains(job, tmp_path):
    (tmp_path / "empty").mkdir()
    for name, encoder in [("a.cfg", job.encoder), ("b.cfg", str(tmp_path / "empty"))]:
        setting = {"components.noisy_ner.model.encoder.name": encoder}
        load_recipe("plain", setting).to_disk(tmp_path / name, interpolate=False)
    with pytest.raises(NoisyNerError, match=r"encoder '.*empty'"):
        job.run(api.crossval, recipes=[tmp_path / "a.cfg", tmp_path / "b.cfg"], encoder=None)
    assert not job.output.exists()


def test_labelled_text_is_known_in_raw_text_that_is_cut_or_cased_otherwise(job, tmp_path):
    labelled = [
        support.span_row(text, (0, 3, "LOC")) for text in ("one\ntwo", "three", "four\nSigned")
    ]
    raw = ["ONE", "t w o", "five\nthree", "six\nSigned", "one more today"]
    srsly.write_jsonl(tmp_path / "train.jsonl", labelled)
    srsly.write_jsonl(tmp_path / "raw.jsonl", [{"text": text} for text in raw])
    job.overrides["paths.train"] = str(tmp_path / "train.jsonl")
    job.run(api.self_train, unlabelled=tmp_path / "raw.jsonl", teacher=ruler(tmp_path / "t", "LOC"))
    assert [doc.text for doc in read(job.output / "noisyner-data/train.spacy")][3:] == raw[3:]


def ruler(folder, label):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": label, "pattern": "today"}])
    nlp.to_disk(folder)
    return str(folder)


def test_self_training_adds_the_teachers_labels_to_the_labelled_text(
    job, raw_text, corpus, tmp_path, capsys
):
    job.run(api.self_train, unlabelled=raw_text, teacher=ruler(tmp_path / "teacher", "LOC"))
    assert "the teacher found no PER" in capsys.readouterr().out
    learned = read(job.output / "noisyner-data/train.spacy")
    assert spans(learned[:96]) == spans(read(corpus / "train.spacy"))
    assert {span.text for doc in learned[96:] for span in doc.ents} == {"today"}
    assert all(doc.has_annotation("ENT_IOB", require_complete=True) for doc in learned[96:])
    assert len(learned) == 106

    with pytest.raises(NoisyNerError, match="--overwrite"):
        job.run(api.self_train, unlabelled=raw_text)
    assert not (job.output / "teacher").exists()
    with pytest.raises(NoisyNerError, match="would replace the input"):
        job.run(api.self_train, unlabelled=job.output / "noisyner-data/train.spacy")


def test_self_training_refuses_a_foreign_teacher_and_text_with_nothing_new(
    job, raw_text, corpus, tmp_path
):
    with pytest.raises(NoisyNerError, match="finds DATE"):
        job.run(api.self_train, unlabelled=raw_text, teacher=ruler(tmp_path / "teacher", "DATE"))
    with pytest.raises(NoisyNerError, match="finds no entity"):
        job.run(api.self_train, unlabelled=raw_text, teacher="blank:en")
    with pytest.raises(NoisyNerError, match="no text that the labelled files lack"):
        job.run(api.self_train, unlabelled=corpus / "dev.spacy")


def test_a_recipe_reads_the_users_files_as_it_does_in_train(job, tmp_path):
    row = {"text": "Ann saw Rome", "spans": [{"start": 0, "end": 2, "label": "PER"}]}
    srsly.write_jsonl(tmp_path / "train.jsonl", [row])
    job.overrides["paths.train"] = str(tmp_path / "train.jsonl")
    job.overrides["corpora.train.options"] = {"format": "jsonl", "inclusive_ends": True}
    recipe = load_recipe(job.recipe, job.overrides)
    recipe["nlp"]["tokenizer"] = {"@tokenizers": "spacy.zh.ChineseTokenizer", "segmenter": "char"}
    recipe.to_disk(tmp_path / "my.cfg")
    raw, teacher = support.save(tmp_path / "raw.txt", "today"), ruler(tmp_path / "teacher", "PER")
    job.run(
        api.self_train, unlabelled=raw, teacher=teacher, recipe=tmp_path / "my.cfg", overrides={}
    )
    train, dev = (read(job.output / f"noisyner-data/{side}.spacy") for side in ("train", "dev"))
    assert (spans(train[:1]), train[0][0].text, len(dev)) == ([[(0, 3, "PER")]], "A", 24)


def test_a_failed_run_leaves_the_earlier_models_corpora(job, tmp_path):
    del job.overrides["paths.dev"]
    job.run(api.train, train=toy.toy_docs(16, seed=0), dev=toy.toy_docs(4, seed=1))
    copies = job.output / "noisyner-data"
    before = {file.name: file.read_bytes() for file in copies.iterdir()}
    other = {"train": toy.toy_docs(8, seed=0), "overwrite": True}
    with pytest.raises(NoisyNerError, match="no-such-encoder"):
        job.run(api.train, **other, encoder="no-such-encoder")
    assert {file.name: file.read_bytes() for file in copies.iterdir()} == before
    job.run(api.train, **other)
    assert [(file.name, len(read(file))) for file in copies.iterdir()] == [("train.spacy", 8)]
    assert load_config(job.output / "config.cfg")["paths"]["train"] == str(copies / "train.spacy")


def test_a_sourced_stock_ner_is_refused_before_it_trains(job, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("ner").add_label("PER")
    nlp.initialize()
    nlp.to_disk(tmp_path / "stock")
    recipe = load_config(ROOT / "configs/cnn.cfg")
    recipe["components"]["ner"] = {"source": str(tmp_path / "stock")}
    recipe.to_disk(tmp_path / "my.cfg")
    with pytest.raises(NoisyNerError, match="has no noisy_ner"):
        job.run(api.crossval, recipes=[tmp_path / "my.cfg"], overrides={}, encoder=None)


def test_raw_text_that_needs_a_flag_gets_a_remedy_that_works(job, tmp_path):
    srsly.write_jsonl(tmp_path / "raw.jsonl", [{"before": "one more", "after": "more today"}])
    with pytest.raises(NoisyNerError, match=r"--text-column.*noisyner convert"):
        job.run(api.self_train, unlabelled=tmp_path / "raw.jsonl")
    raw = api.convert(
        tmp_path / "raw.jsonl", options=api.ReadOptions("jsonl", text_column="after")
    ).docs
    job.run(api.self_train, unlabelled=raw, teacher=ruler(tmp_path / "teacher", "LOC"))
    assert read(job.output / "noisyner-data/train.spacy")[-1].text == "more today"


def test_without_dev_the_ensemble_claims_no_accuracy(job, capsys):
    del job.overrides["paths.dev"]
    assert "performance" not in spacy.load(job.run(api.crossval)).meta
    assert "the ensemble's accuracy has not been measured" in capsys.readouterr().out
