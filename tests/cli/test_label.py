import json

import pytest

from spacy_noisyner.cli.label import label
from spacy_noisyner.errors import NoisyNerError
from tests.corpus.support import EXPORTS, labelled, run, save, span_row


def test_help_has_an_example():
    assert "noisyner label notes/ --terms" in run(label, "--help")


def test_several_texts_and_lists(tmp_path):
    texts = save(tmp_path / "notes.txt", "Zinc helps\n")
    drugs = save(tmp_path / "DRUG.txt", "zinc\niron\n")
    places = save(tmp_path / "terms.csv", "term,label\nhome,PLACE\n")
    out, account = tmp_path / "out.spacy", tmp_path / "account.json"
    flags = ["--terms", drugs, "--terms", places, "-o", out, "--account", account]
    output = run(label, texts, EXPORTS / "label_studio_min.json", *flags)
    assert labelled(out) == [
        "[Zinc|DRUG] helps",
        "Take aspirin for a dry cough",
        "Rest at [home|PLACE]",
    ]
    assert "2 of 3 matched" in output and "own labels are replaced" in output
    assert [row["term"] for row in json.loads(account.read_text())["term_list"]["dead"]] == ["iron"]


def test_no_match_leaves_no_output(tmp_path):
    texts, terms = save(tmp_path / "a.txt", "Rest"), save(tmp_path / "DRUG.txt", "zinc")
    with pytest.raises(NoisyNerError, match="No term matches"):
        run(label, texts, "--terms", terms, "-o", tmp_path / "out.spacy")
    assert set(tmp_path.iterdir()) == {texts, terms}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.csv", "id,text\n7,Zn or sinkki\n"),
        ("notes.jsonl", [{"text": "Zn or sinkki"}]),
        ("notes.jsonl", [span_row("Zn or sinkki", (3, 5, "OLD"))]),
    ],
)
def test_flags_name_the_lists_columns_and_ids_reach_the_output(tmp_path, name, content):
    texts = save(tmp_path / name, content)
    terms = save(tmp_path / "a.csv", "Tunnus,Sana,Lyhenne,Muu,Laji\nK2,zinc,Zn,sinkki,DRUG\n")
    flags = ["--term-column", "Sana", "--label-column", "Laji", "--id-column", "Tunnus"]
    flags += ["--synonym-column", "Lyhenne", "--synonym-column", "Muu"]
    run(label, texts, "--terms", terms, *flags, "-o", tmp_path / "out.jsonl")
    spans = json.loads((tmp_path / "out.jsonl").read_text())["spans"]
    assert [(span["text"], span["label"], span["kb_id"]) for span in spans] == [
        ("Zn", "DRUG", "K2"),
        ("sinkki", "DRUG", "K2"),
    ]
