"""The tutorial's commands as they stand, with a tiny encoder and a stand-in for the reviewer."""

import re
import shlex
import subprocess
from pathlib import Path

import openpyxl
import spacy

from spacy_noisyner.review import server
from tests.commands import install, noisyner, spacy_command

TUTORIAL = (Path(__file__).parents[1] / "docs/tutorial.md").read_text(encoding="utf-8")


class Reviewer:
    """In place of the page, which has tests of its own. It takes each capital for a name."""

    def __init__(self, review, listener):
        self.review = review

    def run_until_stopped(self, open_browser):
        assert open_browser
        for _ in range(10):
            card = self.review.next_card()
            names = [i for i, word in enumerate(card.words) if word.istitle()]
            self.review.save(card.key, [(i, i + 1, "PERSON") for i in names])
        self.review.finish()


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


def test_the_tutorial_ends_in_a_model_that_loads_by_name(bert, tmp_path, monkeypatch, capsys):
    def shell(block):
        for line in block.replace("\\\n", "").splitlines():
            match shlex.split(line, comments=True):
                case ["cd", folder]:
                    monkeypatch.chdir(folder)
                case ["noisyner", "review", *arguments]:
                    noisyner("review", *arguments, "--encoder", bert)
                case ["noisyner", *arguments]:
                    noisyner(*arguments)
                case ["spacy", *arguments]:
                    spacy_command(*arguments)
                case _:
                    subprocess.run(["bash", "-ec", line], check=True)
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(server, "Server", Reviewer)
    set_up, review, use, package = blocks("sh")
    shell(set_up)
    for note in sorted(Path("texts").iterdir())[15:]:
        note.unlink()
    assert "The answers are in review" in shell(review)

    assert "the term list" in shell(use)
    assert openpyxl.load_workbook("entities.xlsx")["Mentions"].max_row > 1
    assert 'href="#cell-' in Path("verdict.html").read_text(encoding="utf-8")

    shell(package)
    install(Path().glob("packages/en_tutorial-0.1.0/dist/*.whl"), tmp_path / "site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    (load,) = blocks("python")
    exec(load, names := {})
    assert names["nlp"].path.is_relative_to(tmp_path / "site")
    sentence = re.search(r'nlp\("(.*)"\)', load)[1]
    found = spacy.load("review/model-best")(sentence).ents
    assert found
    printed = capsys.readouterr().out.splitlines()
    assert printed == [f"{span.text} {span.label_} {span._.confidence}" for span in found]
