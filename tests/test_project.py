"""The workflows of project.yml, up to a wheel that loads by name."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import spacy
import srsly
from spacy.tokens import DocBin

from spacy_noisyner import api
from tests import toy
from tests.commands import Stopped, install, noisyner, spacy_command

ROOT = Path(__file__).parents[1]
LOAD = """
import json, spacy, spacy_noisyner
nlp = spacy.load("en_noisyner_scdl")
found = [(span.text, span.label_) for span in nlp("we met Ann in Rome II").ents]
print(json.dumps([spacy_noisyner.__file__, nlp.meta, nlp.pipe_names, found]))
"""
UNTRAINED = "--training.max_steps 1 --training.optimizer.learn_rate 1e-9"


@pytest.fixture
def project(tmp_path):
    return api.init(tmp_path / "my project")


@pytest.fixture
def run(project, bert):
    """`spacy project run`. It remembers the vars, as a user's shell history does."""
    variables = {"encoder": bert}

    def run(name, changes=()):
        variables.update(changes)
        flags = [part for key, value in variables.items() for part in (f"--vars.{key}", value)]
        spacy_command("project", "run", name, project, *flags)

    return run


@pytest.fixture
def assembled(project, run, trained, corpus):
    """A project whose pipeline is assembled, with the training skipped."""
    trained.to_disk(mkdir(project / "training/mine") / "model-best")
    (mkdir(project / "fixes") / "missing.csv").write_text("text,label\ntoday,LOC\n")
    run(
        "convert",
        {"dataset": "mine", "train": corpus / "train.spacy", "test": corpus / "dev.spacy"},
    )
    run("assemble", {"corrections": "fixes"})


