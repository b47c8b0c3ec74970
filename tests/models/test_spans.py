import warnings

import numpy as np
import pytest
import torch
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_noisyner.corpus.passages import unlabelled_copy
from spacy_noisyner.corpus.tags import TagSet
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.models.architectures import build_span_head
from spacy_noisyner.models.spans import IndependentSpans
from spacy_noisyner.training import callbacks
from tests import toy
from tests.jobs.support import train_recipe

TAGS = TagSet(["LOC", "PER"])
CLASSES = ("none", *TAGS.labels)
MAX_LENGTH = 3


def allowed(labels):
    """A word's tags are joined by |, and ? is unknown."""
    rows = [
        [word == "?" or tag in word.split("|") for tag in TAGS.names] for word in labels.split()
    ]
    return torch.tensor(rows)


def spans_with(probabilities, lengths, min_probability=0.4):
    probs = torch.zeros(sum(lengths), MAX_LENGTH, len(CLASSES))
    for (start, end, label), probability in probabilities.items():
        probs[start, end - start - 1, CLASSES.index(label)] = probability
    probs[..., 0] = 1 - probs.sum(dim=2)
    return IndependentSpans(probs.log(), lengths, min_probability)


def names(tags):
    return " ".join(TAGS.names[tag] for tag in tags)


@pytest.mark.parametrize(
    ("labels", "lengths", "expected"),
    [
        ("O B-PER I-PER O", [4], {(1, 3): "PER"}),
        ("B-LOC B-LOC I-LOC I-LOC", [4], {(0, 1): "LOC", (1, 4): "LOC"}),
        ("B-LOC I-LOC I-LOC I-LOC", [4], {}),
        ("B-LOC ? O", [1, 0, 2], {(0, 1): "LOC", (1, 2): "none LOC PER"}),
        ("B-LOC|B-PER I-LOC|I-PER", [2], {(0, 2): "LOC PER"}),
        ("O|B-PER O|I-PER O", [3], {(0, 1): "none PER", (0, 2): "none PER"}),
        ("B-PER O|I-PER", [2], {(0, 1): "none PER", (0, 2): "none PER"}),
        ("? B-PER|I-PER", [2], {(0, 1): "none LOC PER", (0, 2): "none PER", (1, 2): "PER"}),
        ("B-PER ?", [2], {(0, 1): "PER", (0, 2): "none PER", (1, 2): "none LOC PER"}),
    ],
)
def test_the_labels_leave_each_span_these_classes(labels, lengths, expected):
    scores = torch.randn(sum(lengths), MAX_LENGTH, 3, generator=torch.Generator().manual_seed(0))
    total = 0.0
    for text_end, length in zip(np.cumsum(lengths), lengths, strict=True):
        for start in range(text_end - length, text_end):
            for end in range(start + 1, min(start + MAX_LENGTH, text_end) + 1):
                classes = [CLASSES.index(c) for c in expected.get((start, end), "none").split()]
                total += scores[start, end - start - 1].softmax(0)[classes].sum().log().item()
    found = IndependentSpans(scores, lengths, 0.4).log_likelihood(allowed(labels))
    assert found.item() == pytest.approx(total, abs=1e-5)


def test_entities_that_are_too_long_are_counted(bert):
    nlp = toy.pipeline(bert, head="Span")

    def initialize(*lengths):
        docs = [Doc(nlp.vocab, ["a"] * n, ents=["B-LOC", *["I-LOC"] * (n - 1)]) for n in lengths]
        nlp.initialize(lambda: [Example(unlabelled_copy(doc), doc) for doc in docs])

    with pytest.warns(UserWarning, match="nor find 2 of the .*max_length to 23"):
        initialize(20, 21, 23)
    with warnings.catch_warnings(action="error", category=UserWarning):
        initialize(20)


