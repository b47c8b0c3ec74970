"""What 50 clean sentences are worth on Wikigold: after the noisy labels, and alone.

    python benchmarks/few_clean.py DATA_DIR [--draws N...] [--dev-only]

The sentences are drawn from dev, and no run has a dev set. The rest of dev only scores the result.
Each result goes to benchmarks/results/few_clean.json as it arrives.
"""

import argparse
import random
from pathlib import Path

import spacy
from command import RESULTS, load, noisyner, save_entry

from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corpus.writing import write_docs

N_CLEAN = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--draws", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--work", type=Path, default=Path("training/benchmarks/few-clean"))
    parser.add_argument("--dev-only", action="store_true", help="do not score test")
    args = parser.parse_args()
    data, file = args.data_dir / "wikigold", RESULTS / "few_clean.json"
    dev = list(read_docs(data / "dev.json", spacy.blank("en")))
    for draw in args.draws:
        work = args.work / f"draw-{draw}"
        shuffled = random.Random(draw).sample(dev, len(dev))
        write_docs(shuffled[:N_CLEAN], clean := work / "clean.spacy")
        write_docs(shuffled[N_CLEAN:], rest := work / "rest.spacy")
        splits = {"rest_of_dev": rest} | ({} if args.dev_only else {"test": data / "test.json"})
        runs = {
            "after-noisy": [data / "train.json", "--clean", clean],
            "alone": [clean, "--recipe", "plain"],
        }
        for name, arguments in runs.items():
            noisyner("train", *arguments, "-o", work / name)
            result = {}
            for split, labelled in splits.items():
                scores = work / name / f"{split}.json"
                noisyner("evaluate", work / name / "model-best", labelled, "--json", scores)
                result[split] = {key: load(scores)[key] for key in ("ents_p", "ents_r", "ents_f")}
            save_entry(f"{name}, draw {draw}", result, file)


if __name__ == "__main__":
    main()
