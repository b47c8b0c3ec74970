import shlex
import threading

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_noisyner import api
from spacy_noisyner.review import learner, rounds
from spacy_noisyner.review.views import Name
from tests.commands import noisyner
from tests.review.support import answer_next, entities, noisy_docs, wait_until, words

DOCS, GOLD = noisy_docs()


@pytest.fixture
def open_review(bert, tmp_path):
    def opened(docs=DOCS, name="review", **settings):
        return api.Review(docs, tmp_path / name, encoder=bert, **settings)

    return opened


def read(path):
    return list(DocBin().from_disk(path).get_docs(spacy.blank("en").vocab))


def test_a_review_ends_in_a_pipeline_that_has_learned_every_answer(open_review):
    review = open_review(name="my review")
    asked = answer_next(review, GOLD, 16)
    is_check = [doc.user_data["noisyner_is_check"] for doc in asked]
    assert is_check == [True, False, False, False] * 4
    assert not any(doc.ents for doc in asked[::4]) and any(doc.ents for doc in asked)
    estimate = review.estimate()
    assert estimate.labels.f1 < estimate.model.f1 and estimate.is_rough
    assert estimate.curve[0].words == 0 and estimate.curve[-1].words == sum(map(len, asked))

    result = review.finish()
    nlp = spacy.load(review.folder / "model-best")
    reviewed, repaired = read(result.reviewed), read(result.repaired)
    assert list(map(words, reviewed)) == list(map(words, asked))
    for doc in reviewed:
        assert entities(doc) == entities(nlp(Doc(nlp.vocab, words(doc)))) == GOLD[words(doc)]
    assert [doc.text for doc in repaired] == [doc.text for doc in DOCS]
    assert sum(entities(doc) == GOLD[words(doc)] for doc in repaired) > 0.8 * len(DOCS)
    assert "95% interval" in result.report.read_text() and "95% interval" in str(result)
    assert str(result.reviewed) in shlex.split(result.command)
    assert entities(review.try_text("we met Ann")) == [(2, 3, "PER")]
    assert not review.try_text("").words
    with pytest.raises(api.InputError, match="5,000"):
        review.try_text("a" * 5001)


def test_one_seed_gives_one_result_whenever_a_script_asks_for_estimates(open_review):
    first, second = open_review(name="first"), open_review(name="second")
    asked = answer_next(first, GOLD, 16)
    again = answer_next(second, GOLD, 5)
    second.estimate()
    again += answer_next(second, GOLD, 11)
    assert [(words(d), entities(d)) for d in asked] == [(words(d), entities(d)) for d in again]
    heads = [each.finish().path / "noisy_ner/head.safetensors" for each in (first, second)]
    assert heads[0].read_bytes() == heads[1].read_bytes()
    assert words(open_review(name="third", seed=1).next()) != words(asked[0])


def test_no_head_is_scored_on_a_sentence_that_it_has_learned(open_review, monkeypatch):
    learned, scored, noisy = {}, [], set()
    learn_noisy, learn_answers, tag = (
        learner.Learner.learn_noisy,
        learner.Learner.learn_answers,
        rounds.tag,
    )

    def watch_noisy(self, passages, *more):
        noisy.update(passage.words for passage in passages)
        return learn_noisy(self, passages, *more)

    def watch_answers(self, start, lessons):
        head = learn_answers(self, start, lessons).twin()
        taught = (*lessons.answers, *lessons.decided, *lessons.noisy)
        learned[head] = {passage.words for passage in taught}
        return head

    def watch_tag(head, texts):
        scored.append({text.words for text in texts})
        assert not scored[-1] & (learned[head] | noisy)
        return tag(head, texts)

    monkeypatch.setattr(learner.Learner, "learn_noisy", watch_noisy)
    monkeypatch.setattr(learner.Learner, "learn_answers", watch_answers)
    monkeypatch.setattr(rounds, "tag", watch_tag)
    review = open_review()
    asked = answer_next(review, GOLD, 13)
    assert review.estimate().sentences == 4
    assert {words(doc) for doc in asked[::4]} <= scored[-1] | scored[-2]
    review.finish()
    assert set(map(words, asked)) <= [*learned.values()][-1]


def test_rounds_in_the_background_keep_no_sentence_waiting(open_review, monkeypatch):
    learn_answers, may_train = learner.Learner.learn_answers, threading.Event()
    monkeypatch.setattr(
        learner.Learner, "learn_answers", lambda *a: may_train.wait() and learn_answers(*a)
    )
    with open_review(background=True) as review:
        assert all(doc.user_data["noisyner_is_check"] for doc in answer_next(review, GOLD, 3))
        may_train.set()
        wait_until(lambda: review.status().rounds)
        may_train.clear()
        assert not any(doc.user_data["noisyner_is_check"] for doc in answer_next(review, GOLD, 3))
        may_train.set()
        wait_until(lambda: review.estimate().curve[-1].words == review.status().words)
        assert review.estimate().curve[0].words == 0
    assert "noisyner-review" not in [thread.name for thread in threading.enumerate()]


