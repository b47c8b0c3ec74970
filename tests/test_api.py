import errno
import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_noisyner import api
from spacy_noisyner.cli.app import app
from tests import toy
from tests.corpus.support import save, shown, span_row

IMPORTS = """
import contextlib, sys
from spacy_noisyner.cli.app import main

for command in sys.argv[1:]:
    sys.argv = ["noisyner", *command.split()]
    with contextlib.suppress(SystemExit):
        main()
    print("imported:", *sorted({"spacy", "torch", "transformers"} & set(sys.modules)))
"""


@pytest.fixture(scope="module")
def ruler(tmp_path_factory):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "<PER>", "pattern": "Ann"}])
    nlp.to_disk(folder := tmp_path_factory.mktemp("ruler"))
    return folder


@pytest.fixture(autouse=True)
def files(ruler, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("in/texts.txt"), "we met Ann in Rome\n")
    save(Path("terms.csv"), "term,label\nAnn,<PER>\n")
    save(Path("train_text.txt"), "we met Ann\n")
    save(Path("train_label.txt"), "O O B-PER\n")
    save(Path("train.json"), '[{"str_words": ["Ann"], "tags": [1]}]')
    save(Path("tag_to_id.json"), '{"O": 0, "B-PER": 1}')
    shutil.copytree(ruler, "run/model-best")
    save(Path("run/summary.json"), "{}")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_docs_pass_from_job_to_job_and_scores_are_a_table_in_a_notebook():
    corpus = api.label("in", terms="terms.csv")
    assert shown(corpus.docs) == ["we met [Ann|<PER>] in Rome\n"]
    assert shown(api.apply("run/model-best", corpus.docs).docs) == shown(corpus.docs)
    result = api.evaluate("run/model-best", corpus.docs)
    assert result.scores["ents_f"] == 1
    assert "<tr><td>&lt;PER&gt;</td><td>100.00</td>" in result._repr_html_()
    assert api.audit(corpus.docs, predictions=corpus.docs).audit.findings == []


def test_a_run_on_docs_returns_its_pipeline_and_scores(bert):
    overrides = {"training.max_epochs": 6, "training.optimizer.learn_rate": 0.005}
    train, dev = toy.toy_docs(96, seed=1), toy.toy_docs(8, seed=2)
    run = api.train(train, "new", dev=dev, recipe="plain", encoder=bert, overrides=overrides)
    assert run.scores["ents_f"] == pytest.approx(api.evaluate(run.path, dev).scores["ents_f"])
    assert [span.text for span in run.load()("we saw Rome .").ents] == ["Rome"]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: api.convert("absent.conll"), api.InputError),
        (lambda: api.train("train.json", "new", overrides={"a.b": 1}), api.ConfigError),
        (lambda: api.train("train.json", "new", clean=[]), api.InputError),
        (lambda: api.save_pipeline(spacy.blank("en"), "run/model-best"), api.OutputError),
        (lambda: api.train("train.json", "new", epochs=3), TypeError),
    ],
)
def test_errors_have_types(call, error):
    with pytest.raises(error):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: api.convert("train_label.txt", "train_text.txt", to="conll"),
        lambda: api.convert("train.json", "tag_to_id.json"),
        lambda: api.convert("train.json", "out.json", account_file="out.json"),
        lambda: api.label("in", "terms.csv", terms="terms.csv", to="conll"),
        lambda: api.evaluate("run/model-best", "train.json", json_file="run/model-best/meta.json"),
        lambda: api.evaluate("run/model-best", "train.json", json_file="run/summary.json"),
        lambda: api.evaluate("run/model-best", "train.json", report="tag_to_id.json"),
        lambda: api.evaluate(
            "x", "train.json", baseline="run/model-best", report="run/model-best/a"
        ),
        lambda: api.apply("run/model-best", "in", account_file="run/model-best/meta.json"),
        lambda: api.audit("train.json", "run/model-best/audit", model="run"),
        lambda: api.train("in", "in/run"),
        lambda: api.train("train.json", "in/run", dev="in"),
        lambda: api.train("train.json", "run", encoder="run/model-best/vocab", overwrite=True),
        lambda: api.crossval("in", "in/run"),
        lambda: api.self_train("train.json", "in/run", unlabelled="in"),
        lambda: api.distill("run/model-best", "in", "run/model-best/small"),
        lambda: api.train("train.json", "terms.csv"),
    ],
)
def test_no_job_writes_over_what_it_reads(call):
    before = contents()
    with pytest.raises(api.OutputError):
        call()
    assert contents() == before


