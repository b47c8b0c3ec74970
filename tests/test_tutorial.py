"""The tutorial's commands as they stand, with a tiny encoder and a stand-in for the reviewer."""

import re
import shlex
import subprocess
from pathlib import Path

import spacy
import srsly

from tests.commands import install, noisyner, spacy_command
from tests.corpus.support import labelled, save_zip

TUTORIAL = (Path(__file__).parents[1] / "docs/tutorial.md").read_text(encoding="utf-8")
# A network that has hardly learned finds entities everywhere, which the last step needs.
QUICK = (
    "--noise missing --training.max_epochs 2 --training.batcher.size 32 --schedule.evaluations 1 "
    "--training.optimizer.learn_rate 1e-6 --training.before_update.clean_epochs 1"
)


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


def test_the_tutorial_ends_in_a_model_that_loads_by_name(bert, tmp_path, monkeypatch, capsys):
    def shell(block):
        for line in block.replace("\\\n", "").splitlines():
            match shlex.split(line, comments=True):
                case ["cd", folder]:
                    monkeypatch.chdir(folder)
                case ["noisyner", "train", *arguments]:
                    noisyner("train", *arguments, "--encoder", bert, *QUICK.split())
                case ["noisyner", *arguments]:
                    noisyner(*arguments)
                case ["spacy", *arguments]:
                    spacy_command(*arguments)
                case _:
                    subprocess.run(["bash", "-ec", line], check=True)
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    set_up, train, mend, retrain, package = blocks("sh")
    shell(set_up)
    for note in sorted(Path("texts").iterdir())[15:]:
        note.unlink()
    assert "Start with audit/report.html" in shell(train)

    save_zip(Path("corrections.zip"), {"redundant.csv": "text,label\nMay,PERSON\n"})
    shell(mend)
    assert "[May|" in "".join(labelled(Path("train.spacy")))
    assert "[May|" not in "".join(labelled(Path("mended.spacy")))

    tasks = srsly.read_json("audit/review/label-studio.json")
    assert len(tasks) == 50
    for task in tasks:
        value = {"start": 0, "end": len(task["data"]["text"].split()[0]), "labels": ["ORG"]}
        task["annotations"] = [{"result": [{"type": "labels", "value": value}]}]
    srsly.write_json("reviewed.json", tasks)
    n_replaced = re.search(r"The clean set replaces ([\d,]+)", shell(retrain))[1]
    assert int(n_replaced.replace(",", "")) > sum(len(t["data"]["text"].split()) for t in tasks)

    assert re.search("the baseline.*the term list", shell(package), re.DOTALL)
    install(Path().glob("packages/en_tutorial-0.1.0/dist/*.whl"), tmp_path / "site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    (load,) = blocks("python")
    exec(load, names := {})
    assert names["nlp"].path.is_relative_to(tmp_path / "site")
    sentence = re.search(r'nlp\("(.*)"\)', load)[1]
    found = spacy.load("second/model-best")(sentence).ents
    assert found
    printed = capsys.readouterr().out.splitlines()
    assert printed == [f"{span.text} {span.label_} {span._.confidence}" for span in found]