def test_an_encoder_that_cannot_load_is_reported_and_answers_are_still_taken(tmp_path):
    with api.Review(DOCS, tmp_path, encoder=tmp_path / "absent", background=True) as review:
        wait_until(lambda: review.status().stage == "failed")
        assert "absent" in review.status().error
        answer_next(review, GOLD, 2)
        assert review.status().answers == 2


def test_text_with_no_labels_is_learned_from_the_answers_alone(open_review):
    review = open_review([Doc(doc.vocab, words(doc)) for doc in DOCS])
    with pytest.raises(api.NoisyNerError, match="No entity is known"):
        review.finish()
    answer_next(review, GOLD, 20)
    assert review.estimate().labels.f1 == 0 < review.estimate().model.f1
    assert all(doc.has_annotation("ENT_IOB") for doc in read(review.finish().repaired))


@pytest.mark.parametrize("n_answers", [0, 2, 3, 5])
def test_the_offered_command_runs_however_much_is_answered(open_review, monkeypatch, n_answers):
    """The first two sentences have no entity."""
    monkeypatch.setattr(learner, "FEWEST_STEPS", 2)
    review = open_review(DOCS[:5])
    for doc in DOCS[:n_answers]:
        review.answer(doc)
    words = shlex.split(review.finish().command)[1:]
    noisyner(*words, "--training.max_steps", "2")
    assert spacy.load(review.folder / "fine-tuned/model-best").get_pipe("noisy_ner").labels


def test_one_answer_teaches_a_new_type(open_review):
    review = open_review()
    card = review.next_card()
    answer = [(start, end, "NEW") for start, end, _ in GOLD[card.words][:1]] + GOLD[card.words][1:]
    review.save(card.key, answer)
    nlp = review.finish().load()
    assert entities(nlp(Doc(nlp.vocab, card.words))) == answer


def test_a_large_corpus_is_worked_from_a_pool_that_changes(open_review, monkeypatch):
    monkeypatch.setattr(rounds, "POOL_WORDS", 200)
    monkeypatch.setattr(rounds, "FRESH_WORDS", 50)
    review, pools = open_review(), []
    for n in (1, 14):
        answer_next(review, GOLD, n)
        pools.append(set(review._choice.suggestions))
    assert pools[1] - pools[0] and max(map(len, pools)) < len(GOLD) / 3
    assert len(read(review.finish().repaired)) == len(DOCS)


def test_a_decision_holds_for_every_mention_and_the_rest_is_repaired(open_review):
    review = open_review()
    asked = set(map(words, answer_next(review, GOLD, 12)))
    missed = {fix.suggested[0].text: fix for fix in review.fixes() if fix.kind == "missed"}
    assert review.decide(missed["Ann"].key, "accept").verdict == "accept"
    review.decide(missed["Rome"].key, "reject")
    review.decide(missed["Oslo"].key, "edit", [("Oslo", "CITY")])
    review.decide(missed["Cy"].key, "reject")
    review.decide(missed["Cy"].key, None)
    for text, message in [("Paris", "not in the text"), ("Osl", "whole words")]:
        with pytest.raises(api.InputError, match=message):
            review.decide(missed["Oslo"].key, "edit", [(text, "CITY")])
    with pytest.raises(api.InputError, match="No finding"):
        review.decide("key", "accept")

    again = open_review()
    decided = {fix.key: (fix.verdict, fix.edited) for fix in again.fixes() if fix.verdict}
    assert len(decided) == 3 and decided[missed["Oslo"].key] == ("edit", (Name("Oslo", "CITY"),))
    found = {name: set() for name in ("Ann", "Rome", "Oslo", "Cy")}
    for before, after in zip(DOCS, read(again.finish().repaired), strict=True):
        if words(after) in asked:
            assert entities(after) == GOLD[words(after)]
            continue
        for token in (token for token in before if token.text in found and not token.ent_type):
            found[token.text].add(after[token.i].ent_type_)
    assert "PER" in found.pop("Cy")
    assert found == {"Ann": {"PER"}, "Rome": {""}, "Oslo": {"CITY"}}


def test_an_answer_on_other_tokens_reaches_the_repaired_corpus(open_review):
    vocab = DOCS[0].vocab
    review = open_review([*DOCS, Doc(vocab, ["in", "Rome-West"], ents=["O", "O"])])
    spaces = [True, False, False]
    review.answer(Doc(vocab, ["in", "Rome", "-West"], spaces, ents=["O", "B-LOC", "O"]))
    assert [span.text for span in read(review.finish().repaired)[-1].ents] == ["Rome"]
