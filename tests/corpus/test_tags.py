import numpy as np
import pytest
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_noisyner.corpus.labels import CANDIDATES_KEY
from spacy_noisyner.corpus.passages import unlabelled_copy
from spacy_noisyner.corpus.tags import TagSet, tag_runs
from spacy_noisyner.errors import NoisyNerError

TAGS = TagSet(["DRUG", "GENE"])


def allowed_names(doc, predicted=None):
    rows = TAGS.allowed(Example(predicted or unlabelled_copy(doc), doc))
    return [" ".join(np.array(TAGS.names)[row]) for row in rows]


def test_each_state_of_a_label_allows_its_own_tags():
    words = ["take", "vitamin", "D", "zorvex", "human", "insulin"]
    doc = Doc(Vocab(), words, ents=["O", "B-DRUG", "I-DRUG", None, None, None])
    doc.spans[CANDIDATES_KEY] = [Span(doc, 4, 6, "DRUG"), Span(doc, 4, 6, "GENE")]
    assert allowed_names(doc) == [
        "O",
        "B-DRUG",
        "I-DRUG",
        "O B-DRUG I-DRUG B-GENE I-GENE",
        "B-DRUG B-GENE",
        "I-DRUG I-GENE",
    ]


def test_blank_tokens_get_no_row_and_an_entity_begins_at_its_first_word():
    doc = Doc(Vocab(), ["\u200b", "vitamin", "\n", "D"], ents=["B-DRUG"] + ["I-DRUG"] * 3)
    assert allowed_names(doc) == ["B-DRUG", "I-DRUG"]


def test_an_entity_that_the_models_tokens_cannot_hold_is_unknown():
    vocab = Vocab()
    doc = Doc(vocab, ["take", "D", "."], [True, False, False], ents=["O", "B-DRUG", "O"])
    predicted = Doc(vocab, ["take", "D."], [True, False])
    assert allowed_names(doc, predicted) == ["O", " ".join(TAGS.names)]


def test_a_new_label_is_refused():
    with pytest.raises(NoisyNerError, match="'FOOD' is not one of"):
        allowed_names(Doc(Vocab(), ["egg"], ents=["B-FOOD"]))


def test_runs_keep_neighbouring_entities_apart():
    assert tag_runs(np.array([1, 2, 1, 0, 3, 4, 4])) == [(0, 2), (2, 3), (4, 7)]
