"""The review page, driven in Chromium."""

import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from unittest import mock
from urllib.parse import urlsplit

import pytest
import spacy
from playwright.sync_api import expect

from spacy_noisyner import api
from spacy_noisyner.errors import OutputError
from spacy_noisyner.review.store import Store
from tests.browser import chromium, needs_chromium
from tests.corpus.support import save
from tests.review.served import Tab, answers, serving, untrained, window
from tests.review.support import wait_until

pytestmark = needs_chromium

SENTENCE = "Dr Ann [Lee|PER] left New York for [Rome|LOC] and [Oslo|LOC]"
THREE = [f"[{name}|PER] met us" for name in ("Ann", "Bob", "Cy")]
LEFT, RIGHT = "ArrowLeft", "ArrowRight"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def context(browser):
    with window(browser) as context:
        yield context


@pytest.fixture
def open_review(context, tmp_path):
    with ExitStack() as stack:

        def start(texts, lang="en"):
            review = stack.enter_context(untrained(tmp_path / "review", texts, lang))
            return review, Tab(context, stack.enter_context(serving(review)).address)

        yield start


def test_the_keyboard_adds_resizes_retypes_removes_and_undoes(open_review):
    review, tab = open_review([SENTENCE])
    tab.press(RIGHT, RIGHT, RIGHT, f"Alt+{LEFT}")
    assert tab.shown().startswith("Dr [Ann Lee|PER] left")
    tab.press(f"Shift+{RIGHT}")
    assert tab.shown().startswith("Dr [Ann Lee left|PER] New")
    tab.press(f"Shift+{LEFT}", "j", f"Shift+{RIGHT}", "1", "j", "j", "k", "2")
    assert tab.shown() == "Dr [Ann Lee|PER] left [New York|LOC] for [Rome|PER] and [Oslo|LOC]"
    tab.press("u", RIGHT, " ", RIGHT, "Backspace")
    assert tab.shown().endswith("for [Rome|LOC] [and|PER] Oslo")
    tab.press(LEFT, " ", "Enter")
    assert answers(review) == [[("Ann Lee", "PER"), ("New York", "LOC"), ("Rome", "LOC")]]
    expect(tab["#purpose"]).to_contain_text("No sentence is left")


def test_the_mouse_does_the_same_and_no_word_moves_under_it(open_review):
    review, tab = open_review([SENTENCE])
    place = tab.word(9).bounding_box()
    tab.drag(tab["mark .edge.start"].first, tab.word(1))
    tab.drag(tab.word(5), tab.word(4))
    tab.word(7).click()
    tab.word(0).click()
    assert tab.shown() == "[Dr|LOC] [Ann Lee|PER] left [New York|LOC] for Rome and [Oslo|LOC]"
    assert tab.word(9).bounding_box() == pytest.approx(place, abs=0.5)
    tab["#undo"].click()
    tab["#sentence .tag"].last.click()
    tab["#types button"].get_by_text("PER").click()
    tab.press("Enter")
    assert answers(review) == [[("Ann Lee", "PER"), ("New York", "LOC"), ("Oslo", "PER")]]


def test_skip_undo_and_going_back_to_an_earlier_answer(open_review):
    review, tab = open_review(THREE)
    first = tab.shown()
    tab.press("Enter")
    second = tab.shown()
    tab.press("s", "u")
    assert (tab.shown(), review.status().skipped) == (second, 0)
    tab.press("s", LEFT, "1")
    third = tab.shown()
    tab.press("b", "b")
    assert tab.shown() == first
    tab.press(RIGHT, "Delete", "Enter")
    assert (answers(review), tab.shown()) == ([[]], third)
    tab["#history .skipped"].click()
    expect(tab["#purpose"]).to_contain_text("skipped")
    tab.press("Escape")
    assert tab.shown() == third
    expect(tab["#counts"]).to_have_text("1 sentence · 3 words · 1 skipped")


def test_a_key_that_is_held_down_answers_one_sentence(open_review):
    review, tab = open_review(THREE)
    for _ in range(3):
        tab.page.keyboard.down("Enter")
        expect(tab["#card"]).to_have_attribute("aria-busy", "false")
    assert len(answers(review)) == 1


