import numpy as np
import pytest
import spacy
import torch

from spacy_noisyner.training.doubt import RandomDoubt, ShapeDoubt, doubt_under
from spacy_noisyner.training.label_rules import calendar_words
from spacy_noisyner.training.treatments import TREATMENTS
from tests.training.support import marked


def test_random_doubt_makes_a_share_of_o_unknown_and_leaves_entities():
    torch.manual_seed(0)
    unknown = RandomDoubt(0.25)(marked("a [B] " * 1000)).allowed.all(axis=1)
    assert unknown[0::2].mean() == pytest.approx(0.25, abs=0.04)
    assert not unknown[1::2].any()


def doubted_words(*texts):
    corpus, doubt = list(map(marked, texts)), ShapeDoubt(0.3)
    doubt.fit(corpus, spacy.blank("en").vocab)
    return [p.words[i] for p in corpus for i in np.flatnonzero(doubt(p).allowed.all(axis=1))]


def test_shape_doubt_suspects_what_looks_like_the_labelled_names():
    corpus = [marked("Ring [Anna] at ten in the morning today"), marked("Meet Jill [Ward] Here")]
    doubt = ShapeDoubt(0.3)
    doubt.fit(corpus, spacy.blank("en").vocab)
    allowed = doubt(corpus[1]).allowed[:, :3].astype(int).tolist()
    assert allowed == [[1, 0, 0], [1, 1, 1], [0, 1, 1], [1, 0, 0]]


def test_shape_doubt_trusts_that_a_month_is_o():
    assert doubted_words("ring [Annie] or [Jilly] or Maria at ten on a day in March") == ["Maria"]


def test_shape_doubt_trusts_each_sentences_first_word_however_the_text_is_cut():
    sentences = "[Anna] is in .", "Rain hit [Jill] and Mary at the end ."
    assert doubted_words(*sentences) == doubted_words(" ".join(sentences)) == ["Mary"]


@pytest.mark.parametrize(
    ("kind", "n_labelled", "is_doubted"),
    [("unknown", 4, True), ("unknown", 9, False), ("missing", 9, True)],
)
def test_a_shape_that_is_nearly_always_labelled_is_trusted_unless_names_are_missing(
    kind, n_labelled, is_doubted
):
    corpus = [*[marked("we saw it as [Anna] did")] * n_labelled, marked("so did Mary")]
    (doubt := ShapeDoubt(0.3)).fit(corpus, spacy.blank("en").vocab)
    treated = doubt_under(TREATMENTS[kind], doubt)
    torch.manual_seed(0)
    assert any(treated(corpus[-1]).allowed[2].all() for _ in range(20)) == is_doubted


def test_shape_doubt_trusts_ordinary_words_where_most_are_in_entities():
    assert doubted_words("find [young] [wizard] [learns] [magic] movies , quickly") == []


def test_calendar_words_follow_the_language():
    assert calendar_words("fr") & {"mars", "Mars", "MARS"} == {"mars", "MARS"}
    assert not calendar_words("xx")
