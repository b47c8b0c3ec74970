import random
import zlib

import numpy as np
import pytest
import spacy
import srsly
import torch

from spacy_noisyner.data.passages import Passage
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.training import noise
from spacy_noisyner.training.noise import estimate_noise, strings_mostly_outside
from spacy_noisyner.training.probe import entity_probabilities
from spacy_noisyner.workflows.train import train_recipe

CALLBACK = "training.before_update"
LABELS = {"O": [1, 0, 0], "B": [0, 1, 0], "I": [0, 0, 1], "?": [1, 1, 1]}


class SpellingEncoder:
    """One dimension says whether a word has a capital, and the others tell words apart."""

    def remember(self, texts):
        return []

    def set_mode(self, dropout):
        pass

    def __call__(self, texts):
        vectors = [
            [word.istitle(), *np.random.default_rng(zlib.crc32(word.encode())).normal(size=8)]
            for words in texts
            for word in words
        ]
        return torch.tensor(vectors)


def passage(words, labels):
    return Passage(tuple(words), np.array([LABELS[label] for label in labels], dtype=bool))


def sentences(label_of, n=600):
    rng = random.Random(0)
    texts = (
        [f"Name{rng.randrange(200)}", *(f"word{rng.randrange(200)}" for _ in range(5))]
        for _ in range(n)
    )
    return [passage(words, [label_of(word, rng) for word in words]) for words in texts]


def true_label(word, rng):
    return "B" if word.istitle() else "O"


@pytest.mark.parametrize(
    ("label_of", "kind"),
    [
        (true_label, "little"),
        (lambda word, rng: "O" if word[-1] in "123" else true_label(word, rng), "missing"),
        (lambda word, rng: "O" if rng.random() < 0.5 else true_label(word, rng), "missing"),
        (lambda word, rng: "B" if rng.random() < 0.03 else true_label(word, rng), "extra"),
        (lambda word, rng: "?" if word[-1] in "123" else true_label(word, rng), "little"),
    ],
    ids=["gold", "a term list", "a hasty annotator", "added at random", "unknown is not missed"],
)
def test_the_kind_of_noise_is_recognised(label_of, kind):
    assert estimate_noise(SpellingEncoder(), sentences(label_of)).kind == kind


def test_a_small_corpus_gives_no_estimate():
    assert estimate_noise(SpellingEncoder(), sentences(true_label, n=199)) is None


def test_the_probe_never_sees_the_label_of_the_word_that_it_judges():
    def probabilities(label):
        corpus = sentences(lambda word, rng: label if word == "word7" else true_label(word, rng))
        is_that_word = np.concatenate([p.words for p in corpus]) == "word7"
        return entity_probabilities(SpellingEncoder(), corpus)[is_that_word].tolist()

    assert probabilities("B") == probabilities("O") != []


def test_a_string_is_mostly_outside_only_where_all_of_it_is_known_to_be():
    labelled = [passage("ab", "BI"), passage("c", "B"), passage("d", "B")]
    others = [passage("abcd", "OOOO"), passage("abcd", "OOO?"), passage("abcd", "OOBO")]
    assert strings_mostly_outside(labelled + others) == {("a", "b")}


def metrics_of(job):
    train_recipe(job)
    return list(srsly.read_jsonl(job.output / "metrics.jsonl"))


def test_with_little_noise_the_run_is_plain_training(make_job, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(noise, "estimate_noise", lambda *_: noise.NoiseEstimate(0.012, 0.0))
    plain = metrics_of(make_job(tmp_path / "plain", recipe="plain"))

    assert metrics_of(make_job(tmp_path / "default")) == plain
    assert spacy.load(tmp_path / "default/model-best").meta["noisyner"]["noise"] == "little"
    log = capsys.readouterr().out
    assert "taken to be 'little'" in log and "1.2% of the most name-like" in log


def test_extra_entities_turn_off_the_lean_towards_recall(make_job, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(noise, "estimate_noise", None)
    by_hand = {"noise": None, "doubt": None, "peer_doubt": None, "class_balance": 0.0}
    extra, missing, no_lean = (
        metrics_of(make_job(tmp_path / str(i), {f"{CALLBACK}.{k}": v for k, v in settings.items()}))
        for i, settings in enumerate([{"noise": "extra"}, {"noise": "missing"}, by_hand])
    )
    assert extra == no_lean != missing
    assert "The noise is set to 'extra'" in capsys.readouterr().out


def test_an_unknown_kind_of_noise_gives_the_choices(make_job, tmp_path):
    with pytest.raises(NoisyNerError, match=r"(?s)noise.*little"):
        train_recipe(make_job(tmp_path, {f"{CALLBACK}.noise": "loud"}))
