from types import SimpleNamespace

import numpy as np
import pytest

from spacy_noisyner.corpus.passages import Passage
from spacy_noisyner.scoring.tag_counts import count_entities, f1_of
from spacy_noisyner.training import selection
from spacy_noisyner.training.phase import Network
from spacy_noisyner.training.selection import closest_to_labels

OUTSIDE, B_LOC, I_LOC, B_PER, I_PER, UNKNOWN = range(6)
LABELS = np.vstack([np.eye(5, dtype=bool), np.ones(5, dtype=bool)])
PASSAGES = [
    Passage(("New", "York", "ok"), LABELS[[B_LOC, I_LOC, OUTSIDE]]),
    Passage(("Ann", "Cy"), LABELS[[B_PER, UNKNOWN]]),
]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        pytest.param([B_LOC, I_LOC, OUTSIDE, B_PER, OUTSIDE], 1, id="the same"),
        pytest.param([B_LOC, I_LOC, OUTSIDE, B_PER, B_PER], 1, id="on an unknown word"),
        pytest.param([B_LOC, I_LOC, OUTSIDE, B_PER, I_PER], 1, id="into an unknown word"),
        pytest.param([B_LOC, I_LOC, B_PER, B_PER, OUTSIDE], 4 / 5, id="one more"),
        pytest.param([B_LOC, OUTSIDE, OUTSIDE, B_PER, OUTSIDE], 1 / 2, id="another end"),
        pytest.param([B_LOC, I_LOC, OUTSIDE, B_LOC, OUTSIDE], 1 / 2, id="another type"),
        pytest.param([OUTSIDE] * 5, 0, id="none"),
    ],
)
def test_agreement_is_strict_f1(tags, expected):
    assert f1_of(count_entities(np.array(tags), PASSAGES)) == pytest.approx(expected)


def test_no_entities_on_either_side_is_no_agreement():
    assert f1_of(count_entities(np.array([OUTSIDE]), [Passage(("ok",), LABELS[[OUTSIDE]])])) == 0


def network(pair, tag_of_word):
    def predict(texts):
        tags = [tag_of_word.get(word, OUTSIDE) for words in texts for word in words]
        return SimpleNamespace(best_tags=lambda: np.array(tags))

    return Network("teacher", pair, SimpleNamespace(predict=predict))


def test_the_closer_network_wins_and_the_first_wins_a_tie():
    none, ann, also_ann = network(1, {}), network(2, {"Ann": B_PER}), network(1, {"Ann": B_PER})
    assert closest_to_labels([none, ann], PASSAGES) is ann
    assert closest_to_labels([ann, none], PASSAGES) is ann
    assert closest_to_labels([also_ann, ann], PASSAGES) is also_ann


def test_a_large_corpus_is_sampled(monkeypatch):
    networks = [network(1, {"Ann": B_PER}), network(2, {"New": B_LOC, "York": I_LOC})]
    assert closest_to_labels(networks, PASSAGES).pair == 1
    monkeypatch.setattr(selection, "SAMPLE_WORDS", 3)
    assert closest_to_labels(networks, PASSAGES).pair == 2
