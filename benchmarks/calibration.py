"""The default calibration of `span._.confidence`, and its error on sets left out of its fit.

    python benchmarks/calibration.py DATA_DIR [SET...]

For each SET of the panel, the recipe `quick` trains with no dev set. Its entities on the dev split
are then judged. The default is fitted on all the sets, and each set is measured with a default
fitted on the others, alone and as the prior of a small dev set.
The results go to benchmarks/results/calibration.json.
"""

import argparse
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
from command import RESULTS, save
from panel import SETS
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from spacy.training import Example

from spacy_noisyner import api
from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.scoring.calibration import Calibration, features, fit_calibration
from spacy_noisyner.sources.ballots import Entity

N_BINS = 10
DEV_SIZES = (5, 20, 100)
# A set's predictions in the order of its text, each with whether it is right.
Outcomes = list[tuple[Entity, bool]]


def outcomes_of(folder: Path) -> Outcomes:
    with tempfile.TemporaryDirectory() as run:
        lang = SETS[folder.name].lang
        nlp = api.train(folder / "train.conll", run, recipe="quick", lang=lang).load()
    examples = [Example(doc, doc) for doc in read_docs(folder / "dev.conll", nlp)]
    return list(nlp.get_pipe("noisy_ner").judge(examples))


def fit_default(sets: list[Outcomes]) -> Calibration:
    """Each set counts alike, however many entities it has."""
    entities, right = zip(*(outcome for own in sets for outcome in own), strict=True)
    weights = [len(entities) / len(sets) / len(own) for own in sets for _ in own]
    fit = LogisticRegression().fit(list(map(features, entities)), right, weights)
    return Calibration(*np.round([*fit.intercept_, *fit.coef_[0]], 2).tolist(), {})


def with_dev(outcomes: Outcomes, prior: Calibration, size: int) -> list[float]:
    """Each fifth of the entities, calibrated on `size` of the others."""
    confidences, generator = [], np.random.default_rng(0)
    for others, own in KFold(5).split(outcomes):
        dev = [outcomes[i] for i in generator.permutation(others)[:size]]
        calibration = fit_calibration(*zip(*dev, strict=True), prior)
        confidences += [calibration(outcomes[i][0]) for i in own]
    return confidences


def errors(confidences: list[float], outcomes: Outcomes) -> dict[str, float]:
    """The expected calibration error is over bins of equal count."""
    gaps = np.array(confidences) - [right for _, right in outcomes]
    bins = np.array_split(gaps[np.argsort(confidences)], N_BINS)
    ece = sum(abs(own.sum()) for own in bins) / len(gaps)
    return {"mean": np.mean(confidences), "ece": ece, "brier": np.mean(gaps**2)}


def measure(outcomes: Outcomes, default: Calibration) -> dict[str, object]:
    entities, right = zip(*outcomes, strict=True)
    confidences = {
        "raw": [entity.confidence for entity in entities],
        "default": list(map(default, entities)),
        **{f"dev of {size} entities": with_dev(outcomes, default, size) for size in DEV_SIZES},
    }
    measured = {name: errors(own, outcomes) for name, own in confidences.items()}
    return {"entities": len(right), "precision": np.mean(right), **measured}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("sets", nargs="*", default=list(SETS), metavar="SET")
    args = parser.parse_args()
    sets = {name: outcomes_of(args.data_dir / "panel" / name) for name in args.sets}
    left_out = {
        name: measure(own, fit_default([sets[other] for other in sets if other != name]))
        for name, own in sets.items()
        if len(sets) > 1
    }
    default = asdict(fit_default(list(sets.values())))
    save({"default": default, "left out": left_out}, RESULTS / "calibration.json")


if __name__ == "__main__":
    main()
