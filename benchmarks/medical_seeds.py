"""The best medical system's gain over the single model, by seed and over all the seeds.

    python benchmarks/medical_seeds.py DATA_DIR 0 1 2 3 4

It scores the pipelines that medical.py has left for those seeds. The interval resamples records,
with each record's counts summed over the seeds, since all the seeds share the same records.
"""

import argparse
from pathlib import Path

import numpy as np
from command import RESULTS, save
from medical import WORK, examples_of, folder_of_seed
from numpy.typing import NDArray

from spacy_noisyner.scoring.comparison import f1_counts
from spacy_noisyner.scoring.significance import lead_interval

ROWS = ("single", "spans-folds-exact")


def counts_by_record(row: str, labelled: Path, work: Path) -> NDArray:
    examples = examples_of(row, labelled, work)
    return f1_counts(examples, starts=[[0]] * len(examples))


def compare_on(labelled: Path, folders: dict[int, Path]) -> dict[str, object]:
    single, best = (
        np.array([counts_by_record(row, labelled, work) for work in folders.values()])
        for row in ROWS
    )
    single_f1, best_f1 = (np.divide(*counts.sum(axis=1).T) for counts in (single, best))
    return {
        "seeds": list(folders),
        **dict(zip(ROWS, (single_f1.tolist(), best_f1.tolist()), strict=True)),
        "mean_gain": (best_f1 - single_f1).mean(),
        "interval": lead_interval(best.sum(axis=0), single.sum(axis=0)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--work", type=Path, default=WORK)
    args = parser.parse_args()
    folders = {seed: folder_of_seed(args.work, seed) for seed in args.seeds}
    files = {split: args.data_dir / f"cmedqaner/{split}.txt" for split in ("dev", "test")}
    results = {}
    for name, labelled in (files | {"withheld": args.work / "raw.conll"}).items():
        results[name] = compare_on(labelled, folders)
        save(results, RESULTS / "medical-seeds.json")


if __name__ == "__main__":
    main()