def mkdir(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def wheels(project):
    return sorted(project.glob("packages/*/dist/*.whl"))


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_texts(project):
    texts = "\n".join(doc.text for doc in toy.toy_docs(32, seed=1))
    (project / "texts.txt").write_text(texts)
    rows = [f"{name},{label}\n" for label, names in toy.NAMES.items() for name in names]
    (project / "terms.csv").write_text("".join(["wording,sort\n", *rows]))
    columns = "--term-column wording --label-column sort"
    return {"dataset": "mine", "train": "texts.txt", "terms": "terms.csv", "convert_args": columns}


def test_the_installed_plugin_packages_both_papers_in_one_pipeline(bert, corpus, tmp_path):
    site, source, project = mkdir(tmp_path / "site"), tmp_path / "source", tmp_path / "my project"

    def python(*arguments, cwd=site):
        command, paths = [sys.executable, *arguments], {"PYTHONPATH": str(site)}
        done = subprocess.run(
            command, cwd=cwd, env=os.environ | paths, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    for folder in ("spacy_noisyner", "configs", "assets/sample", "assets/medical-sample"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("*.pyc"))
    for file in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "project.yml"):
        shutil.copy(ROOT / file, source)
    python("-m", "build", "--no-isolation", source)
    install(source.glob("dist/*.whl"), site)
    python("-m", "spacy_noisyner", "init", project)
    assert (project / "assets/sample/terms.csv").is_file()
    for file in ROOT.glob("spacy_noisyner/review/page/*"):
        assert (site / file.relative_to(ROOT)).is_file()

    data = shutil.copytree(corpus, project / 'Ann\'s "private" data')
    encoder = shutil.copytree(bert, data / "encoder")
    (mkdir(data / "fixes") / "wrong.csv").write_text(
        "text,label,new_text,new_label\nRome,LOC,Rome II,\n"
    )
    variables = {
        "dataset": "2024.10",
        "train": data / "train.spacy",
        "dev": data / "dev.spacy",
        "test": data / "dev.spacy",
        "encoder": encoder,
        "config": "configs/scdl-crf-fgm.cfg",
        "corrections": data / "fixes",
        "version": "1.10",
        "train_args": " --noise missing --training.max_epochs 10 --schedule.evaluations 4"
        " --training.optimizer.learn_rate 0.002",
    }
    flags = [part for name, value in variables.items() for part in (f"--vars.{name}", value)]
    for step in ("convert", "train", "assemble", "evaluate"):
        spacy_command("project", "run", step, project, *flags)
    python("-m", "spacy", "project", "run", "package", ".", *flags, cwd=project)
    assert srsly.read_json(project / "metrics/2024.10.json")["ents_f"] > 0.9

    (wheel,) = project.glob("packages/en_noisyner_scdl-1.10/dist/*.whl")
    packed = b"".join(contents(wheel).values())
    assert not [p for p in (tmp_path.name, "private", "2024.10") if p.encode() in packed]
    install([wheel], site)
    shutil.rmtree(project)
    plugin, meta, components, found = json.loads(python("-c", LOAD))
    assert Path(plugin).is_relative_to(site)
    assert meta["version"] == "1.10"
    assert any(each.replace("_", "-").startswith("spacy-noisyner") for each in meta["requirements"])
    assert components == ["noisy_ner", "entity_corrector"]
    assert found == [["Ann", "PER"], ["Rome II", "LOC"]]


def test_train_medical_packages_a_corrected_ensemble(project, run, tmp_path, monkeypatch, capsys):
    quick = "--training.max_steps 2 --components.noisy_ner.model.head.hidden_width 8"
    run("train-medical", {"medical.folds": 2, "train_args": quick})
    assert "The derived entries take dev F1" in capsys.readouterr().out
    assert (project / "metrics/medical-sample.json").is_file()
    (packed,) = project.glob("training/*/pipeline/ner_ensemble/member-*")
    assert list(packed.glob("lexicon.*"))
    install(wheels(project), tmp_path / "site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    nlp = spacy.load("zh_noisyner_medical")
    assert nlp.pipe_names == ["ner_ensemble", "entity_corrector"]
    # These networks have learned nothing, so the name comes from the derived dictionaries.
    last = nlp("患者一般情况可。" * 190 + "予奥美拉唑").ents[-1]
    assert (last.text, last.label_) == ("奥美拉唑", "药物")


def test_a_training_file_is_enough_and_its_flags_reach_the_clean_file(project, run):
    for name, seed in (("train", 1), ("clean", 2)):
        api.convert(toy.toy_docs(8, seed), file := project / f"{name}.conll")
        file.write_bytes(file.read_text().replace("Lee", "Lée").encode("cp500"))
    stale = mkdir(project / "metrics") / "mine.json"
    stale.write_text("{}")
    files = {"dataset": "mine", "train": "train.conll", "clean": "clean.conll"}
    run(
        "train-scdl",
        files | {"convert_args": "--encoding cp500", "config": "plain", "train_args": UNTRAINED},
    )
    clean = DocBin().from_disk(project / "corpus/mine/clean.spacy")
    assert any("Lée" in doc.text for doc in clean.get_docs(spacy.vocab.Vocab()))
    assert "corpus/mine/clean.spacy" in (project / "training/mine/config.cfg").read_text()
    assert len(wheels(project)) == 1
    assert not stale.exists()

    run("train", {"train_args": f"{UNTRAINED} --overwrite --seed 1"})
    for step in ("evaluate", "package"):
        with pytest.raises(Stopped, match="was not made from training/mine/model-best"):
            run(step)


def test_a_dev_file_of_an_earlier_run_is_neither_used_nor_lost(project, run, corpus):
    run("convert", {"train": corpus / "train.spacy", "dev": corpus / "dev.spacy"})
    with pytest.raises(Stopped, match=r"dev\.spacy is from an earlier run"):
        run("convert", {"dev": ""})
    assert (project / "corpus/sample/dev.spacy").is_file()


@pytest.mark.parametrize("split", ["test", "dev"])
def test_a_model_that_loses_to_its_term_list_gets_no_wheel_unless_asked(split, project, run):
    texts = write_texts(project)
    api.convert(toy.toy_docs(24, seed=2), project / "gold.jsonl")
    with pytest.raises(Stopped, match="loses to its own term list"):
        run("train-scdl", texts | {split: "gold.jsonl", "config": "plain", "train_args": UNTRAINED})
    assert not wheels(project)
    assert (project / "metrics/mine.html").is_file() == (split == "test")
    if split == "test":
        run("package")
        assert wheels(project)


def test_a_pipeline_older_than_its_dictionaries_is_refused(assembled, project, run):
    (project / "fixes/missing.csv").write_text("text,label\nok,LOC\n")
    for step in ("evaluate", "package"):
        with pytest.raises(Stopped, match=r"was not made from .* Run the project's `assemble`"):
            run(step)
    run("assemble")
    run("evaluate")
    with pytest.raises(Stopped, match="has dictionaries or terms that the vars do not name"):
        run("package", {"corrections": ""})


def test_a_term_list_is_packed_only_on_request(assembled, project, run):
    (project / "ids.csv").write_text("id,name\n007,Rome\n")
    run("assemble", {"terms": "ids.csv"})
    assert not (project / "training/mine/pipeline/term_linker").exists()
    run("assemble", {"packed_terms": "ids.csv"})
    run("package")
    assert any(name.endswith("term_linker/terms.json") for name in contents(*wheels(project)))
    with pytest.raises(Stopped, match="has dictionaries or terms that the vars do not name"):
        run("package", {"packed_terms": ""})


def test_a_wheel_holds_nothing_of_the_last_build_and_spares_other_versions(assembled, project, run):
    run("package", {"version": "1.1"})
    (first,) = wheels(project)
    before = contents(first)
    assert any("entity_corrector/" in name for name in before)
    run("assemble", {"corrections": ""})
    run("package", {"version": "1.10"})
    assert contents(first) == before
    run("package", {"version": "1.1"})
    assert not any("entity_corrector/" in name for name in contents(first))


@pytest.mark.parametrize(("name", "value"), [("name", "my model"), ("version", "first")])
def test_a_bad_name_or_version_gets_one_message(name, value):
    with pytest.raises(Stopped, match=f"Error: '{value}'"):
        noisyner(
            "project",
            "package",
            "model",
            "-o",
            "out",
            "--name=a",
            "--version=1",
            f"--{name}={value}",
        )


def test_the_workflow_runs_as_windows_splits_its_commands(project, run, corpus, bert, monkeypatch):
    monkeypatch.setattr("weasel.util.commands.is_windows", True)
    monkeypatch.setattr("spacy_noisyner.cli.app.IS_WINDOWS", True)
    # Elsewhere, a backslash is just part of a file's name.
    shutil.copy(corpus / "train.spacy", mkdir(project / "my data") / "a.spacy")
    shutil.copy(corpus / "dev.spacy", project / r"my data\test.spacy")
    shutil.copytree(bert, project / "my encoder")
    files = {"train": "my data/a.spacy", "test": r"my data\test.spacy"}
    more = f'{UNTRAINED} --encoder "my encoder"'
    run("train-scdl", files | {"dataset": "my set", "config": "plain", "train_args": more})
    assert (project / "metrics/my set.json").is_file()
    assert wheels(project)
