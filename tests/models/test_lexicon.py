import json
import pickle

import numpy as np
import pytest
import spacy
import torch
from spacy.tokens import Doc
from spacy.training import Example

from spacy_noisyner.corpus.docs import STARTS_DOCUMENT_KEY
from spacy_noisyner.corpus.passages import Passage, split_doc
from spacy_noisyner.corpus.tags import TagSet
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.models.lexicon import ALONE, FIRST, LAST, MIDDLE, SCALE, Lexicon
from spacy_noisyner.pipeline.saving import save_pipeline
from tests import toy

TAGS = TagSet(["LOC", "PER"])
NONE, LOC, PER = range(3)
ALL, LONGEST = range(2)


def passage(text):
    """Words are written word/TAG, or alone for O. The tag ? is unknown."""
    words, tags = zip(*((*word.split("/"), "O")[:2] for word in text.split()), strict=True)
    return Passage(words, np.array([[tag in (name, "?") for name in TAGS.names] for tag in tags]))


def fitted(*texts, n_records=4):
    """Each text is taken to be a part of that many records."""
    lexicon, corpus = Lexicon(len(TAGS.labels)), [passage(text) for text in texts]
    words = [word for each in corpus for word in (*each.words, "|")]
    lexicon.fit(corpus, [(*words, str(n)) for n in range(n_records)])
    return lexicon


def shares(lexicon, text, view=ALL, hold_out=True):
    """By word, label and place."""
    words = tuple(text.split())
    found = lexicon.features(words, hold_out).reshape(len(words), 2, 3, 4)[:, view] / SCALE
    return {tuple(cell): pytest.approx(found[tuple(cell)]) for cell in np.argwhere(found).tolist()}


def test_a_name_has_the_share_of_each_label():
    lexicon = fitted("in Paris/B-LOC", "to Paris/B-LOC", "met Paris/B-PER", "plaster of Paris")
    assert shares(lexicon, "see Paris") == {
        (1, NONE, ALONE): 1 / 4.5,
        (1, LOC, ALONE): 2 / 4.5,
        (1, PER, ALONE): 1 / 4.5,
    }


def test_unknown_mentions_and_parts_of_entities_do_not_count():
    lexicon = fitted("York/B-LOC", "in York/?", "New/B-LOC York/I-LOC", "York/B-PER Lee/I-PER")
    assert shares(lexicon, "see York") == {(1, LOC, ALONE): 1 / 1.5}


def test_a_name_inside_another_is_not_among_the_longest():
    lexicon = fitted("New/B-LOC York/I-LOC City/I-LOC", "York/B-PER")
    whole = {(i, LOC, place): 1 / 1.5 for i, place in enumerate([FIRST, MIDDLE, LAST])}
    assert shares(lexicon, "New York City !", LONGEST) == whole
    assert shares(lexicon, "New York City !") == whole | {(1, PER, ALONE): 1 / 1.5}


def test_a_training_text_sees_no_label_of_its_own_its_neighbours_or_its_copies():
    texts = ["met Ann/B-PER", "saw Ann/B-PER", *["ok"] * 17, "met Ann/B-PER"]
    lexicon = fitted(*texts)
    assert shares(lexicon, "met Ann") == shares(lexicon, "saw Ann") == {}
    assert shares(lexicon, "met Ann", hold_out=False) == {(1, PER, ALONE): 3 / 3.5}
    assert shares(fitted(*texts[:-1], "and Ann/B-PER"), "met Ann") == {(1, PER, ALONE): 1 / 1.5}


def test_a_name_that_no_other_block_labels_is_not_shown():
    lexicon = fitted("met Ann/B-PER", "saw Ann")
    assert shares(lexicon, "met Ann") == {}
    assert shares(lexicon, "saw Ann") == {(1, PER, ALONE): 1 / 1.5}


def test_width_does_not_matter_and_case_does():
    lexicon = fitted("met ＡＢ/B-PER")
    assert shares(lexicon, "AB ab") == {(0, PER, ALONE): 1 / 1.5}
    assert shares(lexicon, "met AB") == {}


def test_a_runaway_entity_is_no_name():
    for n_words, expected in [(32, 32), (33, 0)]:
        lexicon = fitted("a/B-LOC" + " b/I-LOC" * (n_words - 1))
        assert len(shares(lexicon, "a" + " b" * (n_words - 1) + " !")) == expected


def test_a_name_needs_three_records_besides_the_text_that_it_describes():
    for n_records, in_new_text, in_own in [(2, 0, 0), (3, 1, 0), (4, 1, 1)]:
        lexicon = fitted("met Ann/B-PER", "saw Ann/B-PER", n_records=n_records)
        assert len(shares(lexicon, "see Ann")) == in_new_text
        assert len(shares(lexicon, "met Ann")) == in_own


