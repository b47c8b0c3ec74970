import random
import string
from dataclasses import fields

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_noisyner.audit import audit
from spacy_noisyner.training.label_rules import LabelRules, SetAside
from tests import toy
from tests.jobs.support import train_recipe
from tests.training.support import marked

ALL = LabelRules(True, True, True)
NAMES = [f"with [Firm{letter}] or {{Name{letter}}}" for letter in string.ascii_letters]
WRONG_THE = ["[The] film ended", "It rained . [The] end", *["at the end of the film"] * 3]
WRONG_JUNE = ["in [June] 1990", "on 3 [June] 2001", "in March 1875", "on 9 May 1999"]


def unknown_words(texts, rules=ALL, lang="en", names=NAMES):
    corpus = list(map(marked, [*names, *texts]))
    left = list(map(SetAside(rules, corpus, lang), corpus))
    for before, after in zip(corpus, left, strict=True):
        assert (after.allowed >= before.allowed).all(), "a label may only widen"
    return [w for p in left for w, row in zip(p.words, p.allowed, strict=True) if row.all()]


def test_a_word_labelled_for_opening_a_sentence_becomes_unknown():
    assert unknown_words(WRONG_THE) == ["The", "The"]
    spanish = ["[Estado] civil casado", "[Estado] general bueno", *["su estado general"] * 2]
    assert unknown_words(spanish, lang="es") == ["Estado", "Estado"]


@pytest.mark.parametrize(
    "texts",
    [
        ["[No] fever", "[Never] smoked", "has [no] fever", "is [not] ill"] * 5,
        ["[No] fever"] * 5 + ["has [no] fever"] * 2 + ["says no fever"] * 9,
        ["[Will] signed", "[Will] left", *["they will sign"] * 9],
        ["[Bill] was late"] * 2 + ["ask [Bill] now"] + ["the bill was late"] * 9,
        ["[Apple] is up"] * 3 + ["an apple is red"] * 2,
        ["[The] film ended", *["at the film"] * 9],
        ["[Ca] was low", "serum [Ca] rose", "[US] is far", "[US] is big", *["to us is"] * 9],
        ["[The New York Times] said", "[The Who] sang", "at [Macy 's]", *["the [Sun] 's"] * 9],
    ],
    ids=[
        "negation",
        "labelled in lower case too",
        "another word",
        "a capital mid-sentence",
        "rarer in lower case",
        "a single slip",
        "symbols and acronyms",
        "articles and possessives",
    ],
)
def test_labels_that_the_corpus_does_not_contradict_stay(texts):
    assert unknown_words(texts) == []


def test_what_makes_up_most_of_a_type_stays():
    assert unknown_words(WRONG_THE, names=["with [Acme]"]) == []
    assert unknown_words(WRONG_THE, names=["with [Acme]"] * 2) == ["The", "The"]


def test_a_name_may_begin_after_such_a_word_unless_it_has_it_mid_sentence():
    texts = [*NAMES, *WRONG_THE, "in {The Hague}", "{The Hague} is", "{The Red Cross} came"]
    hague, cross = map(SetAside(ALL, list(map(marked, texts)), "en"), map(marked, texts[-2:]))
    assert hague.certain_tags.tolist() == [3, 4, 0]
    assert [row.nonzero()[0].tolist() for row in cross.allowed] == [[*range(5)], [3, 4], [4], [0]]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([*WRONG_JUNE, "[Black Monday] came"], ["June", "June"]),
        (["in [June] 1990", "in [July] 1991", "on [Monday] 3"] * 3, []),
        (["ask [April] or [May] or [June] now"] * 3 + ["in June 1990", "in May 1875"] * 9, []),
        (WRONG_JUNE + [f"in [{year}]" for year in range(1900, 1920)], []),
    ],
    ids=["a term list's", "always labelled", "people", "a type for dates"],
)
def test_a_month_becomes_unknown_only_where_others_are_o(texts, expected):
    assert unknown_words(texts) == expected


@pytest.mark.parametrize(
    ("key", "words"),
    [("stop_word_rule", ["The"] * 2), ("edge_rule", ["The"]), ("calendar_rule", ["June"] * 2)],
)
def test_each_key_turns_on_its_own_rule(key, words):
    texts = [*WRONG_THE, *WRONG_JUNE, "[The League] met"]
    assert unknown_words(texts, LabelRules(**{key: True})) == words


def test_the_log_lists_all_that_is_set_aside(caplog):
    caplog.set_level("INFO", "spacy_noisyner")
    texts = [*NAMES, *WRONG_THE, *WRONG_JUNE, "[The League] met"]
    SetAside(ALL, list(map(marked, texts)), "en").log()
    assert [message.split(": ")[1] for message in caplog.messages] == [
        f"{listed}. To learn them as labelled, set training.before_update.{key.name} to false."
        for listed, key in zip(
            ["The (2)", "The League (1)", "June (2)"], fields(LabelRules), strict=True
        )
    ]


def test_a_run_learns_negation_and_its_audit_erases_no_label(make_job, tmp_path, capsys):
    rng, vocab = random.Random(0), Vocab()
    docs = toy.toy_docs(48, seed=1)
    for _ in range(48):
        cue = rng.choice(["no", "not", "never"])
        words = rng.choice([[cue.title(), "ok", "."], ["we", cue, "met", "."]])
        docs.append(Doc(vocab, words, ents=["B-NEG" if w.lower() == cue else "O" for w in words]))
    docs += [Doc(vocab, ["We", "met", "."], ents=["B-PER", "O", "O"])] * 6
    DocBin(docs=docs).to_disk(train := tmp_path / "train.spacy")
    overrides = {"paths.train": str(train), "paths.dev": None, "training.max_epochs": 10}
    overrides["training.before_update.noise"] = "little"

    nlp = spacy.load(train_recipe(make_job(tmp_path / "run", overrides)))

    assert "is O in lower case: We (6)." in capsys.readouterr().out
    found = [(span.text, span.label_) for span in nlp("Never ok .").ents + nlp("we not met .").ents]
    assert found == [("Never", "NEG"), ("not", "NEG")]
    forgetful = [doc.copy() for doc in docs]
    for doc in forgetful[-6:]:
        doc.set_ents([])
    for result in (audit(train, model=tmp_path / "run"), audit(train, predictions=forgetful)):
        repaired = list(result.repaired())[48:]
        assert [[e.label_ for e in doc.ents] for doc in repaired] == [["NEG"]] * 48 + [["PER"]] * 6
