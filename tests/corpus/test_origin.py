from pathlib import Path

import pytest

from spacy_noisyner import api
from spacy_noisyner.corpus.origin import origin_of
from spacy_noisyner.corpus.passages import split_doc

from .support import changes, read, read_raw, save, span_row

ROW = span_row("Zinc helps", (0, 4, "DRUG"))


@pytest.fixture
def from_terms(tmp_path):
    texts = save(tmp_path / "a.txt", "Zinc helps. Rest at home for a week.\nRest\n")
    return api.label(texts, tmp_path / "a.spacy", terms=save(tmp_path / "DRUG.txt", "zinc")).path


def test_survives_both_formats_and_cutting(tmp_path, from_terms):
    api.convert(from_terms, tmp_path / "b.jsonl")
    api.convert(tmp_path / "b.jsonl", tmp_path / "c.spacy")
    pieces = [piece for doc in read(tmp_path / "c.spacy")[0] for piece in split_doc(doc, 6)]
    assert [origin_of([piece]) for piece in pieces] == ["terms"] * 4


@pytest.mark.parametrize("name", ["b.conll", "b.json"])
def test_other_formats_drop_it_quietly(tmp_path, name):
    row = save(tmp_path / "a.jsonl", [ROW | {"labelled_by": "llm"}])
    assert changes(api.convert(row, tmp_path / name).account) == {}
    assert origin_of(read(tmp_path / name)[0]) is None


def test_goes_with_the_labels_that_are_replaced(from_terms):
    assert origin_of(read_raw(from_terms)[0]) is None


@pytest.mark.parametrize(("other", "expected"), [("terms", "terms"), ("llm", None), (None, None)])
def test_a_vote_keeps_only_a_kind_that_all_share(tmp_path, from_terms, other, expected):
    row = span_row("Zinc helps. Rest at home for a week.", (0, 4, "DRUG"), labelled_by=other)
    voted, alone = read(from_terms, save(tmp_path / "b.jsonl", [row]))[0]
    assert (origin_of([voted]), origin_of([alone])) == (expected, "terms")


def test_words_count_and_not_texts(tmp_path):
    long = span_row("Rest at home for a week", labelled_by="llm")
    docs = read(save(tmp_path / "a.jsonl", [ROW | {"labelled_by": "terms"}, ROW, long]))[0]
    assert (origin_of(docs), origin_of(docs[:2]), origin_of([])) == ("llm", None, None)


@pytest.mark.parametrize(
    "more",
    [{"labelled_by": "Ann"}, {"labelled_by": []}, {"labelled_by": "llm", "answer": "accept"}],
)
def test_a_persons_labels_have_none(tmp_path, more):
    assert origin_of(read(save(tmp_path / "a.jsonl", [ROW | more]))[0]) is None


def test_a_released_corpus_has_none():
    docs = read(Path(__file__).parents[1] / "released/76f4895/train.spacy")[0]
    assert docs and origin_of(docs) is None
