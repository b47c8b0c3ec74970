"""The time that training takes on Wikigold's distant labels, beside stock `spacy train`.

    python benchmarks/training_speed.py DATA_DIR stock quick tenfold

`stock` trains spaCy's `transformer` and `ner` on roberta-base, and leaves that pipeline in the work
folder for speed.py. `quick` runs from a cold cache and then again, and notes when its dev F1 first
passes stock's last. `tenfold` is `quick` on ten times as many words, from other data sets.
"""

import argparse
import math
import os
import re
import tempfile
from itertools import accumulate, chain
from pathlib import Path

import spacy
from command import RESULTS, Cost, load, noisyner, run, save_entry
from spacy.cli.init_config import init_config

from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corpus.writing import write_docs

FILE = RESULTS / "training_speed.json"
OTHER_TEXT = ("conll03/train_label_dist.txt", "bc5cdr/train_gold.conll")
# Two epochs, as in our fine-tuning. spaCy's default of up to 20,000 steps is for a GPU.
STOCK_STEPS = 144


def figures(cost: Cost) -> dict[str, float]:
    return {
        "seconds": round(cost.seconds),
        "cpu_seconds": round(cost.cpu_seconds),
        "peak_gb": round(cost.peak_bytes / 1e9, 2),
    }


def dev_f1(pipeline: Path) -> float:
    return round(100 * load(pipeline / "meta.json")["performance"]["ents_f"], 2)


def stock(data_dir: Path, work: Path) -> dict[str, object]:
    config = init_config(lang="en", pipeline=["ner"], gpu=True)
    config["components"]["transformer"]["model"]["name"] = "FacebookAI/roberta-base"
    config["system"]["gpu_allocator"] = None
    training = config["training"]
    training.update(max_steps=STOCK_STEPS, eval_frequency=STOCK_STEPS // 2, accumulate_gradient=1)
    training["batcher"] = {"@batchers": "spacy.batch_by_sequence.v1", "size": 16}
    training["optimizer"]["learn_rate"].update(
        warmup_steps=STOCK_STEPS // 10, total_steps=STOCK_STEPS
    )
    for side in ("train", "dev"):
        config["paths"][side] = str(file := work / f"{side}.spacy")
        write_docs(read_docs(data_dir / f"panel/wikigold/{side}.conll", spacy.blank("en")), file)
    config.to_disk(work / "stock.cfg", interpolate=False)
    cost = run("spacy", "train", work / "stock.cfg", "-o", work / "stock")
    return figures(cost) | {"dev_f": dev_f1(work / "stock/model-last")}


def train_quick(
    train: Path, data_dir: Path, folder: Path, cache: str, target: float = math.inf
) -> dict[str, object]:
    environment = os.environ | {"NOISYNER_CACHE": cache, "PYTHONUNBUFFERED": "1"}
    passed = []

    def watch(line: str, seconds: float) -> None:
        if any(float(f1) >= target for f1 in re.findall(r"(?:student|teacher) \d: ([\d.]+)", line)):
            passed.append(round(seconds))

    flags = "--recipe", "quick", "--dev", data_dir / "panel/wikigold/dev.conll", "--overwrite"
    cost = noisyner("train", train, *flags, "-o", folder, watch=watch, env=environment)
    reached = {"seconds_to_stock": passed[0]} if passed else {}
    return figures(cost) | {"dev_f": dev_f1(folder / "model-best")} | reached


def quick(data_dir: Path, work: Path) -> dict[str, object]:
    train, target = data_dir / "panel/wikigold/train.conll", load(FILE)["stock"]["dev_f"]
    with tempfile.TemporaryDirectory() as cache:
        return {
            name: train_quick(train, data_dir, work / "quick", cache, target)
            for name in ("cold", "again")
        }


def tenfold(data_dir: Path, work: Path) -> dict[str, object]:
    nlp = spacy.blank("en")
    own, *others = (
        list(read_docs(data_dir / file, nlp))
        for file in ("panel/wikigold/train.conll", *OTHER_TEXT)
    )
    docs, n_words = list(chain(own, *others)), 10 * sum(map(len, own))
    kept = [doc for doc, n in zip(docs, accumulate(map(len, docs)), strict=True) if n <= n_words]
    write_docs(kept, train := work / "tenfold.spacy")
    with tempfile.TemporaryDirectory() as cache:
        return train_quick(train, data_dir, work / "tenfold", cache) | {"words": n_words}


def main() -> None:
    parts = {part.__name__: part for part in (stock, quick, tenfold)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--work", type=Path, default=Path("training/benchmarks/speed"))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for name in args.parts:
        save_entry(name, parts[name](args.data_dir, args.work), FILE)
    print(FILE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
