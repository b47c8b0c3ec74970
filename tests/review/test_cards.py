import json
import sqlite3
from dataclasses import asdict

import pytest
import spacy
from spacy.tokens import Doc

from spacy_noisyner import api
from spacy_noisyner.review import session
from spacy_noisyner.review.views import NotReady
from tests.marked import marked
from tests.review.support import answer_next, entities, noisy_docs, wait_until, without_model, words

DOCS, GOLD = noisy_docs()


@pytest.fixture(autouse=True)
def no_rounds(monkeypatch):
    monkeypatch.setattr(session.Review, "_round", lambda self: self._reader.read(self._progress))


@pytest.fixture
def review(tmp_path):
    with without_model(DOCS, tmp_path / "review") as opened:
        yield opened


def test_before_a_model_come_blank_checks_and_each_stays_until_it_is_answered(review):
    card = review.next_card()
    assert card.is_check and not card.entities
    assert review.next_card() == card
    review.save(card.key, GOLD[card.words])
    assert review.next_card().key != card.key
    assert entities(review.card(card.key)) == GOLD[card.words]
    status = review.status()
    assert (status.answers, status.words, status.has_model) == (1, len(card.words), False)
    json.dumps([asdict(each) for each in (card, status, review.estimate())])
    with pytest.raises(NotReady):
        review.try_text("Ann")


def test_every_sentence_comes_once_and_the_checks_measure_the_original_labels(review):
    asked = answer_next(review, GOLD, len(GOLD))
    assert {words(doc) for doc in asked} == set(GOLD) and review.next() is None
    checks = {words(doc) for doc in asked if doc.user_data["noisyner_is_check"]}
    n_labelled = sum(len(doc.ents) for doc in DOCS if words(doc) in checks)
    estimate = review.estimate()
    assert (estimate.sentences, estimate.entities, estimate.model) == (20, 40, None)
    assert (estimate.labels.precision, estimate.labels.recall) == (1, n_labelled / 40)


def test_skip_change_and_undo_hold_across_a_restart(review):
    first = review.next_card()
    review.save(first.key, [(0, 1, "PER")])
    review.skip(second := review.next())
    review.save(first.key, [(0, 2, "LOC")])
    review.save(first.key, [(0, 2, "LOC")])
    review.skip(first.key)
    with without_model(DOCS, review.folder) as again:
        history = again.history()
        assert [(c.words, c.skipped) for c in history] == [
            (first.words, False),
            (words(second), True),
        ]
        assert again.history(1, 5) == history[1:]
        assert entities(again.undo()) == [(0, 2, "LOC")]
        assert entities(again.card(first.key)) == [(0, 1, "PER")]
        assert again.undo().words == again.next_card().words == words(second)
        assert again.undo() == again.next_card()
        assert entities(again.next_card()) == [(0, 1, "PER")] and again.next_card().is_check
        assert again.undo() is None
    assert review.status().answers == 0


def test_answers_follow_their_text_into_a_changed_corpus(tmp_path):
    texts = ["We met [Ann|PER] in Rome-West.", "Bob left."]
    with without_model(list(map(marked, texts)), tmp_path) as review:
        review.answer(marked("We met [Ann|PER] in [Rome|LOC]-West."))
        review.answer(marked("[Bob|PER] left."))
    other_tokens = Doc(spacy.blank("en").vocab, ["We", "met", "Ann", "in", "Rome-West."])
    with without_model([marked("[Cy|PER] came."), other_tokens], tmp_path) as review:
        assert (review.status().answers, review.labels) == (2, ("PER", "LOC"))
        review.skip(doc := review.next())
        assert doc.text == "Cy came." and review.next() is None


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([(0, 2, "PER"), (1, 3, "NEW")], "overlap"),
        ([(2, 2, "PER")], "from token 2 to 2"),
        ([(-1, 2, "PER")], "from token -1"),
        ([(0, 99, "PER")], "to 99"),
        ([(0, 1, "NEW"), (1, 2, " ")], "cannot name a type"),
        ([(0, 1, "\ud800")], "cannot name a type"),
    ],
)
def test_a_bad_answer_changes_nothing(review, spans, message):
    with pytest.raises(api.InputError, match=message):
        review.save(review.next_card().key, spans)
    assert not review.history() and len(review.labels) == 2


