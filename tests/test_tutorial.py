"""The tutorial's commands as they stand, with a tiny encoder and a stand-in for the reviewer."""

import os
import re
import subprocess
import sys
from pathlib import Path

import srsly

from tests.corpus.support import labelled, save_zip

TUTORIAL = (Path(__file__).parents[1] / "docs/tutorial.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


def test_the_tutorial_ends_in_a_model_that_loads_by_name(bert, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(tmp_path / "site")}
    folder = tmp_path / "tutorial"

    def run(*command, cwd=folder):
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def shell(block, cwd=folder):
        quick = f"--encoder '{bert}' --training.max_epochs 2 --schedule.evaluations 1"
        return run("bash", "-ec", re.sub("noisyner train .*", rf"\g<0> {quick}", block), cwd=cwd)

    set_up, train, mend, retrain, package = blocks("sh")
    shell(set_up, tmp_path)
    assert "Start with audit/report.html" in shell(train)

    save_zip(folder / "corrections.zip", {"redundant.csv": "text,label\nMay,PERSON\n"})
    shell(mend)
    assert "[May|" in "".join(labelled(folder / "train.spacy"))
    assert "[May|" not in "".join(labelled(folder / "mended.spacy"))

    tasks = srsly.read_json(folder / "audit/review/label-studio.json")
    assert len(tasks) == 50
    for task in tasks:
        value = {"start": 0, "end": len(task["data"]["text"].split()[0]), "labels": ["ORG"]}
        task["annotations"] = [{"result": [{"type": "labels", "value": value}]}]
    srsly.write_json(folder / "reviewed.json", tasks)
    n_replaced = re.search(r"The clean set replaces ([\d,]+)", shell(retrain))[1]
    assert int(n_replaced.replace(",", "")) > sum(len(t["data"]["text"].split()) for t in tasks)

    assert re.search("the baseline.*the term list", shell(package), re.DOTALL)
    wheels = folder.glob("packages/en_tutorial-0.1.0/dist/*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", *wheels)
    (load,) = blocks("python")
    assert "noisy_ner" in run(sys.executable, "-c", f"{load}print(nlp.pipe_names)")
