"""How long a reviewer waits, and the memory that a review takes, with rounds in the background.

    python benchmarks/review_speed.py DATA_DIR --sentences 100000

The corpus is Wikigold's noisy sentences over and over, each made distinct by a number at its end.
No features are kept from earlier runs. Once there is a model, a sentence is answered with its
original labels every half second, up to 1,400 words. Needs a Unix system.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path
from statistics import median

from command import RESULTS, save_entry

SECONDS_TO_ANSWER = 0.5
WORDS = 1400


def clocks() -> tuple[float, float]:
    return time.monotonic(), time.process_time()


def since(name: str, start: tuple[float, float]) -> dict[str, float]:
    seconds, cpu_seconds = (now - then for now, then in zip(clocks(), start, strict=True))
    return {f"{name}_s": seconds, f"{name}_cpu_s": cpu_seconds}


def measure(train: Path, folder: Path) -> dict[str, float]:
    start = clocks()
    # The import is part of the wait.
    from spacy_noisyner import api

    rounds: list[dict[str, float]] = []

    class TimedReview(api.Review):
        def _round(self) -> None:
            began = clocks()
            super()._round()
            rounds.append(since("longest_round", began))

    with TimedReview(train, folder, background=True) as review:
        card, waits = review.next_card(), []
        figures = since("first_sentence", start)
        while not rounds:
            if error := review.status().error:
                sys.exit(error)
            time.sleep(SECONDS_TO_ANSWER)
        figures |= since("first_model", start)
        while card and review.status().words < WORDS:
            entities = review._sentences.labelled(card.key).entities
            began = time.monotonic()
            review.save(card.key, entities)
            card = review.next_card()
            waits.append(1000 * (time.monotonic() - began))
            time.sleep(SECONDS_TO_ANSWER)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return figures | {
        **max(rounds[1:], key=lambda each: each["longest_round_s"]),
        "median_round_s": median(each["longest_round_s"] for each in rounds[1:]),
        "median_next_ms": median(waits),
        "longest_next_ms": max(waits),
        "peak_gb": peak * (1 if sys.platform == "darwin" else 1024) / 1e9,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--sentences", type=int, default=100_000)
    parser.add_argument("--json", type=Path, default=RESULTS / "review_speed.json")
    args = parser.parse_args()
    columns = (args.data_dir / "panel/wikigold/train.conll").read_text(encoding="utf-8")
    numbered = zip(range(args.sentences), cycle(columns.strip("\n").split("\n\n")))
    with tempfile.TemporaryDirectory() as work:
        os.environ["NOISYNER_CACHE"] = work
        with (train := Path(work, "train.conll")).open("w", encoding="utf-8") as stream:
            stream.writelines(f"{sentence}\n{number} O\n\n" for number, sentence in numbered)
        figures = {k: round(v, 2) for k, v in measure(train, Path(work, "review")).items()}
    for name, figure in figures.items():
        print(f"{name:24}{figure:10.2f}")
    save_entry(str(args.sentences), figures, args.json)


if __name__ == "__main__":
    main()