def test_thirty_types_and_a_long_sentence_fit_a_small_laptop(open_review):
    words = (f"[Word{i}|LONG_TYPE_NAME_{i:02}] and then" for i in range(30))
    review, tab = open_review([" ".join(words)])
    tab.page.set_viewport_size({"width": 1024, "height": 550})
    for selector in "#save", "#finish", "#other-type", '[data-i="0"]':
        expect(tab[selector]).to_be_in_viewport(ratio=0.9)
    tab.press(LEFT, "0")
    expect(tab.word(89)).to_be_in_viewport(ratio=0.9)
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 1024
    tab.press(LEFT, "t", "_", "2", "7", "Enter")
    assert not answers(review)
    tab.press("Enter")
    assert answers(review)[0][-2:] == [("and", "LONG_TYPE_NAME_27"), ("then", review.labels[9])]


def test_with_no_type_yet_a_click_asks_for_one(open_review):
    review, tab = open_review(["We met Ann"])
    tab.word(2).click()
    tab.page.keyboard.type("Person")
    tab.press("Enter")
    expect(tab["#sentence .tag"]).to_have_text("Person")
    tab.press("Enter")
    assert answers(review) == [[("Ann", "Person")]]


def test_text_and_type_names_stay_text(open_review):
    hostile = '"><img/src=x/onerror=alert(1)>'
    review, tab = open_review([f"[Ann|{hostile}] <script>alert(1)</script> &amp; b"])
    tab.press(LEFT, "t")
    tab.page.keyboard.type("<b>__proto__")
    tab.press("Enter")
    expect(tab["#sentence .tag"]).to_have_text([hostile, "<b>__proto__"])
    assert "] <script>alert(1)</script> &amp; [b|" in tab.shown()
    tab.press("Enter")
    expect(tab["#history"]).to_have_text("Ann <script>alert(1)</script> &amp; b")
    assert tab["body img, body script, #types b"].count() == 0
    assert answers(review) == [[("Ann", hostile), ("b", "<b>__proto__")]]


def test_chinese_is_marked_by_character_also_after_an_emoji(open_review):
    review, tab = open_review(["😀𠮷因头痛[发热|疾病和诊断]入院"], "zh")
    tab.drag(tab.word(3), tab.word(4))
    assert tab.shown() == "😀𠮷因[头痛|疾病和诊断][发热|疾病和诊断]入院"
    first, second = (tag.bounding_box() for tag in tab["#sentence:lang(zh) .tag"].all())
    assert first["x"] + first["width"] <= second["x"]
    tab.press("Enter")
    assert answers(review) == [[("头 痛", "疾病和诊断"), ("发 热", "疾病和诊断")]]


@pytest.mark.parametrize("lang", ["ar", "xx"])
def test_arrows_follow_right_to_left_text_and_keys_work_on_its_layout(open_review, lang):
    review, tab = open_review(["زار أحمد علي [القاهرة|LOC] أمس"], lang)
    assert tab.word(0).bounding_box()["x"] > tab.word(1).bounding_box()["x"]
    tab.press(LEFT, LEFT, f"Shift+{LEFT}")
    tab["body"].dispatch_event("keydown", {"key": "١", "code": "Digit1"})
    tab.press(LEFT, "Delete")
    tab["body"].dispatch_event("keydown", {"key": "ع", "code": "KeyU"})
    tab.press("Enter")
    assert answers(review) == [[("أحمد علي", "LOC"), ("القاهرة", "LOC")]]


def test_a_documents_sentence_comes_between_its_neighbours(open_review):
    texts = [f"On day {i} we all met [Ann|PER] in the old town." for i in range(8)]
    _, tab = open_review([" ".join(texts)])
    expect(tab["#purpose"]).to_contain_text("random check")
    assert "[" not in tab.shown()
    while (day := int(tab.shown().split()[2])) in (0, 7):
        tab.press("s")
    expect(tab["#before"]).to_contain_text(f"On day {day - 1} ")
    expect(tab["#after"]).to_contain_text(f"On day {day + 1} ")


