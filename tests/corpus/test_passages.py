import random

import pytest
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_noisyner.corpus.labels import CANDIDATES_KEY
from spacy_noisyner.corpus.passages import split_doc, to_passages, unlabelled_copy
from spacy_noisyner.corpus.tags import TagSet


def test_chinese_is_cut_at_a_sentence_end_and_not_at_a_decimal_point():
    text = "头痛三天。体温38.5℃。"
    doc = Doc(Vocab(), list(text), [False] * len(text))
    assert [piece.text for piece in split_doc(doc, 11)] == ["头痛三天。", "体温38.5℃。"]


def test_a_long_sentence_is_cut_at_a_clause_end():
    text = "头痛三天，体温正常，无咳嗽。"
    doc = Doc(Vocab(), list(text), [False] * len(text))
    assert [piece.text for piece in split_doc(doc, 8)] == ["头痛三天，", "体温正常，", "无咳嗽。"]


@pytest.mark.parametrize("seed", range(10))
def test_no_cut_loses_or_changes_a_label(seed):
    rng = random.Random(seed)
    tags, open_spans = [], []
    for _ in range(40):
        kind, length = rng.choice(["O", "entity", "unknown", "open"]), rng.randint(1, 14)
        if kind == "open":
            open_spans.append((len(tags), len(tags) + length))
        tags += {"O": ["O"] * length, "entity": ["B-X"] + ["I-X"] * (length - 1)}.get(
            kind, [None] * length
        )
    doc = Doc(Vocab(), rng.choices(["a", ".", ","], k=len(tags)), ents=tags)
    doc.spans[CANDIDATES_KEY] = [Span(doc, *s, label) for s in open_spans for label in "XY"]
    tag_set = TagSet(["X", "Y"])
    example = Example(unlabelled_copy(doc), doc)

    pieces = list(split_doc(doc, 10))
    rows = [tag_set.allowed(Example(unlabelled_copy(p), p)).tolist() for p in pieces]

    assert "".join(piece.text for piece in pieces) == doc.text
    assert max(map(len, pieces)) < 20
    assert [row for piece in rows for row in piece] == tag_set.allowed(example).tolist()
    assert [passage.allowed.tolist() for passage in to_passages(example, tag_set, 10)] == rows
