import json
import re
import shutil
from xml.etree import ElementTree

import openpyxl
import pytest
import spacy
import srsly

from spacy_noisyner.audit import audit as audit_in_python
from spacy_noisyner.cli.audit import audit
from spacy_noisyner.cli.convert import convert
from spacy_noisyner.cli.evaluate import evaluate
from spacy_noisyner.cli.label import label
from spacy_noisyner.corpus.writing import write_docs
from spacy_noisyner.errors import NoisyNerError
from tests import toy
from tests.corpus.support import labelled, run, save, save_zip, shown
from tests.jobs.support import train_recipe
from tests.marked import marked


@pytest.fixture(scope="module")
def finished(make_job, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train_recipe(make_job(folder, {"training.max_epochs": 20, "training.eval_frequency": 30}))
    return folder


@pytest.fixture(scope="module")
def denoised(make_job, tmp_path_factory):
    """No dev set: `finished` gets all of it right in warm-up, and ships that network."""
    settings = {"training.max_epochs": 20, "paths.dev": None}
    return train_recipe(make_job(tmp_path_factory.mktemp("denoised"), settings))


def audit_of(tmp_path, pairs, *flags):
    for name, side in zip(("train", "found"), zip(*pairs, strict=True), strict=True):
        write_docs(map(marked, side), tmp_path / f"{name}.spacy")
    files = tmp_path / "train.spacy", "--predictions", tmp_path / "found.spacy"
    return run(audit, *files, "-o", tmp_path / "audit", *flags)


@pytest.mark.parametrize("model", ["", "model-best"])
def test_a_runs_networks_win_back_the_missed_names(finished, corpus, tmp_path, model):
    log = run(audit, corpus / "train.spacy", "--model", finished / model, "-o", tmp_path)
    assert "final networks' probabilities" in log
    findings = list(srsly.read_jsonl(tmp_path / "findings.jsonl"))
    assert [row["score"] for row in findings] == sorted(
        (r["score"] for r in findings), reverse=True
    )
    assert {row["kind"] for row in findings} == {"missed"}
    n_names = sum(text.count("|") for text in labelled(tmp_path / "repaired.spacy"))
    assert n_names == 2 * 96
    assert len(audit_in_python(corpus / "train.spacy", model=finished).findings) == len(findings)


def test_other_text_is_tagged_afresh(finished, tmp_path):
    write_docs(toy.toy_docs(96, seed=5, missed=0.3), tmp_path / "other.spacy")
    log = run(audit, tmp_path / "other.spacy", "--model", finished, "-o", tmp_path / "audit")
    assert "tags them" in log
    assert sum(text.count("|") for text in labelled(tmp_path / "audit/repaired.spacy")) == 2 * 96


def test_training_writes_a_report_and_writes_it_again_if_it_is_lost(finished, make_job):
    page = (finished / "report.html").read_text(encoding="utf-8")
    for words in (">Model<", "List of labelled names", "Recall, unseen", 'id="findings"'):
        assert words in page
    assert (page.count("<polyline"), page.count('<path class="swap"')) == (4, 1)
    (finished / "report.html").unlink()
    train_recipe(make_job(finished, {"training.max_epochs": 20, "training.eval_frequency": 30}))
    assert (finished / "report.html").read_text(encoding="utf-8") == page


def test_without_a_dev_set_the_report_claims_no_accuracy(make_job, tmp_path):
    train_recipe(make_job(tmp_path, {"paths.dev": None}, recipe="plain"))
    page = (tmp_path / "report.html").read_text(encoding="utf-8").partition('id="findings"')[0]
    assert "No accuracy was measured" in page
    assert "F1" not in page


def test_evaluate_sets_three_systems_side_by_side(denoised, make_job, corpus, tmp_path):
    plain = train_recipe(make_job(tmp_path / "plain", {"training.max_epochs": 1}, recipe="plain"))
    terms = save(tmp_path / "terms.csv", "term,label\nAnn,PER\n")
    flags = "--baseline", plain, "--terms", terms, "--report", tmp_path / "report.html"
    log = run(evaluate, denoised, corpus / "dev.spacy", *flags)
    assert "It beats the term list by" in log
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index("Term list") < page.index("Plain model") < page.index("Denoised model")
    assert "48 of the entities have a name that was seen" in page


def test_a_model_is_named_by_how_it_was_trained(denoised, trained, make_job, corpus, tmp_path):
    settings = {"training.max_epochs": 1, "training.before_update.noise": "little"}
    little, dev = train_recipe(make_job(tmp_path / "little", settings)), corpus / "dev.spacy"
    assert "Plain model" in (tmp_path / "little/report.html").read_text(encoding="utf-8")
    log = run(evaluate, little, dev, "--baseline", denoised)
    assert "The plain model scores" in log and "the denoised model" in log
    trained.to_disk(tmp_path / "other")
    log = run(evaluate, tmp_path / "other", dev, "--baseline", little)
    assert "The model scores" in log and "the baseline" in log


def test_a_model_from_another_run_borrows_nothing_from_the_folder(
    finished, trained, corpus, tmp_path
):
    save(tmp_path / "summary.json", '{"f1": 0.9}')
    trained.to_disk(tmp_path / "other")
    shutil.copytree(finished / "model-best", tmp_path / "moved")
    shutil.copy(finished / "metrics.jsonl", tmp_path)
    for model in (tmp_path / "other", tmp_path / "moved"):
        run(evaluate, model, corpus / "dev.spacy", "--report", tmp_path / "report.html")
        assert "unseen" not in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["summary.json", "train-probabilities.safetensors"])
