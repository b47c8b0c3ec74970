import string

import numpy as np
import pytest
import spacy
import torch

from spacy_noisyner.corpus.passages import Passage
from spacy_noisyner.training.callbacks import create_plain_callback, create_scdl_callback
from spacy_noisyner.training.doubt import RandomDoubt, ShapeDoubt
from spacy_noisyner.training.fitted_rules import FittedRules
from spacy_noisyner.training.label_rules import CalendarRule, EdgeRule, StopWordRule, rules_for
from spacy_noisyner.training.plain_words import calendar_words


def passage(text, tags):
    return Passage(tuple(text.split()), np.eye(3, dtype=bool)[tags])


def marked(text):
    """Brackets mark an entity of one type, and braces one of another."""
    tags, inside = [], 0
    for word in text.split():
        begin = {"[": 1, "{": 3}.get(word[0])
        tags.append(begin or inside)
        inside = 0 if word[-1] in "]}" else begin + 1 if begin else inside
    return Passage(tuple(word.strip("[]{}") for word in text.split()), np.eye(5, dtype=bool)[tags])


def assert_rewrites(kind, context, before, after, lang="en"):
    rule = kind([marked(text) for text in (*context, before)], spacy.blank(lang).vocab)
    assert rule(marked(before)).allowed.tolist() == marked(after or before).allowed.tolist()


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
def test_the_stop_word_rule(lang, text, is_dropped, caplog):
    vocab = spacy.blank(lang).vocab
    tags = [1] + [2] * text.count(" ")
    before = passage(text, tags)
    rules = FittedRules([StopWordRule], [before], vocab)
    rules.report_changes()
    (after,) = rules.corpus
    assert after.certain_tags.tolist() == ([0] * len(tags) if is_dropped else tags)
    assert [f": {text} (1)." in line for line in caplog.messages] == [True] * is_dropped


OUTSIDE_EDGES = ["the [Bank] and", "the [Sun] 's", "back [Anna] and", "the {Fund} and"] * 4
NAMES = [f"[Firm{letter}] {{Name{letter}}}" for letter in string.ascii_letters]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[The Red Cross] came", "The [Red Cross] came"),
        ("It rained . {The League} met", "It rained . The {League} met"),
        ("at [Acme and] [Zed 's]", "at [Acme] and [Zed] 's"),
        ("{The Echelon and} more", "The {Echelon} and more"),
        ("{McDonald 's} , of a type that never leaves it out", None),
        ("a particle stays in [the Hague]", None),
        ("[The Other Side]", None),
        ("in [The Hague]", None),
        ("[Back pain]", None),
        ("[Tom and Jerry]", None),
        ("[Our Lady]", None),
    ],
)
def test_the_edge_rule(before, after):
    assert_rewrites(EdgeRule, OUTSIDE_EDGES, before, after)


@pytest.mark.parametrize(
    ("context", "text"),
    [
        (["in [the United States]"] * 6, "[The White House] said"),
        (["in [The Hague]"], "[The Hague] said"),
        (["at [Lloyd 's]"], "by [Lloyd 's]"),
        (["when will [Bob] pay"] * 3, "[Will Smith] came"),
    ],
    ids=["a convention", "a capital mid-sentence", "a name's usual form", "too little evidence"],
)
def test_the_edge_rule_spares(context, text):
    assert_rewrites(EdgeRule, [*OUTSIDE_EDGES, *context], text, None)


@pytest.mark.parametrize(
    ("context", "before", "after"),
    [
        ([*NAMES, "[July] [Monday]"], "in [June]", "in June"),
        ([*NAMES, "[July] [Monday]"], "{June} of [Black Monday]", None),
        ([*NAMES, "[April] [JUNE]"], "ask [June]", None),
        (["[July] [Monday] [last week] [1999]"], "in [June]", None),
        ([*(f"[{year}]" for year in range(1900, 2000)), "[July] [Monday]"], "in [June]", None),
    ],
    ids=["a term list's", "another type, or a longer name", "two people", "dates", "years"],
)
def test_the_calendar_rule(context, before, after):
    assert_rewrites(CalendarRule, context, before, after)


def test_calendar_words_follow_the_language():
    assert_rewrites(CalendarRule, [*NAMES, "[Juli] [Montag]"], "im [MÄRZ]", "im MÄRZ", "de")
    assert calendar_words("fr") & {"mars", "Mars"} == {"mars"}
    assert not calendar_words("xx")


def all_rules(texts):
    vocab = spacy.blank("en").vocab
    return FittedRules(rules_for(True, True, True), list(map(marked, texts)), vocab)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["[He] left"] * 2, True),
        (["[He] left", "[She] left", "[It] left"], False),
        (["[He] left"] * 2 + ["He left"] * 6, False),
        (["[He] left"] * 2 + NAMES, False),
        ([*OUTSIDE_EDGES, "[The Zeta and] left"], False),
    ],
    ids=["a habit", "each made once", "mostly O", "under 1% of the entities", "two edges"],
)
def test_errors_count_as_repeated_if_plain_training_would_learn_many(texts, expected):
    assert all_rules([*NAMES, *texts]).find_repeated_errors() == expected


def test_the_rules_log_all_that_they_change(caplog):
    texts = [*OUTSIDE_EDGES, *NAMES, "[He] left [July and] [June]", "[He] left [August]"]
    all_rules(texts).report_changes()
    assert [message.split(": ")[1] for message in caplog.messages] == [
        f"{listed}. To keep them, set training.before_update.{setting} to false."
        for listed, setting in [
            ("He (2)", "stop_word_rule"),
            ("July and (1)", "edge_rule"),
            ("July (1), June (1), August (1)", "calendar_rule"),
        ]
    ]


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


def test_shape_doubt_trusts_that_a_month_is_o():
    corpus = [marked("ring [Anna] or [Jill] or Mary in March")]
    doubt = ShapeDoubt(0.3)
    doubt.fit(corpus, spacy.blank("en").vocab)
    assert np.flatnonzero(doubt(corpus[0]).allowed.all(axis=1)).tolist() == [5]


@pytest.mark.parametrize("kind", [StopWordRule, EdgeRule, CalendarRule])
def test_each_setting_turns_on_its_own_rule(kind):
    setting = {kind.setting: True}
    assert create_plain_callback(**setting)._rules == [kind]
    assert create_scdl_callback(None, **setting)._rules == [kind]
