import numpy as np
import pytest
import torch

from spacy_noisyner.review.covering import choose_to_cover
from spacy_noisyner.review.measuring import estimate_of, score_of
from spacy_noisyner.review.store import Predictions


@pytest.mark.parametrize("n_sentences", [5, 15, 60])
@pytest.mark.parametrize("accuracy", [0.5, 0.9])
def test_the_interval_holds_when_errors_come_in_clusters(n_sentences, accuracy):
    rng = np.random.default_rng(0)
    true = 1 + rng.poisson(1.5, 5000)
    right = rng.binomial(true, rng.beta(3 * accuracy, 3 * (1 - accuracy), len(true)))
    counts = np.column_stack([right, right + rng.binomial(true - right, 0.7), true])
    f1 = 2 * right.sum() / counts[:, 1:].sum()
    scores = [score_of(rng.choice(counts, n_sentences)) for _ in range(400)]
    assert np.mean([score.low <= f1 <= score.high for score in scores]) >= 0.92
    assert np.mean([score.high - score.low for score in scores]) < 1.7 / n_sentences**0.5


def test_a_few_perfect_sentences_are_no_proof_of_a_perfect_model():
    score = score_of(np.array([[2, 2, 2]] * 4))
    assert score.f1 == score.high == 1 and score.low < 0.6


@pytest.mark.parametrize(
    ("n_checks", "n_right", "has_levelled"),
    [(60, [20, 40, 40], True), (60, [20, 40, 43], False), (10, [5, 8, 8], False)],
)
def test_review_has_stopped_paying_when_its_latter_half_gained_nothing(
    n_checks, n_right, has_levelled
):
    answers = {str(n): frozenset([(0, 3, "PER")]) for n in range(n_checks)}
    curve = [
        Predictions(words, {key: answers[key] if int(key) < n else frozenset() for key in answers})
        for words, n in zip([0, 1000, 2000], n_right, strict=True)
    ]
    assert estimate_of(answers, {}, curve).has_levelled == has_levelled


def test_covering_takes_one_of_each_kind_and_the_commonest_kind_first():
    kinds = [0, 1, 1, 1, 0, 2, 1]
    worth = torch.tensor([1.0, 1, 1, 1, 1, 0, 1])
    # The last sentence has the same word as three others, at a greater length.
    vectors, lengths = torch.eye(3)[[*kinds, 2, 2]], [1, 1, 1, 1, 1, 1, 3]
    chosen = choose_to_cover(vectors, torch.cat([worth, torch.zeros(2)]), lengths, 100)
    assert chosen == [1, 0]