def test_a_second_tab_follows_and_never_replaces_an_answer_unasked(open_review, context):
    review, one = open_review(THREE)
    two = Tab(context, one.page.url)
    one.press("Enter")
    expect(two["#sentence"]).to_have_text(one["#sentence"].text_content())
    two.press(RIGHT, "Delete")
    one.press("Enter")
    two.press("Enter")
    expect(two["#purpose"]).to_contain_text("Another tab gave a different answer")
    assert [len(answer) for answer in answers(review)] == [1, 1]
    two.press("Enter")
    assert [len(answer) for answer in answers(review)] == [1, 0]


def test_a_change_never_replaces_another_tabs_change_unasked(open_review, context):
    review, one = open_review(THREE)
    one.press("Enter")
    two = Tab(context, one.page.url)
    two.press("b")
    one.press("b", LEFT, "1", "Enter")
    two.press(RIGHT, "Delete", "Enter")
    expect(two["#purpose"]).to_contain_text("Another tab gave a different answer")
    assert [len(answer) for answer in answers(review)] == [2]
    two.press("Enter")
    assert answers(review) == [[]]
    two.press("u", "Enter")
    assert answers(review) == [[]]


def test_two_tabs_each_keep_their_own_unsent_answer(open_review, context):
    review, one = open_review(THREE)
    two = Tab(context, one.page.url)
    two.press(RIGHT, "Delete")
    with mock.patch.object(Store, "add", side_effect=OutputError("The disk is full.")):
        for tab in one, two:
            tab.page.keyboard.press("Enter")
            expect(tab["#trouble"]).to_contain_text("is kept")
    for tab in one, two:
        expect(tab["#card"]).to_have_attribute("aria-busy", "false")
    purposes = [tab["#card"].get_attribute("data-purpose") for tab in (one, two)]
    assert sorted(purposes) == ["conflict", "teach"] and len(answers(review)) == 1


def test_on_a_full_disk_the_page_waits_with_the_answer(open_review):
    review, tab = open_review(THREE)
    first = tab.shown()
    with mock.patch.object(Store, "add", side_effect=OutputError("The disk is full.")):
        tab.page.keyboard.press("Enter")
        expect(tab["#trouble"]).to_contain_text("The disk is full. Your last answer is kept")
        assert tab.shown() == first
    expect(tab["#history li"]).to_have_count(1)
    expect(tab["#trouble"]).to_be_hidden()
    assert len(answers(review)) == 1


def test_an_unsent_answer_outlives_its_tab(context, tmp_path):
    with untrained(tmp_path, THREE) as review:
        with serving(review) as server:
            tab = Tab(context, server.address)
        tab.press(LEFT, "1")
        tab.page.keyboard.press("Enter")
        expect(tab["#trouble"]).to_contain_text("kept in this browser")
        tab.page.close()
        with serving(review, urlsplit(server.address).port) as server:
            Tab(context, server.address)
        assert [answer[-1] for answer in answers(review)] == [("us", "PER")]


