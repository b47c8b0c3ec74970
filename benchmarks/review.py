"""What one round of review is worth on Wikigold, with the train gold standing in for the reviewer.

    python benchmarks/review.py DATA_DIR [--seeds N...] [--choices audit random]

For each seed, the default recipe trains once for the audit, and again with each choice of 50
corrected sentences. Those runs have no dev set. Each result goes to benchmarks/results/review.json
as it arrives.
"""

import argparse
import random
from pathlib import Path

import spacy
from command import RESULTS, load, noisyner, save, train_gold
from spacy.tokens import Doc

from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corpus.writing import write_docs

N_SENTENCES = 50
NLP = spacy.blank("en")


def corrected(export: Path, gold: list[Doc]) -> list[Doc]:
    docs = []
    for text in (doc.text.strip() for doc in read_docs(export, NLP)):
        whole = min((doc for doc in gold if text in doc.text), key=len)
        start = whole.text.index(text)
        docs.append(whole.char_span(start, start + len(text)).as_doc())
    return docs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--choices", nargs="+", default=["audit", "random"])
    parser.add_argument("--work", type=Path, default=Path("training/benchmarks"))
    args = parser.parse_args()
    data, file = args.data_dir / "wikigold", RESULTS / "review.json"
    train, gold = data / "train.json", list(read_docs(train_gold(data), NLP))

    def record(name: str, run: Path, **more: int) -> None:
        noisyner("evaluate", run / "model-best", data / "test.json", "--json", run / "test.json")
        scores = {key: load(run / "test.json")[key] for key in ("ents_p", "ents_r", "ents_f")}
        save(dict(sorted((load(file) | {name: scores | more}).items())), file)

    for seed in args.seeds:
        for choice in args.choices:
            work = args.work / f"review-{choice}-{seed}"
            if choice == "audit":
                first = args.work / f"wikigold-scdl-{seed}"
                noisyner("train", train, "--dev", data / "dev.json", "--seed", seed, "-o", first)
                record(f"none, seed {seed}", first)
                noisyner(
                    "audit", train, "--model", first, "--review", N_SENTENCES, "-o", work / "audit"
                )
                clean = corrected(work / "audit/review/prodigy.jsonl", gold)
            else:
                clean = random.Random(seed).sample(gold, N_SENTENCES)
            write_docs(clean, work / "clean.spacy")
            noisyner("train", train, "--clean", work / "clean.spacy", "--seed", seed, "-o", work)
            n_entities = sum(len(doc.ents) for doc in clean)
            record(f"{choice}, seed {seed}", work, words=sum(map(len, clean)), entities=n_entities)


if __name__ == "__main__":
    main()
