"""Checks the readers against known figures: the noisy train labels' scores, and a corpus size.

python benchmarks/check_readers.py DATA_FOLDER
"""

import argparse
import sys
from pathlib import Path

from spacy.training import Example

from spacy_noisyner.corpus.language import blank_language
from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.scoring.scores import score_entities

# Noisy labels, gold labels, and P / R / F1 by the rules of conlleval.
SCORES = [
    ("wikigold/train.json", "wikigold/train_gold.conll", "47.90 / 47.63 / 47.76"),
    ("webpage/train.json", "webpage/train_gold.conll", "62.60 / 45.14 / 52.45"),
    ("twitter/train.json", "twitter/train_gold.conll", "46.71 / 31.64 / 37.73"),
    ("conll03/train_label_dist.txt", "conll03/train_label_true.txt", "82.38 / 62.33 / 70.97"),
    ("conll03/train_label_llm.txt", "conll03/train_label_true.txt", "42.68 / 53.52 / 47.49"),
]
CMEDQANER = "cmedqaner/train.txt", "1,673 records, 175,830 characters"


def agrees(name: str, found: str, expected: str) -> bool:
    print(f"{name:30} {found}  {'as expected' if found == expected else f'EXPECTED {expected}'}")
    return found == expected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="holds wikigold/, conll03/ and the others")
    data = parser.parse_args().data
    nlp = blank_language("en")
    checks = []
    for noisy, gold, expected in SCORES:
        pairs = zip(read_docs(data / noisy, nlp), read_docs(data / gold, nlp), strict=True)
        scores = score_entities(Example(*pair) for pair in pairs)
        found = " / ".join(f"{100 * scores[f'ents_{key}']:.2f}" for key in "prf")
        checks.append(agrees(noisy, found, expected))
    name, expected = CMEDQANER
    lengths = [len(doc.text) for doc in read_docs(data / name, blank_language("zh"))]
    checks.append(agrees(name, f"{len(lengths):,} records, {sum(lengths):,} characters", expected))
    sys.exit(0 if all(checks) else 1)


if __name__ == "__main__":
    main()
