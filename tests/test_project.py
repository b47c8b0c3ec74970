"""The whole road, from the plugin's wheel to `spacy.load` by name."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
LOAD = """
import json, spacy, spacy_noisyner
nlp = spacy.load("en_noisyner_scdl")
found = [(span.text, span.label_) for span in nlp("we met Bob Lee in Rome.").ents]
print(json.dumps([spacy_noisyner.__file__, nlp.meta["requirements"], found]))
"""


def test_the_project_runs_from_a_wheel_and_its_model_loads_by_name(tmp_path, corpus, bert):
    site, source, project = tmp_path / "site", tmp_path / "source", tmp_path / "my project"

    def python(*arguments, cwd=tmp_path):
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    for folder in ("spacy_noisyner", "configs", "assets/sample"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "project.yml"):
        shutil.copy(ROOT / file, source)
    python("-m", "build", source)
    python("-m", "pip", "install", "--no-deps", "--target", site, *source.glob("dist/*.whl"))
    shutil.rmtree(source)

    python("-m", "spacy_noisyner", "init", project)
    assert (project / "assets/sample/terms.csv").is_file()
    data = shutil.copytree(corpus, project / "my data")
    encoder = shutil.copytree(bert, project / "encoder")
    variables = {
        "dataset": "mine",
        "train": data / "train.spacy",
        "dev": data / "dev.spacy",
        "test": data / "dev.spacy",
        "encoder": encoder,
        "train_args": " --schedule.phase_steps 60 --training.optimizer.learn_rate 0.002",
    }
    flags = [part for name, value in variables.items() for part in (f"--vars.{name}", value)]
    python("-m", "spacy", "project", "run", "train-scdl", ".", *flags, cwd=project)
    assert json.loads((project / "metrics/mine.json").read_text())["ents_f"] > 0.9
    python("-m", "pip", "install", "--no-deps", "--target", site, *project.rglob("dist/*.whl"))
    shutil.rmtree(project)

    plugin, requirements, found = json.loads(python("-c", LOAD))
    assert Path(plugin).is_relative_to(site)
    assert any(name.replace("_", "-").startswith("spacy-noisyner") for name in requirements)
    assert found == [["Bob Lee", "PER"], ["Rome", "LOC"]]
