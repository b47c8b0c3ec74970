"""The speed of prediction with trained models, or of an SCDL step, each beside its baseline.

    python benchmarks/speed.py DATA_DIR --models stock=PIPELINE quick=PIPELINE default=PIPELINE
    python benchmarks/speed.py DATA_DIR --steps

The text is Wikigold's, so the models should have learned that set: training_speed.py and
accuracy.py leave them. `step_share_of_limit` is the lower of the two recipes' shares.
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import spacy
from command import RESULTS, load, save_entry
from prediction_speed import compare
from spacy.tokens import Doc
from step_speed import BATCH, measure_ours, measure_plain

from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corpus.writing import write_docs

N_BATCHES = 8
N_SENTENCES = 190


def read_text(data_dir: Path) -> tuple[list[Doc], list[str]]:
    """Labelled sentences to train on, and sentences to tag."""
    nlp, folder = spacy.blank("en"), data_dir / "wikigold"
    train, test = (list(read_docs(folder / f"{split}.json", nlp)) for split in ("train", "test"))
    return train, [doc.text for doc in test]


@contextmanager
def step_bench(train: list[Doc], n_batches: int) -> Iterator[tuple[Path, ProcessPoolExecutor]]:
    """A small corpus, and a process for each job, so that none inherits an allocator or cache."""
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as pool,
    ):
        corpus = Path(folder, "train.spacy")
        write_docs(random.Random(0).sample(train, n_batches * BATCH), corpus)
        yield corpus, pool


def measure_steps(train: list[Doc]) -> dict[str, object]:
    with step_bench(train, N_BATCHES) as (corpus, pool):
        full = pool.submit(measure_ours, "paper-wikigold", corpus).result()
        full["plain_seconds"] = pool.submit(measure_plain, corpus).result()
        default = pool.submit(measure_ours, "scdl", corpus).result()
    return {
        "all_layers": full,
        "default": default,
        "step_speedup": full["plain_seconds"] / full["seconds"],
        "step_share_of_limit": min(full["share_of_limit"], default["share_of_limit"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--models", nargs="+", metavar="NAME=PIPELINE", default=[])
    parser.add_argument("--steps", action="store_true")
    parser.add_argument("--json", type=Path, default=RESULTS / "speed.json")
    args = parser.parse_args()
    train, sentences = read_text(args.data_dir)
    if models := dict(each.split("=", 1) for each in args.models):
        save_entry("prediction", compare(models, sentences[:N_SENTENCES]), args.json)
    if args.steps:
        save_entry("steps", measure_steps(train), args.json)
    print(load(args.json))


if __name__ == "__main__":
    main()