def test_a_damaged_run_is_one_message(finished, corpus, tmp_path, name):
    copy = shutil.copytree(finished, tmp_path / "run")
    (copy / name).write_text("{")
    with pytest.raises(NoisyNerError, match="are damaged"):
        run(audit, corpus / "train.spacy", "--model", copy, "-o", tmp_path / "audit")


def test_each_tools_export_reads_back_as_the_suggestions(tmp_path):
    suggested = '😀 [Ann|A<"B>] saw [Rome|LOC]'
    audit_of(tmp_path, [('😀 [Ann|A<"B>] [saw|LOC] Rome', suggested)])
    review = tmp_path / "audit/review"
    config = ElementTree.parse(review / "label-studio.xml")
    assert [node.get("value") for node in config.iter("Label")] == ['A<"B>', "LOC"]
    assert labelled(review / "label-studio.json") == ["[😀 Ann saw Rome|?]"]
    tasks = srsly.read_json(review / "label-studio.json")
    submitted = [task | {"annotations": task["predictions"]} for task in tasks]
    assert labelled(save(tmp_path / "export.json", json.dumps(submitted))) == [suggested]
    assert labelled(review / "doccano.jsonl", offsets="utf16") == [suggested]
    assert labelled(review / "prodigy.jsonl") == [suggested]


def test_new_terms_stay_text_and_serve_as_a_term_list(tmp_path):
    audit_of(tmp_path, [("[Ann|X] took =SUM or 5-HT", "[Ann|X] took [=SUM|X] or [5-HT|X]")])
    terms = tmp_path / "audit/new-terms.xlsx"
    cells = openpyxl.load_workbook(terms).active["A"][1:]
    assert {(cell.value, cell.data_type) for cell in cells} == {("=SUM", "s"), ("5-HT", "s")}
    texts = save(tmp_path / "texts.txt", "more 5-HT\n")
    run(label, texts, "--terms", terms, "-o", tmp_path / "out.spacy")
    assert labelled(tmp_path / "out.spacy") == ["more [5-HT|X]"]


def test_the_repaired_corpus_takes_any_format_and_counts_its_losses(tmp_path):
    log = audit_of(tmp_path, [("[Ann|X] or  Cy", "[Ann|X] or  [Cy|X]")], "--to", "conll")
    assert labelled(tmp_path / "audit/repaired.conll") == ["[Ann|X] or [Cy|X]"]
    assert f"{tmp_path / 'audit/repaired.conll'}, record 1" in log


def test_an_audit_replaces_only_its_own_unchanged_folder(tmp_path):
    pairs = [("[Ann|X] ran", "[Ann|X] ran")]
    audit_of(tmp_path, pairs)
    assert "Findings: none" in audit_of(tmp_path, pairs)
    save(tmp_path / "audit/notes.txt", "mine")
    with pytest.raises(NoisyNerError, match="has been changed"):
        audit_of(tmp_path, pairs)


def test_an_audit_needs_one_source_with_the_same_labels(finished, tmp_path):
    write_docs([marked("[Ann|NAME] in [Rome|LOC]")], train := tmp_path / "train.spacy")
    with pytest.raises(NoisyNerError, match="a model or predictions"):
        run(audit, train, "-o", tmp_path / "audit")
    with pytest.raises(NoisyNerError, match="has NAME, and"):
        run(audit, train, "--model", finished, "-o", tmp_path / "audit")
    assert not (tmp_path / "audit").exists()


def test_convert_applies_dictionaries_to_the_labels_and_counts_them(tmp_path):
    docs = [marked("[The|X] [end|?] of Rome")]
    write_docs(docs, train := tmp_path / "train.spacy")
    tables = {"redundant.csv": "text,label\nThe,X\n", "missing.csv": "text,label\nRome,LOC\n"}
    fixes = save_zip(tmp_path / "fixes.zip", tables)
    log = run(convert, train, "--corrections", fixes, "-o", tmp_path / "out.spacy")
    assert labelled(tmp_path / "out.spacy") == ["The [end|?] of [Rome|LOC]"] != shown(docs)
    assert "Entities: LOC 1." in log
    assert "1 span: by the redundant dictionary" in log

    save_zip(fixes, {"missing.csv": "text,label\nRome,\n"})
    with pytest.raises(NoisyNerError, match=r"fixes\.zip/missing\.csv, line 2"):
        run(convert, train, "--corrections", fixes, "-o", tmp_path / "out.spacy")


def test_convert_takes_a_zipped_folder_in_any_encoding_and_spares_open_types(tmp_path):
    write_docs([marked("[New York|LOC|ORG] 头痛")], train := tmp_path / "train.spacy")
    table = "text,label\nYork,X\n头痛,症状\n".encode("gb18030")
    flags = "--corrections", save_zip(tmp_path / "fixes.zip", {"mine/missing.csv": table})
    run(convert, train, *flags, "--encoding", "gb18030", "-o", tmp_path / "out.spacy")
    assert labelled(tmp_path / "out.spacy") == ["[New York|LOC|ORG] [头痛|症状]"]


def test_a_threshold_hides_nothing_from_the_audit_and_bounds_the_table(trained, corpus, tmp_path):
    trained.to_disk(model := tmp_path / "model")
    spacy.load(model, config={"components.noisy_ner.threshold": 1.0}).to_disk(
        strict := tmp_path / "strict"
    )
    assert audit_in_python(corpus / "dev.spacy", model=strict).findings == []
    spacy.load(model, config={"components.noisy_ner.threshold": 0.6}).to_disk(strict)
    run(evaluate, strict, corpus / "dev.spacy", "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.findall(r"<tr><th>(0\.\d)", page) == ["0.6", "0.7", "0.9"]
