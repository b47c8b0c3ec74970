import pytest
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_noisyner.evaluation.scores import recall_among, score_entities


def example(predicted, gold):
    vocab, words = Vocab(), ["a", "b", "c", "d"][: len(gold)]
    return Example(Doc(vocab, words, ents=predicted), Doc(vocab, words, ents=gold))


def test_a_worked_example():
    examples = [
        example(
            ["B-geo-loc", "B-geo-loc", "O", "B-A"], ["B-geo-loc", "B-geo-loc", "O", "B-geo-loc"]
        ),
        example(["B-A", "O", "B-A"], ["B-A", "I-A", "B-A"]),
    ]
    scores = score_entities(examples)
    assert (scores["ents_p"], scores["ents_r"]) == (3 / 5, 3 / 5)
    assert scores["ents_per_type"]["geo-loc"] == pytest.approx({"p": 1, "r": 2 / 3, "f": 0.8})
    assert scores["ents_per_type"]["A"] == pytest.approx({"p": 1 / 3, "r": 1 / 2, "f": 0.4})
    assert recall_among(examples, lambda span: span.text in ("a", "d")) == 1 / 2
    assert recall_among(examples, lambda span: False) is None


def test_a_prediction_where_gold_has_no_entities_is_one_false_positive():
    scores = score_entities([example(["B-A"], ["B-A"]), example(["B-A"], ["O"])])
    assert (scores["ents_p"], scores["ents_r"]) == (0.5, 1.0)


def test_a_prediction_on_unknown_tokens_is_not_judged():
    assert score_entities([example(["B-A", "O", "B-A"], ["B-A", "O", None])])["ents_p"] == 1.0


def test_part_of_a_gold_token_is_wrong():
    vocab = Vocab()
    predicted = Doc(vocab, ["OSC", "-", "DIS"], [False] * 3, ents=["B-A", "O", "O"])
    gold = Doc(vocab, ["OSC-DIS"], [False], ents=["B-A"])
    assert score_entities([Example(predicted, gold)])["ents_f"] == 0.0


def test_no_entities_on_either_side():
    assert score_entities([example(["O"], ["O"])])["ents_per_type"] == {}