@contextmanager
def command(*arguments):
    words = [sys.executable, "-m", "spacy_noisyner", "review", *arguments, "--no-browser"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, next(line for line in process.stdout if "http://" in line).split()[-1]
        finally:
            process.kill()


def test_after_a_kill_the_same_command_goes_on_and_the_old_tab_too(context, bert, tmp_path):
    texts = save(tmp_path / "texts.txt", "Ann met us\nWe saw Ann\nAnn is near\n")
    terms = save(tmp_path / "terms.csv", "term,label\nAnn,PER\n")
    arguments = texts, "--terms", terms, "--encoder", bert, "-o", tmp_path / "review"
    with command(*arguments) as (_, address):
        old = Tab(context, address)
        old.press("Enter", RIGHT, "1")
    expect(old["#trouble"]).to_contain_text("The server is gone")
    kept = old.shown()
    old.page.keyboard.press("Enter")
    expect(old["#trouble"]).to_contain_text("kept in this browser")
    with command(*arguments) as (process, new_address):
        assert new_address != address
        new = Tab(context, new_address)
        for tab in new, old:
            expect(tab["#counts"]).to_have_text("2 sentences · 6 words")
            expect(tab["#card"]).to_have_attribute("aria-busy", "false")
            expect(tab["#trouble"]).to_be_hidden()
        old.press("b")
        assert old.shown() == kept
        process.send_signal(signal.SIGINT)
        assert "the same command goes on" in process.stdout.read()
        assert process.wait() == 0


@pytest.fixture(scope="module")
def learning(corpus, bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("learning")
    with (
        api.Review(corpus / "train.spacy", folder, encoder=bert, background=True) as review,
        serving(review) as server,
    ):
        wait_until(lambda: review.status().rounds or review.status().error)
        yield review, server.address


def test_check_sentences_give_scores_with_intervals_and_a_curve(learning, context):
    review, address = learning
    tab = Tab(context, address)
    expect(tab["#basis"]).to_contain_text("Scores come once")
    tab.press(LEFT, LEFT, "1", "Enter")
    wait_until(lambda: review.status().rounds > 1 and review.status().stage == "ready")
    estimate = review.estimate()
    for name, score in ("labels", estimate.labels), ("model", estimate.model):
        expect(tab[f"#scores .{name} small"]).to_have_text(
            f"{score.low * 100:.0f} to {score.high * 100:.0f}"
        )
    expect(tab["#curve circle"]).to_have_count(len(estimate.curve))
    expect(tab["#basis"]).to_contain_text("1 entity in 1 check. That is few")
    expect(tab["#levelled"]).to_be_hidden()
    with mock.patch.object(review, "estimate", lambda: replace(estimate, has_levelled=True)):
        tab.page.reload()
        expect(tab["#levelled"]).to_be_visible()
    review.undo()


def test_findings_are_accepted_rejected_edited_and_taken_back(learning, context):
    review, address = learning
    other, tab = review.add_label("GPE"), Tab(context, address)
    tab.press("f")
    expect(tab["#fixes li"].nth(2)).to_be_visible()
    tab.press("a", "r", "a", "u")
    expect(tab["#fixes li"].nth(2)).to_have_attribute("aria-current", "true")
    expect(tab["#fixes [aria-pressed=true]"]).to_have_text(["Accepted", "Rejected"])
    tab.press("e")
    words = tab["#edit-rows input"].first.input_value()
    tab["#edit-rows input"].first.fill("Paris")
    tab.press("Enter")
    expect(tab["#edit-error"]).to_contain_text("Paris")
    tab["#edit-rows input"].first.fill(words)
    tab["#edit-rows select"].first.select_option(other)
    tab["#edit-rows select"].first.press("Enter")
    expect(tab["#edit-dialog"]).to_be_hidden()
    decided = {fix.verdict: fix for fix in review.fixes() if fix.verdict}
    assert sorted(decided) == ["accept", "edit", "reject"]
    assert (decided["edit"].edited[0].text, decided["edit"].edited[0].label) == (words, other)
    tab.page.reload()
    tab["#show-findings"].click()
    tab["[name=verdict]"].select_option("edit")
    expect(tab["#fixes .outcome"]).to_have_text([re.compile(f"^{words}GPE")])
    tab["[name=search]"].fill("no such name")
    expect(tab["#fixes li"]).to_have_count(0)


def test_the_box_tries_the_model_and_finish_writes_it(learning, context):
    review, address = learning
    tab = Tab(context, address)
    tab["#finish"].click()
    expect(tab["#finish-title"]).to_have_text("The model is written", timeout=120_000)
    paths = tab["#finished dd"].all_inner_texts()
    names = "model-best", "reviewed.spacy", "repaired.spacy", "report.html"
    assert paths == [str(review.folder / name) for name in names]
    expect(tab["#command"]).to_contain_text("noisyner train")
    text = "we saw Dee Lee near Oslo ."
    found = [span.text + span.label_ for span in spacy.load(paths[0])(text).ents]
    assert found
    tab.press("Escape", "m")
    tab.page.keyboard.type(text)
    expect(tab["#tried mark"]).to_have_text(found)
