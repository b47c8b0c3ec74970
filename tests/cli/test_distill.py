import json
import shutil
import subprocess
import sys

import pytest
import spacy
import srsly
from spacy.cli.package import get_third_party_dependencies
from spacy.util import load_config
from typer.testing import CliRunner

from spacy_noisyner.cli.app import app
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.ensemble import build_ensemble
from spacy_noisyner.jobs.recipe_files import ROOT
from tests import toy
from tests.corpus.support import labelled, read, save

WITHOUT_PLUGIN_OR_TORCH = """
import json, sys, catalogue
sys.modules.update(dict.fromkeys(["torch", "transformers", "spacy_noisyner", "spacy_transformers"]))
all_points = catalogue.Registry._get_entry_points
catalogue.Registry._get_entry_points = lambda registry: [
    point for point in all_points(registry) if sys.modules.get(point.value.split(".")[0], True)
]
import spacy
print(json.dumps([(s.text, s.label_) for s in spacy.load(sys.argv[1])(sys.argv[2]).ents]))
"""


def noisyner(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def teacher(trained, tmp_path_factory):
    trained.to_disk(folder := tmp_path_factory.mktemp("teacher"))
    return folder


def test_the_student_learns_the_teachers_labels_and_is_plain_spacy(teacher, corpus, tmp_path):
    raw = save(tmp_path / "raw.txt", "ok near Oslo today\n")
    command = [
        "distill",
        teacher,
        corpus / "train.spacy",
        "--unlabelled",
        raw,
        "-o",
        tmp_path / "run",
    ]
    command += ["--dev", corpus / "dev.spacy", "--training.max_steps", 50]
    command += ["--training.eval_frequency", 40]
    noisyner(*command)

    learned = read(tmp_path / "run/noisyner-data/train.spacy")[0]
    # The training file lacks a third of its names.
    assert [len(doc.ents) for doc in learned] == [2] * 96 + [1]
    metrics = (tmp_path / "run/metrics.jsonl").read_text().splitlines()
    assert [json.loads(row)["step"] for row in metrics] == [40, 50]
    model = tmp_path / "run/model-best"
    assert get_third_party_dependencies(spacy.load(model).config) == []
    script = [sys.executable, "-c", WITHOUT_PLUGIN_OR_TORCH, model, "we met Bob Lee in Rome ."]
    assert json.loads(subprocess.check_output(script)) == [["Bob Lee", "PER"], ["Rome", "LOC"]]

    assert "finished before" in noisyner(*command)
    with pytest.raises(NoisyNerError, match="--overwrite"):
        noisyner(*command, "--seed", 1)


def test_the_student_takes_the_teachers_language_and_claims_no_accuracy(tmp_path):
    nlp = spacy.blank("zh")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "症状", "pattern": "头痛"}])
    nlp.to_disk(tmp_path / "teacher")
    texts = save(tmp_path / "texts.txt", "今天头痛。\n没有头痛。\n")
    noisyner("distill", tmp_path / "teacher", texts, "-o", tmp_path, "--training.max_steps", 30)
    student = spacy.load(tmp_path / "model-best")
    assert [span.text for span in student("今天头痛。").ents] == ["头痛"]
    assert (student.lang, student.meta["performance"]) == ("zh", {})


def test_the_teacher_reads_with_its_own_tokenizer(tmp_path):
    nlp = spacy.blank("en")
    nlp.tokenizer.infix_finditer = None
    nlp.tokenizer.add_special_case("CTscan", [{"ORTH": "CT"}, {"ORTH": "scan"}])
    patterns = [{"label": "TEST", "pattern": name} for name in ("x-ray", "CT")]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.to_disk(tmp_path / "teacher")
    texts = save(tmp_path / "texts.txt", "an x-ray today\na CTscan today\n")
    command = ["distill", tmp_path / "teacher", texts, "-o", tmp_path, "--training.max_steps", 1]
    assert "1 of the teacher's entities begin or end inside a token" in noisyner(*command)
    learned = read(tmp_path / "noisyner-data/train.spacy")[0]
    tags = [[token.ent_iob_ for token in doc] for doc in learned]
    assert tags == [["O", "B", "I", "I", "O"], ["O", "", "O"]]


@pytest.mark.parametrize("flags", [["--encoder", "any", "--overwrite"], []])
def test_a_slip_is_refused_before_the_teacher_works(flags, teacher, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_noisyner.jobs.self_train.predictions_for", None)
    (tmp_path / "model-best").mkdir()
    with pytest.raises(NoisyNerError, match="Leave out --encoder" if flags else "exists already"):
        noisyner("distill", teacher, corpus / "train.spacy", "-o", tmp_path, *flags)


def test_the_student_may_be_a_transformer(teacher, bert, tmp_path):
    texts = save(tmp_path / "texts.txt", "\n".join(doc.text for doc in toy.toy_docs(8, seed=3)))
    recipe = ["--recipe", "plain", "--encoder", bert, "--training.max_steps", 2]
    noisyner("distill", teacher, texts, "-o", tmp_path / "run", *recipe)
    assert spacy.load(tmp_path / "run/model-best").get_pipe("noisy_ner").labels == ("LOC", "PER")


@pytest.mark.parametrize("start", [["self-train", "--teacher"], ["distill"]])
def test_an_ensemble_teaches(start, trained, corpus, bert, tmp_path):
    build_ensemble({("a", 1): trained, ("a", 2): trained}).to_disk(tmp_path / "ensemble")
    command = [*start, tmp_path / "ensemble", corpus / "train.spacy"]
    command += ["--unlabelled", save(tmp_path / "raw.txt", "we met Bob Lee in Rome")]
    command += ["--recipe", "plain", "--encoder", bert, "--training.max_steps", 2]
    noisyner(*command, "-o", tmp_path / "run")
    learned = labelled(tmp_path / "run/noisyner-data/train.spacy")
    assert learned[96:] == ["we met [Bob Lee|PER] in [Rome|LOC]"]


def test_a_student_never_replaces_its_teacher(teacher, corpus, tmp_path):
    own = shutil.copytree(teacher, tmp_path / "model-best")
    with pytest.raises(NoisyNerError, match="already an input"):
        noisyner("distill", own, corpus / "train.spacy", "-o", tmp_path, "--overwrite")


def test_a_stock_recipe_reports_its_steps_to_spacys_logger(corpus, tmp_path):
    recipe = load_config(ROOT / "configs/cnn.cfg")
    recipe["training"]["logger"] = {"@loggers": "spacy.ConsoleLogger.v3"}
    recipe["training"]["logger"]["output_file"] = str(tmp_path / "log.jsonl")
    recipe.to_disk(tmp_path / "my.cfg")
    command = ["train", corpus / "train.spacy", "--recipe", tmp_path / "my.cfg", "-o", tmp_path]
    noisyner(*command, "--training.max_steps", 3, "--training.eval_frequency", 2)
    assert [row["step"] for row in srsly.read_jsonl(tmp_path / "log.jsonl")] == [0, 2]
