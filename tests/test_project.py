"""The whole road, from the plugin's wheel to `spacy.load` by name."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from weasel.util import load_project_config

ROOT = Path(__file__).parents[1]
LOAD = """
import json, sys, spacy, spacy_noisyner
nlp = spacy.load(sys.argv[1])
found = [(span.text, span.label_) for span in nlp(sys.argv[2]).ents]
print(json.dumps([spacy_noisyner.__file__, nlp.meta["requirements"], nlp.pipe_names, found]))
"""


def python(site, *arguments, cwd=None):
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run(command, cwd=cwd or site, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder that the plugin is installed in, from its wheel."""
    site, source = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("source")
    for folder in ("spacy_noisyner", "configs", "assets/sample", "assets/medical-sample"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "project.yml"):
        shutil.copy(ROOT / file, source)
    python(site, "-m", "build", source)
    python(site, "-m", "pip", "install", "--no-deps", "--target", site, *source.glob("dist/*.whl"))
    shutil.rmtree(source)
    return site


@pytest.fixture
def project(site, bert, tmp_path):
    folder = tmp_path / "my project"
    python(site, "-m", "spacy_noisyner", "init", folder)
    shutil.copytree(bert, folder / "encoder")
    return folder


def run(site, project, workflow, variables):
    variables = {"encoder": project / "encoder"} | variables
    flags = [part for name, value in variables.items() for part in (f"--vars.{name}", value)]
    python(site, "-m", "spacy", "project", "run", workflow, ".", *flags, cwd=project)
    (metrics,) = project.glob("metrics/*.json")
    return json.loads(metrics.read_text(encoding="utf-8"))


def deploy_and_tag(site, project, name, text):
    wheels = project.rglob("dist/*.whl")
    python(site, "-m", "pip", "install", "--no-deps", "--target", site, *wheels)
    shutil.rmtree(project)
    plugin, requirements, components, found = json.loads(python(site, "-c", LOAD, name, text))
    assert Path(plugin).is_relative_to(site)
    assert any(each.replace("_", "-").startswith("spacy-noisyner") for each in requirements)
    return components, found


def test_train_scdl_packages_both_papers_in_one_pipeline(site, project, corpus):
    assert (project / "assets/sample/terms.csv").is_file()
    data = shutil.copytree(corpus, project / "my data")
    (project / "fixes").mkdir()
    (project / "fixes/wrong.csv").write_text("text,label,new_text,new_label\nRome,LOC,Rome II,\n")
    variables = {
        "dataset": "mine",
        "train": data / "train.spacy",
        "dev": data / "dev.spacy",
        "test": data / "dev.spacy",
        "config": "scdl-crf-fgm",
        "corrections": "fixes",
        "train_args": " --training.max_epochs 10 --training.optimizer.learn_rate 0.002",
    }
    assert run(site, project, "train-scdl", variables)["ents_f"] > 0.9
    components, found = deploy_and_tag(site, project, "en_noisyner_scdl", "we met Ann in Rome II")
    assert components == ["noisy_ner", "entity_corrector"]
    assert found == [["Ann", "PER"], ["Rome II", "LOC"]]


def test_train_medical_packages_a_corrected_ensemble(site, project):
    variables = {"medical.folds": 2, "train_args": " --training.max_steps 2"}
    run(site, project, "train-medical", variables)
    (packed,) = project.glob("training/*/pipeline/ner_ensemble/member-*")
    assert list(packed.rglob("lexicon.json"))
    text = "患者一般情况可。" * 190 + "予奥美拉唑"
    components, found = deploy_and_tag(site, project, "zh_noisyner_medical", text)
    assert components == ["ner_ensemble", "entity_corrector"]
    # These networks have learned nothing, so the name comes from the derived dictionaries.
    assert found[-1] == ["奥美拉唑", "药物"]


@pytest.mark.parametrize(
    ("variables", "folder"),
    [({"dataset": "mine"}, "training/mine/corrections"), ({"corrections": ""}, "")],
)
def test_train_medical_packs_the_dictionaries_that_a_var_names(variables, folder, tmp_path):
    shutil.copy(ROOT / "project.yml", tmp_path)
    overrides = {f"vars.medical.{name}": value for name, value in variables.items()}
    commands = load_project_config(tmp_path, overrides=overrides)["commands"]
    (script,) = next(each["script"] for each in commands if each["name"] == "medical-assemble")
    assert f'--corrections "{folder}"' in script
