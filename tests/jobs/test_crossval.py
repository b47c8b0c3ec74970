import shutil
from collections import Counter
from dataclasses import replace

import pytest
import spacy
import srsly
from spacy.tokens import DocBin
from spacy.util import load_config
from spacy.vocab import Vocab

from spacy_noisyner.cli.convert import convert
from spacy_noisyner.corpus.predicting import predictions
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.crossval import assign_folds, cross_validate
from spacy_noisyner.jobs.job_data import JobData
from spacy_noisyner.jobs.recipe import load_recipe
from spacy_noisyner.jobs.self_train import self_train
from spacy_noisyner.jobs.template import ROOT
from tests import toy
from tests.corpus import support


def read(path):
    return list(DocBin().from_disk(path).get_docs(Vocab()))


def spans(docs):
    return [[(s.start_char, s.end_char, s.label_) for s in doc.ents] for doc in docs]


def ignore(message):
    pass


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


def test_no_fold_sees_its_held_out_text_even_as_pseudo_labels(job, raw_text):
    job.overrides.update({"training.max_epochs": 10, "training.eval_frequency": 100})
    data = JobData.read(job, raw_text, ignore)
    cross_validate([job], data, 2, "folds", ignore)
    out_of_fold = read(job.output / "out-of-fold.spacy")
    assert [doc.text for doc in out_of_fold] == [doc.text for doc in data.train]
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
    data = JobData.read(job, None, ignore)
    with pytest.raises(NoisyNerError, match="Add the others to the ensemble afterwards"):
        cross_validate([replace(job, recipe=str(tmp_path / "my.cfg"))], data, 2, "folds", ignore)


def test_finished_members_are_kept_and_nothing_is_replaced_unasked(job, tmp_path):
    def run(*jobs, n_folds=2):
        nlp = spacy.load(cross_validate(jobs, data, n_folds, "recipes", ignore))
        files = job.output.glob("members/plain/*/model-best/meta.json")
        return nlp, sorted(file.stat().st_mtime_ns for file in files)

    data = JobData.read(job, None, ignore)
    _, first_times = run(job)
    second = replace(job, recipe=str(shutil.copy(ROOT / "configs/plain.cfg", tmp_path / "my.cfg")))
    nlp, times = run(job, second)
    assert times == first_times
    ensemble = nlp.get_pipe("ner_ensemble")
    keys = [(member.recipe, member.fold) for member in ensemble.members]
    assert keys == [("plain", 1), ("plain", 2), ("my", 1), ("my", 2)]
    assert ensemble.order == "recipes"
    assert "ents_f" in nlp.meta["performance"]

    corpus = job.output / "members/plain/fold-1/noisyner-data/train.spacy"
    learned = corpus.read_bytes()
    reseeded = [replace(j, overrides=j.overrides | {"system.seed": 3}) for j in (job, second)]
    for jobs, n_folds in [([job], 2), ([job, second], 3), (reseeded, 2)]:
        with pytest.raises(NoisyNerError, match="--overwrite"):
            run(*jobs, n_folds=n_folds)
    assert corpus.read_bytes() == learned
    nlp.add_pipe("entity_ruler")
    nlp.to_disk(job.output / "model-best", exclude=["ner_ensemble"])
    with pytest.raises(NoisyNerError, match="--overwrite"):
        run(job, second)
    nlp, times = run(replace(job, overwrite=True))
    assert (len(nlp.get_pipe("ner_ensemble").members), times) == (2, first_times)


