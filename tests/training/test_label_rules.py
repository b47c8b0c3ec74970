import numpy as np
import pytest
import spacy
import torch

from spacy_noisyner.data.passages import Passage
from spacy_noisyner.training.doubt import RandomDoubt, ShapeDoubt
from spacy_noisyner.training.stop_words import count_stop_word_entities, drop_stop_word_entities


def passage(text, tags):
    return Passage(tuple(text.split()), np.eye(3, dtype=bool)[tags])


@pytest.mark.parametrize(
    ("lang", "text", "is_dropped"),
    [
        ("en", "The", True),
        ("en", "A", True),
        ("en", "The Who", True),
        ("en", "The Hague", False),
        ("en", "US", False),
        ("en", "twenty", False),
        ("zh", "大 便", False),
    ],
)
def test_the_stop_word_rule(lang, text, is_dropped):
    vocab = spacy.blank(lang).vocab
    tags = [1] + [2] * text.count(" ")
    before = passage(text, tags)
    after = drop_stop_word_entities(before, vocab)
    assert after.certain_tags.tolist() == ([0] * len(tags) if is_dropped else tags)
    assert count_stop_word_entities([before], vocab) == ({text: 1} if is_dropped else {})


def test_random_doubt_makes_a_share_of_o_unknown_and_leaves_entities():
    torch.manual_seed(0)
    unknown = RandomDoubt(0.25)(passage("a B " * 1000, [0, 1] * 1000)).allowed.all(axis=1)
    assert unknown[0::2].mean() == pytest.approx(0.25, abs=0.04)
    assert not unknown[1::2].any()


def test_shape_doubt_suspects_what_looks_like_the_labelled_names():
    corpus = [passage("Ring Anna today", [0, 1, 0]), passage("Meet Jill Ward Here", [0, 0, 1, 0])]
    doubt = ShapeDoubt(0.3)
    doubt.fit(corpus, spacy.blank("en").vocab)
    allowed = doubt(corpus[1]).allowed.astype(int).tolist()
    assert allowed == [[1, 0, 0], [1, 1, 1], [0, 1, 1], [1, 0, 0]]