def test_those_of_a_clean_set_are_counted_too(make_job, tmp_path):
    doc = Doc(Vocab(), ["New"] * 22, ents=["B-LOC", *["I-LOC"] * 21])
    DocBin(docs=[doc, *toy.toy_docs(4, seed=5)]).to_disk(tmp_path / "clean.spacy")
    settings = {
        "components.noisy_ner.model.head": toy.head_config("Span"),
        "paths.clean": str(tmp_path / "clean.spacy"),
        "training.before_update.clean_epochs": 1,
        "training.max_steps": 1,
    }
    with pytest.warns(UserWarning, match="nor find 1 of the clean set's .*max_length to 22"):
        train_recipe(make_job(tmp_path / "run", settings, recipe="plain"))


def test_the_likelier_of_two_overlapping_spans_stays():
    spans = spans_with(
        {(0, 2, "LOC"): 0.5, (1, 3, "PER"): 0.7, (0, 1, "PER"): 0.45, (3, 4, "LOC"): 0.35}, [4]
    )
    assert names(spans.best_tags()) == "B-PER B-PER I-PER O"
    assert names(spans.best_tags(allowed("? ? O ?").numpy())) == "B-LOC I-LOC O O"
    assert spans.span_confidence(TAGS.begin_tag("PER"), 1, 3, ends_text=False) == pytest.approx(0.7)
    assert spans.span_confidence(TAGS.begin_tag("PER"), 0, 4, ends_text=True) == 0


def test_min_probability_admits_less_likely_spans():
    assert names(spans_with({(0, 1, "LOC"): 0.35}, [1], 0.3).best_tags()) == "B-LOC"


def test_no_span_reaches_into_the_next_text():
    spans = spans_with({(1, 3, "LOC"): 0.9}, [2, 2])
    assert names(spans.best_tags()) == "O O O O"
    assert spans.log_marginals().exp()[:, 0].tolist() == pytest.approx([1] * 4)


def test_a_tag_has_the_probability_of_the_spans_that_give_it():
    spans = spans_with({(0, 3, "LOC"): 0.5, (0, 1, "LOC"): 0.2, (2, 3, "PER"): 0.75}, [3])
    expected = [[0.3, 0.7, 0, 0, 0], [0.5, 0, 0.5, 0, 0], [0, 0, 0.4, 0.6, 0]]
    assert spans.log_marginals().exp().numpy() == pytest.approx(np.array(expected), abs=1e-6)


@pytest.mark.parametrize("context", ["cnn", "bilstm"])
def test_the_head_reads_each_text_alone(context):
    torch.manual_seed(0)
    head = build_span_head(hidden_width=8, context=context, max_length=4)
    head.initialize(6, len(TAGS))
    lengths = [3, 0, 1, 9, 2]
    vectors = torch.randn(sum(lengths), 6)
    alone = [head(text, [len(text)]).log_marginals() for text in vectors.split(lengths)]
    torch.testing.assert_close(head(vectors, lengths).log_marginals(), torch.cat(alone))


@pytest.mark.parametrize(
    "setting",
    [
        {"max_length": 0},
        {"hidden_width": 0},
        {"min_probability": 0},
        {"min_probability": 1},
        {"context": "lstm"},
    ],
)
def test_a_setting_out_of_range_is_refused(setting):
    with pytest.raises(NoisyNerError, match=f"head.{next(iter(setting))} is"):
        build_span_head(**setting)


@pytest.mark.parametrize("model", ["components.noisy_ner.model", "training.before_update.peer"])
def test_scdl_refuses_a_span_head_before_any_work(make_job, tmp_path, monkeypatch, model):
    monkeypatch.setattr(callbacks, "choose_noise", lambda *_: pytest.fail("tried the treatments"))
    settings = {f"{model}.head.@architectures": "spacy-noisyner.SpanHead.v1"}
    with pytest.raises(NoisyNerError, match="SpanHead gives only roughly"):
        train_recipe(make_job(tmp_path, settings))