def test_refitting_ships_a_network_of_all_the_data_and_keeps_it_out_of_fold(job):
    def run(job, refit):
        nlp = spacy.load(cross_validate([job], data, 2, "folds", ignore, refit=refit))
        folds = [member.fold for member in nlp.get_pipe("ner_ensemble").members]
        return nlp, folds, spans(read(job.output / "out-of-fold.spacy"))

    job.overrides.update({"training.max_epochs": 10, "training.eval_frequency": 100})
    data = JobData.read(job, None, ignore)
    _, _, out_of_fold = run(job, refit=False)
    with pytest.raises(NoisyNerError, match="--overwrite"):
        run(job, refit=True)
    nlp, *rest = run(replace(job, overwrite=True), refit=True)
    assert rest == [[0], out_of_fold]
    assert run(job, refit=True)[1] == [0]
    whole = job.output / "members/plain/whole"
    assert spans(read(whole / "noisyner-data/train.spacy")) == spans(data.train)
    found = spans(predictions(spacy.load(whole / "model-best"), data.dev))
    assert any(found) and spans(predictions(nlp, data.dev)) == found
    with pytest.raises(NoisyNerError, match="--overwrite"):
        run(job, refit=False)


@pytest.mark.parametrize(
    ("recipe", "message"),
    [("plain", "Two recipes"), ("none", "no recipe"), ("medical", "en and zh")],
)
def test_every_recipe_is_checked_before_any_trains(job, recipe, message):
    del job.overrides["components.noisy_ner.model.encoder.trainable_layers"]
    jobs = [job, replace(job, recipe=recipe)]
    with pytest.raises(NoisyNerError, match=message):
        cross_validate(jobs, JobData.read(job, None, ignore), 2, "folds", ignore)
    assert not job.output.exists()


def test_every_encoder_is_checked_before_any_trains(job, tmp_path):
    (tmp_path / "empty").mkdir()
    recipe = str(shutil.copy(ROOT / "configs/plain.cfg", tmp_path / "my.cfg"))
    jobs = [job, replace(job, recipe=recipe, encoder=str(tmp_path / "empty"))]
    with pytest.raises(NoisyNerError, match="Cannot load the encoder"):
        cross_validate(jobs, JobData.read(job, None, ignore), 2, "folds", ignore)
    assert not job.output.exists()


def test_labelled_text_is_known_in_raw_text_that_is_cut_or_cased_otherwise(job, tmp_path):
    labelled = [{"text": text, "spans": []} for text in ("one\ntwo", "three", "four\nSigned")]
    raw = ["ONE", "t w o", "five\nthree", "six\nSigned", "one more"]
    srsly.write_jsonl(tmp_path / "train.jsonl", labelled)
    srsly.write_jsonl(tmp_path / "raw.jsonl", [{"text": text} for text in raw])
    job.overrides["paths.train"] = str(tmp_path / "train.jsonl")
    data = JobData.read(job, tmp_path / "raw.jsonl", ignore)
    assert [doc.text for doc in data.unlabelled] == raw[3:]


def ruler(folder, label):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": label, "pattern": "today"}])
    nlp.to_disk(folder)
    return str(folder)


def test_self_training_adds_the_teachers_labels_to_the_labelled_text(job, raw_text, tmp_path):
    data = JobData.read(job, raw_text, ignore)
    messages = []
    self_train(job, data, ruler(tmp_path / "teacher", "LOC"), messages.append)
    assert "the teacher found no PER" in messages[-1]
    learned = read(job.output / "noisyner-data/train.spacy")
    assert spans(learned[:96]) == spans(data.train)
    assert {span.text for doc in learned[96:] for span in doc.ents} == {"today"}
    assert all(doc.has_annotation("ENT_IOB", require_complete=True) for doc in learned[96:])
    assert len(learned) == 106

    with pytest.raises(NoisyNerError, match="--overwrite"):
        self_train(job, data, None, ignore)
    assert not (job.output / "teacher").exists()
    with pytest.raises(NoisyNerError, match="its own input"):
        JobData.read(job, job.output / "noisyner-data/train.spacy", ignore)


