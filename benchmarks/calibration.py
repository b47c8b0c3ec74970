"""How well `span._.confidence` tells right spans from wrong ones on Wikigold's test set.

    python benchmarks/calibration.py DATA_DIR RUN...

Each RUN is a folder from `noisyner train --dev`, such as review.py leaves. The results go to
benchmarks/results/calibration.json.
"""

import argparse
from pathlib import Path

import numpy as np
import spacy
from command import RESULTS, load, save
from sklearn.metrics import roc_auc_score
from spacy.language import Language
from spacy.tokens import Doc

from spacy_noisyner.corpus.predicting import predictions
from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corrections.finding import entities_of, stretch_of

N_BINS = 10


def measure(nlp: Language, gold: list[Doc]) -> dict[str, float]:
    outcomes = [
        (span._.confidence, stretch_of(span) in entities_of(true))
        for found, true in zip(predictions(nlp, gold), gold, strict=True)
        for span in found.ents
    ]
    confidence, right = np.array(outcomes).T
    bins = np.array_split(confidence.argsort(), N_BINS)
    error = sum(abs(confidence[own].sum() - right[own].sum()) for own in bins) / len(right)
    return {"spans": len(right), "ece": error, "auroc": roc_auc_score(right, confidence)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("runs", type=Path, nargs="+")
    args = parser.parse_args()
    file = RESULTS / "calibration.json"
    for run in args.runs:
        nlp = spacy.load(run / "model-best")
        gold = list(read_docs(args.data_dir / "wikigold/test.json", nlp))
        result = {"calibrated": measure(nlp, gold)}
        nlp.get_pipe("noisy_ner").calibration = None
        save(load(file) | {run.name: result | {"raw": measure(nlp, gold)}}, file)


if __name__ == "__main__":
    main()
