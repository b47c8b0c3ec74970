"""The report, driven in a browser."""

import zipfile

import pytest
import spacy
from spacy.training import Example

from spacy_noisyner.audit import audit
from spacy_noisyner.cli.convert import convert
from spacy_noisyner.corpus.writing import write_docs
from spacy_noisyner.report import decisions, render_report
from spacy_noisyner.scoring.comparison import System, compare
from tests.browser import chromium, needs_chromium, opened
from tests.corpus.support import labelled, run
from tests.marked import marked

pytestmark = needs_chromium

PAIRS = [
    *[("[The|PER] end of Rome", "The end of [Rome|LOC]")] * 3,
    *[("in New [York|LOC]", "in [New York|LOC]")] * 2,
    ("Rome won", "[Rome|PER] won"),
    ("[Oslo|PER] is cold", "[Oslo|LOC] is cold"),
    ('ask =cmd, "Ö"', 'ask [=cmd, "Ö"|PER]'),
]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def write_report(folder, pairs, lang="en", title="Audit"):
    docs, found = ([marked(text, lang) for text in side] for side in zip(*pairs, strict=True))
    examples = [Example(*pair) for pair in zip(found, docs, strict=True)]
    page = render_report(
        title,
        lang,
        comparison=compare([System("model", examples), System("term list", examples)], set()),
        metrics=[{"step": 5, "phase": "warm-up", "loss": 0.5}],
        audit=audit(docs, predictions=found, lang=lang),
    )
    (folder / "report.html").write_bytes(page)
    return folder / "report.html"


def listed(page):
    return page.locator(".group .note + .sentence mark").all_inner_texts()


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.press("Control+a")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def download(page, path):
    with page.expect_download() as started:
        page.keyboard.press("d")
    started.value.save_as(path)
    return path


def test_filter_decide_download_and_feed_the_file_back_in(browser, tmp_path):
    with opened(browser, write_report(tmp_path, PAIRS)) as page:
        page.select_option("[name=kind]", "spurious")
        assert listed(page) == ["The"]
        page.keyboard.type("ja")
        page.select_option("[name=kind]", "")
        page.select_option("[name=label]", "LOC")
        assert sorted(listed(page)) == ["New York", "Oslo", "Rome"]
        page.select_option("[name=label]", "")
        for text, keys in ("york", "a"), ("oslo", "aur"), ("CMD", "a"), ("end of", "ja"):
            search(page, text)
            page.keyboard.type(keys)
        page.reload()
        assert page.inner_text("#status").startswith("4 accepted · 1 rejected")
        fixes = download(page, tmp_path / "corrections.zip")

    assert "'=cmd" in zipfile.ZipFile(fixes).read("missing.csv").decode("utf-8-sig")
    write_docs([marked(text) for text, _ in PAIRS[2:]], train := tmp_path / "train.spacy")
    run(convert, train, "--corrections", fixes, "-o", tmp_path / "mended.spacy")
    assert labelled(tmp_path / "mended.spacy") == [
        "The end of [Rome|LOC]",
        *["in [New York|LOC]"] * 2,
        "[Rome|LOC] won",
        "[Oslo|PER] is cold",
        'ask [=cmd, "Ö"|PER]',
    ]
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_corrector").from_disk(fixes)
    assert [span.label_ for span in nlp("to Rome").ents] == ["LOC"]


def test_two_fixes_that_contradict_cannot_both_be_accepted(browser, tmp_path):
    with opened(browser, write_report(tmp_path, PAIRS)) as page:
        search(page, "Rome")
        page.keyboard.type("aa")
        assert page.inner_text("#status").startswith("1 accepted · 1 rejected")
        fixes = download(page, tmp_path / "corrections.zip")
    assert zipfile.ZipFile(fixes).read("missing.csv").decode("utf-8-sig").split() == [
        "text,label",
        "Rome,PER",
    ]


def test_users_text_stays_text(browser, tmp_path):
    script = "</script><!--<script>document.title='x'</script>"
    label = '"><img src=x>'
    pairs = [(f"[a|{label}] {script} b", f"[a|{label}] [{script}|{label}] b")]
    with opened(browser, write_report(tmp_path, pairs, title=script)) as page:
        assert (page.title(), page.inner_text("h1"), listed(page)) == (script, script, [script])
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
        assert page.inner_text("#types tr:nth-child(2) th") == label


def test_chinese_fits_a_phone(browser, tmp_path):
    text = "患者因" + "反复" * 100 + "头痛入院，予" + "x" * 200 + "[发热|疾病和诊断]。"
    file = write_report(tmp_path, [(text, text.replace("头痛", "[头痛|疾病和诊断]"))], "zh")
    with opened(browser, file, width=320) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert page.inner_text(".sentence:lang(zh) mark") == "头痛"


def test_a_long_list_is_drawn_in_parts_and_says_what_it_leaves_out(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(decisions, "MOST_GROUPS", 70)
    pairs = [(f"[Ann|PER] met Cy{i}", f"[Ann|PER] met [Cy{i}|PER]") for i in range(80)]
    with opened(browser, write_report(tmp_path, pairs)) as page:
        assert "Strings: 80. This page has the worst 70" in page.inner_text("#findings")
        assert len(listed(page)) == 50
        page.keyboard.type("j" * 51)
        assert len(listed(page)) == 70
