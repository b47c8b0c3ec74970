from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_noisyner.jobs.corpus_checks import corpus_warnings


def examples(**labels):
    docs = [Doc(Vocab(), [word], ents=[f"B-{label}"]) for word, label in labels.items()]
    return [Example(doc, doc) for doc in docs]


def test_matching_corpora_give_no_warning():
    assert not list(corpus_warnings(examples(Ann="PER"), examples(Bob="PER")))
    assert not list(corpus_warnings(examples(Ann="PER"), []))


def test_mismatched_labels_are_named():
    train, dev = examples(Ann="PER", Rome="LOC"), examples(Ann="PER", Oslo="loc")
    case, only_dev, only_train = corpus_warnings(train, dev)
    assert case.startswith("The labels LOC and loc differ only in case")
    assert only_dev.startswith("Only the dev set has loc,")
    assert only_train.startswith("Only the training set has LOC:")
