import json
import shutil
import sys

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_noisyner.cli.app import app, main


@pytest.fixture
def noisyner(monkeypatch, capsys):
    """Run a command, and return its exit code or message, and its output."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["noisyner", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().out

    return run


@pytest.fixture(scope="module")
def model(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    trained.to_disk(folder)
    return folder


@pytest.mark.parametrize("command", [each.callback.__name__ for each in app.registered_commands])
def test_each_command_has_help_with_an_example(noisyner, command):
    command = command.replace("_", "-")
    assert f"  noisyner {command} " in noisyner(command, "--help")[1].partition("Example:")[2]


def test_train_takes_flags_reading_flags_and_overrides(noisyner, bert, tmp_path):
    rows = [{"tokens": ["头", "痛", "。"], "ner_tags": [0, 1, 2]}]
    (tmp_path / "train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    code, _ = noisyner(
        *("train", tmp_path / "train.jsonl", "-o", tmp_path / "run", "--recipe", "plain"),
        *("--lang", "zh", "--encoder", bert, "--seed", 7, "--tag-names", "B-症状,I-症状,O"),
        *("--training.max_epochs", 3),
    )
    assert code == 0
    nlp = spacy.load(tmp_path / "run/model-best")
    assert (nlp.lang, nlp.get_pipe("noisy_ner").labels) == ("zh", ("症状",))
    assert (nlp.config["system"]["seed"], nlp.meta["noisyner"]["step"]) == (7, 3)


def test_a_mistyped_flag_gives_one_message(noisyner, corpus, tmp_path):
    message, _ = noisyner("train", corpus / "dev.spacy", "-o", tmp_path, "--epochs", 3)
    assert "no option --epochs" in message


def test_prepare_takes_reading_flags_and_spares_its_inputs(noisyner, tmp_path):
    rows = tmp_path / "rows.jsonl"
    rows.write_text('{"tokens": ["Ann", "ran"], "ner_tags": [1, 0]}')
    files = "--train", rows, "--dev", rows, "--test", rows
    _, log = noisyner("prepare", "mine", *files, "-o", tmp_path, "--tag-names", "O,B-PER")
    assert log.count("Entities: PER 1") == 3
    files = *files[:4], "--test", tmp_path / "dev.spacy"
    assert "already an input" in noisyner("prepare", "mine", *files, "-o", tmp_path)[0]


@pytest.mark.parametrize("name", ["my 100%.spacy", 'it\'s "my" data #1.spacy'])
def test_an_odd_file_name_can_be_trained_on(noisyner, corpus, bert, tmp_path, name):
    train = shutil.copy(corpus / "dev.spacy", tmp_path / name)
    flags = "--encoder", bert, "--recipe", "plain", "--training.max_epochs", 1
    assert noisyner("train", train, "-o", tmp_path / "run", *flags)[0] == 0
    assert spacy.load(tmp_path / "run/model-best").pipe_names == ["noisy_ner"]


def test_a_fault_is_one_message(noisyner, tmp_path):
    message, _ = noisyner("train", tmp_path / "absent.conll", "-o", tmp_path / "run")
    assert message.startswith("Error: ")
    assert "absent.conll" in message


def test_evaluate_scores_the_term_list_beside_the_model(noisyner, model, tmp_path):
    (tmp_path / "test.conll").write_text("we O\nsaw O\nAnn B-PER\nin O\nRome B-LOC\n")
    (tmp_path / "terms.csv").write_text("term,label\nAnn,PER\nsaw,LOC\n")
    files = tmp_path / "test.conll", "--terms", tmp_path / "terms.csv"
    _, output = noisyner("evaluate", model, *files, "--json", tmp_path / "scores.json")
    rows = [line.split() for line in output.splitlines()]
    assert ["model", *["100.00"] * 7] in rows
    assert ["term", "list", *["50.00"] * 6, "0.00"] in rows
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert (scores["ents_f"], scores["term_list"]["ents_f"]) == (1.0, 0.5)


def test_raw_text_goes_through_the_models_tokenizer(noisyner, model, tmp_path):
    doc = Doc(Vocab(), ["we", "saw", "Ann."], ents=["O", "O", "B-PER"])
    DocBin(docs=[doc]).to_disk(tmp_path / "test.spacy")
    command = "evaluate", model, tmp_path / "test.spacy", "--json", tmp_path / "scores.json"
    for flags, f1 in ([], 1.0), (["--raw-text"], 0.0):
        noisyner(*command, *flags)
        assert json.loads((tmp_path / "scores.json").read_text())["ents_f"] == f1


def test_evaluate_refuses_text_without_labels(noisyner, model, tmp_path):
    (tmp_path / "raw.txt").write_text("We saw Ann in Rome last week.\n")
    assert "has no labels" in noisyner("evaluate", model, tmp_path / "raw.txt")[0]
