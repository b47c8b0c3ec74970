import json
import shutil
from pathlib import Path

import pytest
import spacy
from spacy.cli.package import get_third_party_dependencies

from spacy_noisyner.cli.assemble import assemble
from spacy_noisyner.cli.corrections import corrections
from spacy_noisyner.cli.evaluate import evaluate
from spacy_noisyner.corpus.writing import write_docs
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.pipeline.entity_corrector import EntityCorrector
from tests.corpus.support import run, save, shown
from tests.marked import marked

GOLD = "[胃癌|病]伴恶心，查[血常规|检]"
PREDICTED = "[胃|位]癌伴恶[心|位]，查血常规"
TEXT = "胃癌伴恶心，查血常规"


def three_records(written):
    return [marked(f"{written}{number}", "zh") for number in range(3)]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nlp = spacy.blank("zh")
    patterns = [("胃", "位"), ("心", "位"), ("肺炎", "病"), ("尿检", "检")]
    nlp.add_pipe("entity_ruler").add_patterns([{"pattern": p, "label": n} for p, n in patterns])
    nlp.meta["performance"] = {"ents_f": 0.5}
    nlp.to_disk("model")
    save(Path("model/LICENSE"), "MIT")
    save(Path("mine/missing.csv"), "text,label\n血常规,检\n")
    write_docs(three_records(GOLD), Path("train.conll"))
    write_docs(three_records(PREDICTED), Path("folds.spacy"))


def derive(*flags, predictions="folds.spacy"):
    files = "train.conll", "--predictions", predictions, "-o", "derived"
    return run(corrections, *files, "--lang", "zh", *flags)


def contents(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def test_derived_dictionaries_correct_the_assembled_pipeline():
    output = derive("--format", "conll")
    assert "Labelled inconsistently: 0 of 6 mentions (0.0%)." in output
    assert ["wrong", "1", "3", "0"] in [line.split() for line in output.splitlines()]
    assert Path("derived/wrong.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "text,label,new_text,new_label,mentions,agreeing,fixes,breaks,records",
        "胃,位,胃癌,病,3,3,3,0,3",
    ]
    output = run(assemble, "model", "--corrections", "derived", "-o", "out")
    assert output.startswith("Entries: wrong 1, redundant 1, missing 1, exact 0.\n")
    shutil.rmtree("derived")
    nlp = spacy.load("out")
    assert nlp.pipe_names == ["entity_ruler", "entity_corrector"]
    assert shown([spacy.load("model")(TEXT), nlp(TEXT)]) == [PREDICTED, GOLD]
    assert "performance" not in nlp.meta
    assert nlp.meta["noisyner"] == {"performance_before_corrections": {"ents_f": 0.5}}
    assert Path("out/LICENSE").read_text() == "MIT"
    assert get_third_party_dependencies(nlp.config)[0].startswith("spacy-noisyner")


def test_evaluate_gives_relaxed_scores_beside_strict_ones():
    write_docs([marked("[胃部|位]和[心|位]", "zh")], Path("test.jsonl"))
    output = run(evaluate, "model", "test.jsonl", "--json", "scores.json")
    rows = [line.split() for line in output.splitlines()]
    for name in ("位", "model"):
        assert [name, *["50.00"] * 3, *["100.00"] * 3] in rows
    scores = json.loads(Path("scores.json").read_bytes())
    assert (scores["ents_f"], scores["ents_relaxed_f"]) == (0.5, 1)


@pytest.mark.parametrize("name", ["folds.conll", "folds.jsonl"])
def test_predictions_in_other_formats(name):
    derive()
    expected = contents("derived")
    shutil.rmtree("derived")
    write_docs(three_records(PREDICTED), Path(name))
    derive(predictions=name)
    assert contents("derived") == expected


def test_predictions_for_other_texts_or_without_labels_are_refused():
    write_docs([marked("[肺炎|病]", "zh")], Path("test.spacy"))
    save(Path("raw.txt"), f"{TEXT}\n" * 3)
    for name, message in ("test.spacy", "is not in train.conll"), ("raw.txt", "has no labels"):
        with pytest.raises(NoisyNerError, match=message):
            derive(predictions=name)
    assert not Path("derived").exists()


@pytest.mark.parametrize(
    "edit",
    [
        lambda: save(Path("derived/missing.csv"), "text,label\n肺炎,病\n"),
        lambda: save(Path("derived/missing.tsv"), "text\tlabel\n肺炎\t病\n"),
        lambda: Path("derived/missing.csv").unlink(),
        lambda: Path("derived/corrections.json").unlink(),
    ],
)
def test_edited_dictionaries_are_replaced_only_when_asked(edit):
    derive("--min-count", 9)
    derive()
    as_derived = contents("derived")
    edit()
    edited = contents("derived")
    with pytest.raises(NoisyNerError, match="pass --overwrite"):
        derive()
    assert contents("derived") == edited
    derive("--overwrite")
    after = contents("derived")
    assert as_derived.items() <= after.items()
    assert {edited[name] for name in edited if name.startswith("missing")} <= {*after.values()}


def test_without_corrections_the_pipeline_is_unchanged():
    run(assemble, "model", "--corrections", "mine", "-o", "out")
    run(assemble, "model", "--corrections", "", "-o", "out")
    copied = contents("out")
    assert copied.keys() == contents("model").keys() | {".noisyner-assembled"}
    assert spacy.load("out").config == spacy.load("model").config
    assert shown([spacy.load("out")(TEXT)]) == [PREDICTED]


def test_new_dictionaries_replace_a_pipelines_own_and_strange_labels_are_named():
    run(assemble, "model", "--corrections", "mine", "-o", "first")
    save(Path("mine/missing.csv"), "text,label\n恶心,症状\n癌伴,病\n", "gb18030")
    output = run(
        assemble, "first", "--corrections", "mine", "--encoding", "gb18030", "-o", "second"
    )
    for line in ("They replace those", "Warning: the pipeline has no label 症状."):
        assert line in output
    assert shown([spacy.load("second")(TEXT)]) == ["[胃|位][癌伴|病]恶[心|位]，查血常规"]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("model", "already an input"),
        ("model/inner", "inside the input"),
        ("mine", "already an input"),
        (".", "would replace the input"),
        ("train.conll", "is a file"),
        ("other", "did not write it"),
        ("edited", "has been changed"),
    ],
)
def test_assemble_destroys_nothing_but_its_own_output(output, message):
    shutil.copytree("model", "other")
    run(assemble, "model", "--corrections", "mine", "-o", "edited")
    save(Path("edited/entity_corrector/missing.csv"), "text,label\n肺炎,病\n")
    before = contents(".")
    with pytest.raises(NoisyNerError, match=message):
        run(assemble, "model", "--corrections", "mine", "-o", output)
    assert contents(".") == before


def test_a_failure_leaves_the_earlier_output(monkeypatch):
    def fail(*args, **kwargs):
        raise OSError("No space left on device")

    run(assemble, "model", "--corrections", "", "-o", "out")
    before = contents(".")
    with pytest.raises(NoisyNerError, match="absent is not a folder"):
        run(assemble, "model", "--corrections", "absent", "-o", "out")
    monkeypatch.setattr(EntityCorrector, "to_disk", fail)
    with pytest.raises(NoisyNerError, match="Cannot write out: no space"):
        run(assemble, "model", "--corrections", "mine", "-o", "out")
    assert contents(".") == before
