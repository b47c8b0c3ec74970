"""Train recipes on the public data sets through the command line, and score them.

    python benchmarks/accuracy.py DATA_DIR wikigold:scdl wikigold:plain

Each result goes to benchmarks/results/ as it arrives. A stopped run resumes, but is then not timed.
"""

import argparse
import json
from pathlib import Path

import spacy
from command import DEV_STRIDE, RESULTS, copy_sentences, noisyner, save

from spacy_noisyner.data.reading import read_docs
from spacy_noisyner.data.writing import write_docs
from spacy_noisyner.workflows.prepare import DATA_SETS


def measure(data_set: str, recipe: str, args: argparse.Namespace) -> dict[str, object]:
    lang, *names = DATA_SETS[data_set]
    train, dev, test, *terms = (args.data_dir / data_set / name for name in names)
    work = args.work / f"{data_set}-{recipe}"
    is_fresh = not work.exists()
    work.mkdir(parents=True, exist_ok=True)
    term_flags = ["--terms", *terms] if terms else []
    if terms:
        noisyner("label", train, *term_flags, "--lang", lang, "-o", work / "train.spacy")
        train = work / "train.spacy"
    if data_set == "bc5cdr":
        # Its dev set is as large as its training set, and would take most of the run's time.
        dev = copy_sentences(dev, slice(300), work / "dev.conll")
    if data_set == "conll03":
        write_docs(list(read_docs(dev, spacy.blank(lang)))[::DEV_STRIDE], work / "dev.spacy")
        dev = work / "dev.spacy"
    cost = noisyner("train", train, "--dev", dev, "--recipe", recipe, "--lang", lang, "-o", work)
    meta = json.loads((work / "model-best/meta.json").read_text(encoding="utf-8"))
    result = {
        "shipped": {key: meta["noisyner"][key] for key in ("network", "encoder", "phase", "step")},
        "dev": {key: meta["performance"][key] for key in ("ents_p", "ents_r", "ents_f")},
    }
    if is_fresh and not args.untimed:
        result |= {
            "minutes": round(cost.seconds / 60, 1),
            "peak_gb": round(cost.peak_bytes / 1e9, 2),
        }
    tests = {"test": []} | ({"test_raw_text": ["--raw-text"]} if args.raw_text else {})
    for name, flags in ({} if args.dev_only else tests).items():
        file = work / f"{name}.json"
        noisyner("evaluate", work / "model-best", test, *flags, *term_flags, "--json", file)
        result[name] = json.loads(file.read_text(encoding="utf-8"))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("runs", nargs="+", metavar="DATA_SET:RECIPE")
    parser.add_argument("--work", type=Path, default=Path("training/benchmarks"))
    parser.add_argument("--raw-text", action="store_true", help="also score test as raw text")
    parser.add_argument("--dev-only", action="store_true", help="do not score test")
    parser.add_argument("--untimed", action="store_true", help="the machine has other work")
    args = parser.parse_args()
    for run in args.runs:
        data_set, recipe = run.split(":")
        save(measure(data_set, recipe, args), RESULTS / f"{data_set}-{recipe}.json")


if __name__ == "__main__":
    main()
