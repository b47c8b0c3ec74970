import numpy as np
import pytest
from spacy.training import Example

from spacy_noisyner.report.verdict import verdict_of
from spacy_noisyner.scoring.comparison import System, compare
from spacy_noisyner.scoring.lookup import Lookup
from spacy_noisyner.scoring.significance import f1_interval, paired_p_value
from tests.corpus.support import shown
from tests.marked import marked

RIGHT, WRONG = [2, 2], [0, 2]


def system(name, predicted, gold):
    pairs = zip(predicted, gold, strict=True)
    return System(name, [Example(marked(found), marked(true)) for found, true in pairs])


def test_the_interval_is_the_binomial_one_where_each_sentence_has_one_entity():
    half_width = 1.96 * (0.75 * 0.25 / 400) ** 0.5
    interval = f1_interval(np.array([RIGHT] * 300 + [WRONG] * 100))
    assert interval == pytest.approx([0.75 - half_width, 0.75 + half_width], abs=0.005)


@pytest.mark.parametrize(
    ("wins", "losses", "p_value"),
    [(1, 0, 1), (0, 0, 1), (4, 0, 2 / 16), (25, 15, 0.154), (7, 1, 18 / 256), (3, 3, 1)],
)
def test_the_paired_test_is_the_sign_test_where_each_sentence_has_one_entity(wins, losses, p_value):
    ours = np.array([RIGHT] * wins + [WRONG] * losses + [RIGHT] * 20)
    theirs = np.array([WRONG] * wins + [RIGHT] * losses + [RIGHT] * 20)
    assert paired_p_value(ours, theirs) == pytest.approx(p_value, abs=0.02)


def test_one_sentence_or_none_with_an_entity_has_an_interval():
    assert f1_interval(np.array([[2, 4]])) == [0.5, 0.5]
    assert f1_interval(np.zeros((3, 2))) == [0, 0]


def test_confusions_and_recall_by_whether_a_name_was_seen():
    gold = ["[Ann|PER] [Cy|PER] in [New York|LOC] or [Rome|LOC] today"]
    found = ["[Ann|PER] [Cy|LOC] in New [York|LOC] or Rome [today|PER]"]
    comparison = compare([system("model", found, gold)], {"ann", "rome", "oslo"})
    assert comparison["confusions"] == {
        "as_label": {"PER": {"PER": 1, "LOC": 1}},
        "wrong-boundary": {"LOC": 1},
        "missed": {"LOC": 1},
        "spurious": {"PER": 1},
    }
    (row,) = comparison["systems"]
    assert (comparison["seen"], row["seen_r"], row["unseen_r"]) == (2, 0.5, 0.0)


def test_a_cell_has_its_commonest_strings_each_in_its_own_sentence():
    names = ["Ann", *(f"Cy{i}" for i in range(9)), "Bo", "Bo"]
    gold = " ".join(f"We all saw [{name}|PER] on day {i}x." for i, name in enumerate(names))
    found = gold.replace("[", "").replace("|PER]", "")
    cell = compare([system("model", [found], [gold])], None)["examples"]["missed"]["PER"]
    assert [case["count"] for case in cell] == [2, 1, 1, 1, 1]
    assert cell[0]["excerpt"] == ["We all saw ", "Bo", " on day 10x. "]
    assert (cell[1]["true"], cell[1]["given"]) == ((("Ann", "PER"),), ())


def test_one_long_text_is_resampled_by_its_sentences():
    gold = "We all saw [Ann|PER] there today. " * 30
    found = gold.replace("[Ann|PER]", "Ann", 15)
    comparison = compare([system("model", [found], [gold])], None)
    low, high = comparison["systems"][0]["interval"]
    assert comparison["sentences"] == 30
    assert 0.4 < low < 0.6 < 0.75 < high < 0.9


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [(30, 10, "It beats the list by 50.0"), (10, 30, "It loses to"), (20, 19, "could be chance")],
)
def test_the_verdict_follows_the_test(ours, theirs, words):
    gold = ["[Ann|PER] ran"] * 30
    systems = [
        system(name, gold[:right] + ["Ann ran"] * (30 - right), gold)
        for name, right in (("model", ours), ("list", theirs))
    ]
    assert words in verdict_of(compare(systems, None))[1]


def test_the_lookup_keeps_to_names_that_are_usually_labelled():
    train = ["[The|X] [Rome|LOC] [Will|PER]", "[Rome|LOC] Will [Rome|PER] Will"]
    docs = Lookup(list(map(marked, train))).pipe([marked("The Rome the Will")])
    assert shown(docs) == ["[The|X] [Rome|LOC] the Will"]
