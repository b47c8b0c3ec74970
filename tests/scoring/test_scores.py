import random

import pytest
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_noisyner.scoring.scores import recall_among, score_entities


def example(predicted, gold):
    vocab, words = Vocab(), list("abcdefghij")[: len(gold)]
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
    scores = score_entities([example(["O"], ["O"])])
    assert scores["ents_per_type"] == scores["ents_relaxed_per_type"] == {}
    assert scores["ents_f"] == scores["ents_relaxed_f"] == 0.0


@pytest.mark.parametrize(
    ("predicted", "gold", "precision", "recall"),
    [
        pytest.param("O B-A I-A", "B-A I-A O", 1, 1, id="overlap"),
        pytest.param("B-B I-B", "B-A I-A", 0, 0, id="other label"),
        pytest.param("B-A B-A B-A", "B-A I-A I-A", 1 / 3, 1, id="fragments"),
        pytest.param("B-A I-A I-A", "B-A O B-A", 1, 1 / 2, id="one over two"),
        pytest.param("O B-A I-A B-A", "B-A I-A B-A I-A", 1, 1, id="chain"),
        pytest.param("B-B B-A", "B-A I-A", 1 / 2, 1, id="after another label"),
    ],
)
def test_relaxed_scores_need_the_label_and_an_overlap(predicted, gold, precision, recall):
    scores = score_entities([example(predicted.split(), gold.split())])
    assert (scores["ents_relaxed_p"], scores["ents_relaxed_r"]) == (precision, recall)
    assert scores["ents_f"] == 0


def test_spans_that_only_touch_do_not_overlap():
    vocab = Vocab()
    docs = (Doc(vocab, "头痛", [False] * 2, ents=tags) for tags in (["B-A", "O"], ["O", "B-A"]))
    assert score_entities([Example(*docs)])["ents_relaxed_f"] == 0


def test_relaxed_scores_by_label_leave_out_unknown_tokens():
    predicted = ["B-A", "O", "B-A", "B-B", "B-B"]
    scores = score_entities(iter([example(predicted, ["B-A", "I-A", "O", "B-C", None])]))
    assert scores["ents_relaxed_per_type"] == {
        "A": {"p": 1 / 2, "r": 1, "f": 2 / 3},
        "B": {"p": 0, "r": 0, "f": 0},
        "C": {"p": 0, "r": 0, "f": 0},
    }
    assert scores["ents_relaxed_f"] == 2 / 5


def test_random_tags_agree_with_counting_and_with_the_best_pairing():
    def random_tags():
        tags = ["O"]
        for _ in range(10):
            more = [] if tags[-1] == "O" else [f"I{tags[-1][1:]}"] * 3
            tags.append(rng.choice(["O", "B-A", "B-B", *more]))
        return tags[1:]

    def places(span):
        return {token.i for token in span}

    def most_pairs(gold, found):
        if not gold:
            return 0
        first, *rest = gold
        partners = [s for s in found if s.label == first.label and places(s) & places(first)]
        paired = [1 + most_pairs(rest, [s for s in found if s is not p]) for p in partners]
        return max([most_pairs(rest, found), *paired])

    rng = random.Random(0)
    predicted, gold = ([random_tags() for _ in range(100)] for _ in range(2))
    examples = list(map(example, predicted, gold))
    scores = score_entities(examples)
    found, true = (
        {(i, s.start, s.end, s.label_) for i, doc in enumerate(docs) for s in doc.ents}
        for docs in zip(*((each.predicted, each.reference) for each in examples), strict=True)
    )
    assert (scores["ents_p"], scores["ents_r"]) == pytest.approx(
        (len(found & true) / len(found), len(found & true) / len(true))
    )
    for label in "AB":
        right, given, wanted = (
            sum(s[3] == label for s in own) for own in (found & true, found, true)
        )
        assert scores["ents_per_type"][label]["f"] == pytest.approx(2 * right / (given + wanted))
    pairs = sum(most_pairs(each.reference.ents, each.predicted.ents) for each in examples)
    assert scores["ents_relaxed_r"] == pairs / sum(len(each.reference.ents) for each in examples)