def test_text_from_elsewhere_is_refused(review):
    with pytest.raises(api.InputError, match="'Hello' is no sentence of the corpus"):
        review.answer(marked("Hello"))


def test_a_new_type_comes_last_and_another_spelling_is_the_same_type(review):
    before = review.labels
    assert (review.add_label(" per "), review.add_label("<b>Drug")) == ("PER", "<b>Drug")
    review.save(review.next_card().key, [(0, 1, "Gene"), (1, 2, "GENE")])
    assert review.labels == (*before, "<b>Drug", "Gene")


def test_a_long_document_comes_as_sentences_with_their_neighbours(tmp_path):
    sentences = [f"On day {n} we all saw [Ann|PER] in the old town." for n in range(8)]
    docs = [marked("\n\n".join(sentences)), marked("Another record.")]
    with without_model(docs, tmp_path) as review:
        cards = []
        while card := review.next_card():
            cards.append(card)
            review.skip(card.key)
    by_day = {card.words[2]: card for card in cards}
    assert len(cards) == 9 and all(card.words[-1] == "." for card in cards)
    assert "day 2" in by_day["3"].before and "day 4" in by_day["3"].after
    assert by_day["0"].before == by_day["7"].after == by_day["."].before == ""


def test_a_large_corpus_shows_a_sentence_before_it_has_been_read(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "FIRST_WORDS", 1)
    monkeypatch.setattr(session.Review, "_round", lambda self: None)
    with without_model(DOCS, tmp_path) as review:
        # A draw from the start of the file would not be random.
        assert not review.next_card().is_check and review.status().sentences == 20
        review.answer(DOCS[-1])
        assert review.status().sentences == len(GOLD)


def test_a_fault_late_in_a_large_corpus_is_shown(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "FIRST_WORDS", 1)
    rows = "".join(f"Ann B-PER\nsaw O\n{n} O\n\n" for n in range(9000)).encode()
    (file := tmp_path / "train.conll").write_bytes(rows + b"\xff O\n")
    with without_model(file, tmp_path / "review") as review:
        wait_until(lambda: review.status().error)
        assert "--encoding" in review.status().error
        with pytest.raises(api.InputError):
            review.finish()


def test_a_full_disk_loses_nothing_and_the_same_answer_can_be_sent_again(review):
    answer_next(review, GOLD)
    card, database = review.next_card(), review._store._db
    labels = [(i, i + 1, f"{i}" * 99) for i in range(3)]
    database.execute("PRAGMA max_page_count = 1")
    with pytest.raises(api.OutputError, match="disk is full"):
        for n in range(99):
            review.save(card.key, labels[n % 3 :])
    kept = review.history()
    database.execute("PRAGMA max_page_count = 1000")
    review.save(card.key, labels[n % 3 :])
    assert entities(review.card(card.key)) == labels[n % 3 :]
    review.undo()
    assert review.history() == kept


def test_only_its_owner_may_read_the_store(review):
    assert (review.folder / "review.sqlite").stat().st_mode & 0o077 == 0


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "run/model-best").mkdir(parents=True)
    with pytest.raises(api.OutputError, match="no review wrote"):
        api.Review(DOCS, tmp_path / "run")
    (store := tmp_path / "review.sqlite").write_text("notes " * 100)
    with pytest.raises(api.NoisyNerError, match="damaged"):
        api.Review(DOCS, tmp_path)
    store.unlink()
    with sqlite3.connect(store) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(api.NoisyNerError, match="format version 2"):
        api.Review(DOCS, tmp_path)
