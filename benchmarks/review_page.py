"""How long the review page keeps a user waiting, in Chromium.

    python benchmarks/review_page.py [TRAIN and the flags of `noisyner review`]

The default is the sample. The encoder must be downloaded, and its features are computed afresh.
Every sentence is saved as it comes. The result goes to benchmarks/results/review_page.json.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from command import RESULTS, save_entry
from playwright.sync_api import Page, sync_playwright

SAMPLE = Path(__file__).parents[1] / "assets/sample"
N_ANSWERS, PAUSE_MS = 30, 300
STATUS = (
    "async () => (await (await fetch('api/status', {method: 'POST', body: '{}'})).json()).status"
)
# From the key to the frame that has the next sentence.
ANSWER = """() => new Promise((resolve) => {
    const sentence = document.getElementById("sentence"), started = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now() - started));
    }).observe(sentence, { childList: true });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
})"""


def measure(page: Page, server: subprocess.Popen, started: float) -> dict[str, float]:
    page.goto(next(line for line in server.stdout if "http://" in line).split()[-1])
    page.wait_for_selector(".word")
    result = {"first_sentence_seconds": time.monotonic() - started}
    page.wait_for_selector("[data-stage=ready]", timeout=0)
    result["first_model_seconds"] = time.monotonic() - started
    waits = []
    while len(waits) < N_ANSWERS:
        is_training = page.evaluate(STATUS)["stage"] in ("training", "encoding")
        wait = page.evaluate(ANSWER)
        waits += [wait] * is_training
        page.wait_for_timeout(PAUSE_MS)
    return result | {"next_median_ms": statistics.median(waits), "next_longest_ms": max(waits)}


def main() -> None:
    arguments = sys.argv[1:] or [SAMPLE / "train.txt", "--terms", SAMPLE / "terms.csv"]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
        ).new_page()
        command = [sys.executable, "-m", "spacy_noisyner", "review", *arguments, "--no-browser"]
        started = time.monotonic()
        with subprocess.Popen(
            [*command, "-o", Path(folder, "review")],
            env=os.environ | {"NOISYNER_CACHE": folder},
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            try:
                result = measure(page, server, started)
            finally:
                server.kill()
    result["load_average"] = os.getloadavg()[0]
    print(result)
    save_entry(Path(arguments[0]).name, result, RESULTS / "review_page.json")


if __name__ == "__main__":
    main()