def test_passages_copies_and_sentences_of_one_record_count_once(bert):
    def kept(docs):
        nlp = spacy.blank("en")
        model = {"encoder": {"name": bert}, "lexicon": True}
        pipe = nlp.add_pipe("noisy_ner", config={"model": model})
        pieces = [piece for doc in docs for piece in split_doc(doc, 4)]
        nlp.initialize(lambda: [Example(piece, piece) for piece in pieces])
        return ("Ann",) in pipe.model.lexicon

    def record(*places, starts_document=False):
        words = [word for place in places for word in ("Ann", "in", place, ".")]
        doc = Doc(spacy.Vocab(), words, ents=["B-PER", "O", "O", "O"] * len(places))
        doc.user_data[STARTS_DOCUMENT_KEY] = starts_document
        return doc

    assert kept([record("a", "b", starts_document=True), record("c"), record("d")])
    assert not kept([record("a", "b", "c"), record("d", "e", "f")])
    assert not kept([record("a")] * 5)
    assert not kept([record("a"), record("b"), record("c", "d", starts_document=True), record("e")])


@pytest.fixture(scope="module")
def by_heart(bert):
    """The encoder knows none of these words, so only a lexicon can tell the names among them."""
    rng = np.random.default_rng(0)
    nlp = toy.pipeline(bert, lexicon=True, trainable_layers=0)
    examples = []
    for _ in range(400):
        words = rng.choice(list("αβγδεζηθ"), 6).tolist()
        tags = [{"α": "B-PER", "β": "B-LOC"}.get(word, "O") for word in words]
        examples.append(Example(Doc(nlp.vocab, words), Doc(nlp.vocab, words, ents=tags)))
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.02
    for batch in spacy.util.minibatch(examples, 8):
        nlp.update(batch, sgd=optimizer)
    return nlp


def test_a_network_learns_from_its_lexicon_and_keeps_it(by_heart, tmp_path):
    by_heart.to_disk(tmp_path)
    ensemble = spacy.blank("en")
    ensemble.add_pipe("ner_ensemble").add_member(by_heart)
    ensemble.to_disk(tmp_path / "ensemble")
    copies = [spacy.load(tmp_path), spacy.load(tmp_path / "ensemble")]
    for nlp in (by_heart, pickle.loads(pickle.dumps(by_heart)), *copies):
        assert [(s.text, s.label_) for s in nlp("γ α δ β").ents] == [("α", "PER"), ("β", "LOC")]
        assert [doc.ents for doc in nlp.pipe(["", " "])] == [(), ()]


def test_names_that_were_stored_as_text_open_whole_and_a_copy_hides_them(by_heart, tmp_path):
    by_heart.to_disk(tmp_path)
    rows = [[["α"], [0, 0, 300]], [["β"], [0, 300, 0]], [["Zed", "Quux"], [0, 0, 2]]]
    (tmp_path / "noisy_ner/lexicon.json").write_text(json.dumps(rows))
    spacy.load(tmp_path).to_disk(tmp_path / "again")
    nlp = spacy.load(tmp_path / "again")
    lexicon = nlp.get_pipe("noisy_ner").model.lexicon
    assert shares(lexicon, "Zed Quux β") == {
        (0, PER, FIRST): 2 / 2.5,
        (1, PER, LAST): 2 / 2.5,
        (2, LOC, ALONE): 300 / 300.5,
    }
    with pytest.warns(UserWarning, match="1 names with fewer than 3 mentions"):
        save_pipeline(nlp, tmp_path / "copy")
    copied = spacy.load(tmp_path / "copy").get_pipe("noisy_ner").model.lexicon
    assert shares(copied, "Zed Quux β") == {(2, LOC, ALONE): 300 / 300.5}
    names = json.loads((tmp_path / "copy/noisy_ner/lexicon.json").read_text())["names"]
    assert [len(bytes.fromhex(name)) for name in names] == [8, 8]


def test_a_pipeline_tags_its_training_text_alike_before_and_after_saving(bert, tmp_path):
    nlp = toy.pipeline(bert, lexicon=True)
    nlp.initialize(lambda: toy.toy_examples(nlp, 20, seed=0))
    nlp.to_disk(tmp_path)
    docs = toy.toy_docs(5, seed=0)
    taggers = [each.get_pipe("noisy_ner").model for each in (nlp, spacy.load(tmp_path))]
    before, after = (tagger.tag_docs(docs).log_marginals() for tagger in taggers)
    torch.testing.assert_close(before, after)
    texts = [tuple(token.text for token in doc) for doc in docs]
    for in_training in (taggers[0](texts), taggers[0].twin().predict(texts)):
        assert not torch.allclose(in_training.log_marginals(), before)


@pytest.mark.parametrize("content", [None, "", '[[["Ann"], [0, 1', '[[["Ann"], [0, 1]]]', "[1]"])
def test_a_damaged_lexicon_is_refused(by_heart, tmp_path, content):
    by_heart.to_disk(tmp_path)
    file = tmp_path / "noisy_ner/lexicon.json"
    file.unlink()
    if content is not None:
        file.write_text(content, encoding="utf-8")
    with pytest.raises(NoisyNerError, match=r"lexicon\.json is missing or damaged"):
        spacy.load(tmp_path)


def test_learning_that_could_see_its_own_labels_is_refused_or_warned_of(bert, tmp_path):
    nlp = toy.pipeline(bert, lexicon=True)
    with pytest.warns(UserWarning, match="built from other texts"):
        nlp.update(toy.toy_examples(nlp, 5, seed=1))
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    with pytest.raises(NoisyNerError, match="cannot learn further"):
        loaded.update(toy.toy_examples(loaded, 5, seed=0))