def test_self_training_refuses_a_foreign_teacher_and_text_with_nothing_new(
    job, raw_text, corpus, tmp_path
):
    with pytest.raises(NoisyNerError, match="finds DATE"):
        data = JobData.read(job, raw_text, ignore)
        self_train(job, data, ruler(tmp_path / "teacher", "DATE"), ignore)
    with pytest.raises(NoisyNerError, match="finds no entity"):
        self_train(job, data, "blank:en", ignore)
    with pytest.raises(NoisyNerError, match="no text that the labelled files lack"):
        JobData.read(job, corpus / "dev.spacy", ignore)


def test_a_recipe_reads_the_users_files_as_it_does_in_train(job, tmp_path):
    row = {"text": "Ann saw Rome", "spans": [{"start": 0, "end": 2, "label": "PER"}]}
    srsly.write_jsonl(tmp_path / "train.jsonl", [row])
    job.overrides["paths.train"] = str(tmp_path / "train.jsonl")
    job.overrides["corpora.train.options"] = {"format": "jsonl", "inclusive_ends": True}
    recipe = load_recipe(job.recipe, job.overrides)
    recipe["nlp"]["tokenizer"] = {"@tokenizers": "spacy.zh.ChineseTokenizer", "segmenter": "char"}
    recipe.to_disk(tmp_path / "my.cfg")
    job = replace(job, recipe=str(tmp_path / "my.cfg"), overrides={})
    data = JobData.read(job, None, ignore)
    assert (spans(data.train), data.train[0][0].text, len(data.dev)) == ([[(0, 3, "PER")]], "A", 24)
    assert replace(data, dev=[]).train_with(job).is_dir()


def test_a_failed_run_leaves_the_earlier_models_corpora(job, tmp_path):
    data = JobData.read(job, None, ignore)
    data.train_with(job)
    copies = job.output / "noisyner-data"
    before = {file.name: file.read_bytes() for file in copies.iterdir()}
    other = JobData(data.train[:8], [], [])
    job = replace(job, overwrite=True, overrides=job.overrides | {"paths.dev": None})
    with pytest.raises(NoisyNerError, match="Cannot load the encoder"):
        other.train_with(replace(job, encoder=str(tmp_path)))
    assert {file.name: file.read_bytes() for file in copies.iterdir()} == before
    other.train_with(job)
    assert [(file.name, len(read(file))) for file in copies.iterdir()] == [("train.spacy", 8)]


def test_a_sourced_stock_ner_is_refused_before_it_trains(job, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("ner").add_label("PER")
    nlp.initialize()
    nlp.to_disk(tmp_path / "stock")
    recipe = load_config(ROOT / "configs/cnn.cfg")
    recipe["components"]["ner"] = {"source": str(tmp_path / "stock")}
    recipe.to_disk(tmp_path / "my.cfg")
    data = JobData.read(job, None, ignore)
    job = replace(job, recipe=str(tmp_path / "my.cfg"), overrides={}, encoder=None)
    with pytest.raises(NoisyNerError, match="has no noisy_ner"):
        cross_validate([job], data, 2, "folds", ignore)


def test_raw_text_that_needs_a_flag_gets_a_remedy_that_works(job, tmp_path):
    srsly.write_jsonl(tmp_path / "raw.jsonl", [{"body": "one more"}])
    with pytest.raises(NoisyNerError, match=r"--text-column.*noisyner convert"):
        JobData.read(job, tmp_path / "raw.jsonl", ignore)
    support.run(
        convert, tmp_path / "raw.jsonl", "--text-column", "body", "-o", tmp_path / "raw.spacy"
    )
    data = JobData.read(job, tmp_path / "raw.spacy", ignore)
    assert [doc.text for doc in data.unlabelled] == ["one more"]


def test_without_dev_the_ensemble_claims_no_accuracy(job):
    lines = []
    data = replace(JobData.read(job, None, ignore), dev=[])
    model = cross_validate([job], data, 2, "folds", lines.append)
    assert "performance" not in spacy.load(model).meta
    assert lines[-1] == "With no dev set, the ensemble's accuracy has not been measured."
