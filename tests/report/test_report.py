"""The report, driven in a browser."""

import json
from pathlib import Path

import pytest
from spacy.training import Example

from spacy_noisyner.audit import audit
from spacy_noisyner.report import findings, render_report
from spacy_noisyner.scoring.comparison import System, compare
from tests.browser import chromium, needs_chromium, opened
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
    return page.locator("#findings .note + .sentence mark").all_inner_texts()


def test_findings_are_listed_by_string_and_point_to_the_review(browser, tmp_path):
    with opened(browser, write_report(tmp_path, PAIRS)) as page:
        assert sorted(listed(page)) == ['=cmd, "Ö"', "New York", "Oslo", "Rome", "Rome", "The"]
        rome = page.locator("#findings li", has_text="no entity → Rome LOC")
        assert "Found in 3 of 4 places" in rome.inner_text()
        assert rome.locator(".sentence").all_inner_texts() == ["The end of Rome"] * 3
        assert "noisyner review" in page.inner_text("#findings")


def test_a_click_on_a_confusion_shows_its_sentences(browser, tmp_path):
    with opened(browser, write_report(tmp_path, PAIRS)) as page:
        shown = page.locator("#confusions .cell:visible")
        assert not shown.count()
        seen = {}
        for link in page.locator("#confusions td a").all():
            link.click()
            seen[shown.locator("h3").inner_text()] = shown.locator(".sentence").all_inner_texts()
    assert seen == {
        "LOC, with a wrong boundary: 2": ["in New York"],
        "PER, found as LOC: 1": ["Oslo is cold"],
        "PER, missed: 3": ["The end of Rome"],
        "No entity, found as LOC: 3": ["The end of Rome"],
        "No entity, found as PER: 2": ["Rome won", 'ask =cmd, "Ö"'],
    }


def test_a_released_summary_gives_its_counts_without_examples(browser, tmp_path):
    summary = Path(__file__).parents[1] / "released/76f4895/run/summary.json"
    dev = json.loads(summary.read_bytes())["dev"]
    (file := tmp_path / "report.html").write_bytes(render_report("Old", "en", comparison=dev))
    with opened(browser, file) as page:
        counts = page.locator("#confusions tr:not(:last-child) td").all_inner_texts()
        assert sum(int(count) for count in counts if count) == sum(dev["entities"].values())
        assert not page.locator("#confusions a").count()


def test_users_text_stays_text(browser, tmp_path):
    script = "</script><!--<script>document.title='x'</script>"
    label = '"><img src=x>'
    pairs = [(f"[a|{label}] {script} b", f"[a|{label}] [{script}|{label}] b")]
    with opened(browser, write_report(tmp_path, pairs, title=script)) as page:
        assert (page.title(), page.inner_text("h1"), listed(page)) == (script, script, [script])
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 0)
        assert page.inner_text("#types tr:nth-child(2) th") == label


def test_chinese_fits_a_phone(browser, tmp_path):
    text = "患者因" + "反复" * 100 + "头痛入院，予" + "x" * 200 + "[发热|疾病和诊断]。"
    file = write_report(tmp_path, [(text, text.replace("头痛", "[头痛|疾病和诊断]"))], "zh")
    with opened(browser, file, width=320) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert page.inner_text("#findings .sentence:lang(zh) mark") == "头痛"


def test_a_long_list_says_what_it_leaves_out(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(findings, "MOST_GROUPS", 70)
    pairs = [(f"[Ann|PER] met Cy{i}", f"[Ann|PER] met [Cy{i}|PER]") for i in range(80)]
    with opened(browser, write_report(tmp_path, pairs)) as page:
        assert "Strings: 80. This page has the worst 70" in page.inner_text("#findings")
        assert len(listed(page)) == 70
