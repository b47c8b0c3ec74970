"""What an earlier release stored opens whole, and gives what that release got from it.

Each folder in released/ is named for the commit that wrote it, from invented text.
Its files, expected.json among them, are never written again.
"""

import shutil
from pathlib import Path

import pytest
import spacy
import srsly
from typer.testing import CliRunner

from spacy_noisyner import api
from spacy_noisyner.cli.app import app
from tests.review import support

RELEASED = Path(__file__).with_name("released")
TEXTS = (RELEASED / "texts.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module", params=["76f4895"])
def stored(request, tmp_path_factory):
    return shutil.copytree(RELEASED / request.param, tmp_path_factory.mktemp("stored") / "copy")


def expected(stored, name):
    return srsly.read_json(stored / "expected.json")[name]


def entities(nlp):
    return [
        [index, span.start_char, span.end_char, span.label_, span._.confidence]
        for index, doc in enumerate(nlp.pipe(TEXTS))
        for span in doc.ents
    ]


def noisyner(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("name", ["run/model-best", "voted", "corrected"])
def test_a_pipeline_finds_the_same_entities_as_surely_even_once_saved_again(name, stored, tmp_path):
    rows = [pytest.approx(row, abs=0.02) for row in expected(stored, name)]
    nlp = spacy.load(stored / name)
    assert entities(nlp) == rows
    nlp.to_disk(tmp_path)
    assert entities(spacy.load(tmp_path)) == rows


def test_a_quantized_pipeline_finds_nearly_the_same_entities(stored):
    # int8 rounds differently from one processor to the next.
    found = {tuple(row[:4]) for row in entities(spacy.load(stored / "quantized"))}
    wanted = {tuple(row[:4]) for row in expected(stored, "quantized")}
    assert len(found & wanted) >= 0.9 * len(found | wanted)


def test_a_corpus_has_the_same_texts_spans_and_unknown_words(stored, tmp_path):
    noisyner("convert", stored / "train.spacy", "-o", tmp_path / "train.jsonl")
    assert expected(stored, "train.spacy") == [
        [
            row["text"],
            [[s["start"], s["end"], s["label"]] for s in row["spans"]],
            row.get("unknown"),
        ]
        for row in srsly.read_jsonl(tmp_path / "train.jsonl")
    ]


def test_a_run_gives_the_same_audit(stored, tmp_path):
    noisyner("audit", stored / "train.spacy", "--model", stored / "run", "-o", tmp_path / "audit")
    findings = srsly.read_jsonl(tmp_path / "audit/findings.jsonl")
    assert sorted([row["record"], row["kind"]] for row in findings) == expected(
        stored, "audit of run"
    )


@pytest.fixture(params=["c1f238a"])
def reviewed(request, tmp_path):
    """Its store has format version 1, and rows of every kind."""
    return shutil.copytree(RELEASED / request.param, tmp_path / "copy")


def test_a_review_has_the_same_answers_and_scores(reviewed):
    with support.without_model(reviewed / "train.jsonl", reviewed / "review") as review:
        support.wait_until(lambda: review.status().error)
        history, estimate = review.history(), review.estimate()
        assert list(review.labels) == expected(reviewed, "labels")
        assert expected(reviewed, "history") == [
            [" ".join(c.words), list(map(list, support.entities(c))), c.is_check, c.skipped]
            for c in history
        ]
        assert estimate.labels.f1 == pytest.approx(expected(reviewed, "labels_f1"))
        assert [[point.words, point.model.f1] for point in estimate.curve] == [
            pytest.approx(point) for point in expected(reviewed, "curve")
        ]
        # The last answer replaced an empty one.
        assert review.undo() == history[0] and not review.card(history[0].key).entities
        while card := review.next_card():
            review.skip(card.key)
        assert len(review.history(limit=1000)) == review.status().sentences


def test_a_review_finishes_with_the_same_decisions(reviewed, bert):
    with api.Review(reviewed / "train.jsonl", reviewed / "review", encoder=bert) as review:
        assert sorted(expected(reviewed, "decisions")) == sorted(
            [fix.verdict, fix.suggested[0].text, [[name.text, name.label] for name in fix.edited]]
            for fix in review.fixes()
            if fix.verdict
        )
        answered = {card.words for card in review.history() if card.answered}
        docs = api.convert(review.finish().repaired).docs
    tokens = [token for doc in docs if support.words(doc) not in answered for token in doc]
    labels = {name: {t.ent_type_ for t in tokens if t.text == name} for name in ("Ann", "Rome")}
    assert labels == {"Ann": {"PER"}, "Rome": {"LOC", ""}}
    assert {token.text for token in tokens if token.ent_type_ == "NEW"} >= {"Bob"}