@pytest.mark.parametrize(
    "call",
    [
        lambda: api.apply("absent", "in", "out.pdf"),
        lambda: api.evaluate("absent", "train.json", json_file="in"),
        lambda: api.audit("train.json", "in", model="absent"),
        lambda: api.quantize("absent", "in"),
        lambda: api.assemble("absent", "in", corrections=None),
        lambda: api.ensemble(["absent", "absent"], "in"),
        lambda: api.distill("absent", "in", "terms.csv"),
    ],
)
def test_a_bad_output_is_refused_before_a_model_loads(call):
    with pytest.raises(api.NoisyNerError, match=r"^(out\.pdf|in|terms\.csv)\b"):
        call()


def test_a_full_disk_names_the_output_and_not_its_draft(monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(api.OutputError, match=r"^Cannot write out\.spacy: no space"):
        api.convert("train.json", "out.spacy")


def test_a_baseline_is_scored_on_its_own_tokens():
    other = spacy.blank("en")
    other.tokenizer.add_special_case("AnnLee", [{"ORTH": "Ann"}, {"ORTH": "Lee"}])
    other.add_pipe("entity_ruler").add_patterns([{"label": "<PER>", "pattern": "Ann"}])
    other.to_disk("other")
    test = save(Path("test.jsonl"), [span_row("met AnnLee", (4, 7, "<PER>"))])
    result = api.evaluate("run/model-best", test, baseline="other")
    assert (result.scores["ents_f"], result.others["baseline"]["ents_f"]) == (0, 1)


@pytest.mark.parametrize("name", ["units.spacy", "units.jsonl"])
def test_a_stored_corpus_keeps_labels_that_differ_in_case(name):
    docs = [Doc(Vocab(), ["5"], ents=[f"B-{label}"]) for label in ("mm", "mm", "mM")]
    api.convert(docs, name)
    assert shown(api.convert(name).docs) == shown(docs)


def test_a_refused_encoder_leaves_no_folder():
    with pytest.raises(api.NoisyNerError, match="encoder"):
        api.train("train.json", "new/run", encoder="in")
    assert not Path("new").exists()


def test_new_weights_in_the_encoders_folder_make_another_run():
    settings = {"recipe": "plain", "encoder": "bert", "overrides": {"training.max_steps": 1}}
    toy.save_encoder("bert", "bert")
    for _ in range(2):
        api.train("train.json", "new", **settings)
    toy.save_encoder("bert", "bert", seed=1)
    with pytest.raises(api.OutputError, match="--overwrite"):
        api.train("train.json", "new", **settings)


@pytest.mark.parametrize("name", [each.callback.__name__ for each in app.registered_commands])
def test_each_command_is_a_function_that_describes_its_arguments(name):
    function = api.Review if name == "review" else getattr(api, name)
    for argument in inspect.signature(function).parameters.keys() - {"settings"}:
        assert f"\n    {argument}: " in function.__doc__


def test_help_waits_for_no_library_and_labelling_for_no_transformers():
    quick = ["--help", "train --help", "convert --tpo x", "train in -o new --epochs 3"]
    jobs = ["convert train.json -o a.jsonl", "label in --terms terms.csv -o b.jsonl"]
    log = subprocess.run(
        [sys.executable, "-c", IMPORTS, *quick, *jobs], capture_output=True, text=True
    )
    imported = [
        line.split()[1:] for line in log.stdout.splitlines() if line.startswith("imported:")
    ]
    assert imported[:4] == [[]] * 4
    assert "spacy" in imported[5] and "transformers" not in imported[5]
    assert Path("a.jsonl").exists() and Path("b.jsonl").exists()
