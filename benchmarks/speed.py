"""The speed of an SCDL step and of prediction, each beside its baseline in the same run.

    python benchmarks/speed.py [DATA_DIR] [--json FILE]

The text is Wikigold's. Where DATA_DIR lacks it, the embedded sample stands in, and the result says
so. `step_share_of_limit` is the lower of the two recipes' shares.
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import spacy
from command import RESULTS, save
from prediction_speed import compare
from spacy.tokens import Doc
from step_speed import BATCH, measure_ours, measure_plain

from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corpus.writing import write_docs

N_BATCHES = 8
N_SENTENCES = 190
SAMPLE = Path(__file__).parents[1] / "assets/sample"
WIKIGOLD_SENTENCE = 23


def read_text(data_dir: Path) -> tuple[str, list[Doc], list[str]]:
    """Its name, labelled sentences to train on, and sentences to tag."""
    nlp = spacy.blank("en")
    if (data_dir / "wikigold/train.json").exists():
        train, test = (
            list(read_docs(data_dir / f"wikigold/{split}.json", nlp)) for split in ("train", "test")
        )
        return "wikigold", train, [doc.text for doc in test]
    print(f"{data_dir} has no wikigold, so this runs on the sample, cut to Wikigold's length.")
    whole = Doc.from_docs(
        [doc for f in sorted(SAMPLE.glob("*.jsonl")) for doc in read_docs(f, nlp)]
    )
    starts = range(0, len(whole), WIKIGOLD_SENTENCE)
    pieces = [whole[start : start + WIKIGOLD_SENTENCE].as_doc() for start in starts]
    return "sample", pieces, [doc.text for doc in pieces]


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path, nargs="?", default=Path("assets"))
    parser.add_argument("--json", type=Path, default=RESULTS / "speed.json")
    args = parser.parse_args()
    name, train, sentences = read_text(args.data_dir)
    results: dict = {"text": name}
    with step_bench(train, N_BATCHES) as (corpus, pool):
        model = corpus.with_name("model")
        full = results["all_layers"] = pool.submit(measure_ours, "paper-wikigold", corpus).result()
        full["plain_seconds"] = pool.submit(measure_plain, corpus).result()
        results["step_speedup"] = full["plain_seconds"] / full["seconds"]
        save(results, args.json)

        default = results["default"] = pool.submit(measure_ours, "scdl", corpus, model).result()
        results["step_share_of_limit"] = min(full["share_of_limit"], default["share_of_limit"])
        save(results, args.json)

        results["prediction"] = pool.submit(
            compare, {"ours": model}, sentences[:N_SENTENCES]
        ).result()
        results["predict_speedup"] = results["prediction"]["ours"]["sentences"]["speedup"]
        save(results, args.json)
    print(args.json.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
