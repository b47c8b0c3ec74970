import numpy as np
import pytest
import spacy
import torch

from spacy_noisyner.training.doubt import RandomDoubt, ShapeDoubt
from spacy_noisyner.training.label_rules import calendar_words
from tests.training.support import marked


def test_random_doubt_makes_a_share_of_o_unknown_and_leaves_entities():
    torch.manual_seed(0)
    unknown = RandomDoubt(0.25)(marked("a [B] " * 1000)).allowed.all(axis=1)
    assert unknown[0::2].mean() == pytest.approx(0.25, abs=0.04)
    assert not unknown[1::2].any()


def test_shape_doubt_suspects_what_looks_like_the_labelled_names():
    corpus = [marked("Ring [Anna] today"), marked("Meet Jill [Ward] Here")]
    doubt = ShapeDoubt(0.3)
    doubt.fit(corpus, spacy.blank("en").vocab)
    allowed = doubt(corpus[1]).allowed[:, :3].astype(int).tolist()
    assert allowed == [[1, 0, 0], [1, 1, 1], [0, 1, 1], [1, 0, 0]]


def test_shape_doubt_trusts_that_a_month_is_o():
    corpus = [marked("ring [Anna] or [Jill] or Mary in March")]
    doubt = ShapeDoubt(0.3)
    doubt.fit(corpus, spacy.blank("en").vocab)
    assert np.flatnonzero(doubt(corpus[0]).allowed.all(axis=1)).tolist() == [5]


def test_calendar_words_follow_the_language():
    assert calendar_words("fr") & {"mars", "Mars", "MARS"} == {"mars", "MARS"}
    assert not calendar_words("xx")
