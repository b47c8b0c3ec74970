"""The audit of 100,000 made-up sentences, and its report in Chromium.

    python benchmarks/report_scale.py

The result goes to benchmarks/results/report_scale.json.
"""

import random
import shutil
import string
import tempfile
import time
from pathlib import Path

import srsly
from command import RESULTS, noisyner, save
from playwright.sync_api import sync_playwright

N_SENTENCES, N_NAMES, N_WORDS = 100_000, 40_000, 18
SHARE_MISSED = 0.3


def write_corpora(folder: Path) -> None:
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(N_NAMES)]
    labelled, predicted = [], []
    for _ in range(N_SENTENCES):
        first, last = (word.title() for word in rng.choices(words, k=2))
        text = " ".join([first, *rng.choices(words[:5000], k=N_WORDS), last])
        places = (0, len(first), "PER"), (len(text) - len(last), len(text), "LOC")
        spans = [dict(zip(("start", "end", "label"), place, strict=True)) for place in places]
        predicted.append({"text": text, "spans": spans})
        labelled.append({"text": text, "spans": [s for s in spans if rng.random() > SHARE_MISSED]})
    srsly.write_jsonl(folder / "train.jsonl", labelled)
    srsly.write_jsonl(folder / "found.jsonl", predicted)


def time_page(file: Path) -> dict[str, float]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        page = browser.new_page(offline=True)
        started = time.monotonic()
        page.goto(file.as_uri())
        page.evaluate("new Promise(requestAnimationFrame)")
        return {"open_seconds": time.monotonic() - started}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_corpora(folder := Path(name))
        inputs = folder / "train.jsonl", "--predictions", folder / "found.jsonl"
        cost = noisyner("audit", *inputs, "-o", folder / "audit")
        page = folder / "audit/report.html"
        result = {
            "audit_cpu_seconds": cost.cpu_seconds,
            "peak_gb": cost.peak_bytes / 1e9,
            "page_mb": page.stat().st_size / 1e6,
        }
        save(result | time_page(page), RESULTS / "report_scale.json")


if __name__ == "__main__":
    main()
