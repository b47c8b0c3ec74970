"""What each command of project.yml is handed, for the vars that a user types."""

import shutil
from pathlib import Path

import pytest
from spacy.cli import app
from spacy.util import registry
from typer.testing import CliRunner

PROJECT_FILE = Path(__file__).parents[2] / "project.yml"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """`spacy project run`, which gives its commands and does not start them."""
    registry.cli.get_all()
    shutil.copy(PROJECT_FILE, tmp_path)
    commands = []
    monkeypatch.setattr("weasel.cli.run.run_command", lambda words, capture: commands.append(words))

    def run(name, *arguments):
        words = ["project", "run", name, str(tmp_path), *arguments]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        if result.exit_code:
            assert not commands
            raise SystemExit(" ".join(result.output.split()))
        return commands

    return run


def value_of(flag, commands):
    (value,) = {words[words.index(flag) + 1] for words in commands if flag in words}
    return value


def edit(project, old, new):
    text = (project / "project.yml").read_text(encoding="utf-8")
    assert old in text
    (project / "project.yml").write_text(text.replace(old, new), encoding="utf-8")


@pytest.mark.parametrize(
    "path",
    ['the "best" ones.txt', "O'Brien.txt", r"data\train.txt", "US$.txt", "病历", "1e3", "no"],
)
def test_a_file_reaches_its_command_as_typed(path, run):
    assert value_of("--train", run("convert", "--vars.train", path)) == path


@pytest.mark.parametrize("typed", [["--vars.version", "1.10"], ['--vars.version="1.10"']])
def test_a_version_and_a_data_set_that_look_like_numbers_are_as_typed(typed, run):
    commands = run("train-scdl", *typed, "--vars.dataset", "2024.10")
    assert value_of("--version", commands) == "1.10"
    assert value_of("-o", commands[:1]) == "corpus/2024.10"


def test_so_are_the_vars_in_the_file(run, tmp_path):
    edit(tmp_path, "version: 0.1.0", "version: 1.10")
    edit(tmp_path, "data_dir: assets", r"data_dir: C:\Users\me")
    commands = run("train-scdl")
    assert value_of("--version", commands) == "1.10"
    assert value_of("--data-dir", commands) == r"C:\Users\me"


@pytest.mark.parametrize("typed", [' --peer-encoder "my own"', "--peer-encoder 'my own'"])
def test_more_arguments_are_split_as_in_a_shell(typed, run):
    assert value_of("--peer-encoder", run("train", "--vars.train_args", typed)) == "my own"


@pytest.mark.parametrize(
    ("arguments", "folder"),
    [
        (["--vars.medical.dataset", "2.0"], "training/2.0/corrections"),
        (["--vars.medical.corrections", ""], ""),
    ],
)
def test_a_var_that_refers_to_another_follows_it(arguments, folder, run):
    assert value_of("--corrections", run("medical-assemble", *arguments)) == folder


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "--vars.claen", "x"], "no vars.claen. Did you mean --vars.clean?"),
        (["train-medical", "--vars.train", "x"], "train-medical does not use vars.train"),
        (["train", "--vars.clean", "--vars.dataset", "x"], "Cannot read --vars.clean"),
        (["train", "--training.max_epochs", "3"], "Cannot read --training.max_epochs"),
        (["train", "--vars.train_args", " --encoder O'Brien"], "Cannot split vars.train_args"),
    ],
)
def test_a_var_that_would_be_lost_stops_the_run_before_it_starts(arguments, message, run):
    with pytest.raises(SystemExit, match=message):
        run(*arguments)


def test_another_project_is_left_to_spacy(run, tmp_path):
    edit(tmp_path, "vars_as_typed: true", "")
    commands = run("package", "--vars.version", "1.10", "--vars.unknown", "x")
    assert value_of("--version", commands) == "1.1"
