"""Accuracy, size and speed of a quantized and a distilled model, from CoNLL03's distant labels.

    python benchmarks/fast_models.py DATA_DIR [--steps STEP...] [--dev-only]

Each result goes to benchmarks/results/fast_models.json as it arrives. Finished models are kept.
"""

import argparse
from pathlib import Path

import spacy
from command import DEV_STRIDE, RESULTS, load, noisyner, save
from prediction_speed import compare

from spacy_noisyner.corpus.reading import read_docs
from spacy_noisyner.corpus.writing import write_docs
from spacy_noisyner.jobs.prepare import DATA_SETS

# To save time, the teacher learns from every fourth sentence.
TEACHER_STRIDE = 4
STEPS = ["fp32", "int8", "distilled", "cnn", "speed"]


def measure(model: Path, splits: dict[str, Path]) -> dict[str, float]:
    n_bytes = sum(file.stat().st_size for file in model.rglob("*") if file.is_file())
    result = {"megabytes": n_bytes / 1e6}
    for split, labelled in splits.items():
        noisyner("evaluate", model, labelled, "--json", scores := model.parent / f"{split}.json")
        result[f"{split}_f"] = load(scores)["ents_f"]
    return result


def measure_speed(work: Path, data_dir: Path) -> dict[str, dict]:
    test = read_docs(data_dir / "wikigold/test.json", spacy.blank("en"))
    models = {name: work / name / "model-best" for name in ("fp32", "int8", "distilled")}
    return compare(models, [doc.text for doc in test])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--work", type=Path, default=Path("training/benchmarks/fast-models"))
    parser.add_argument("--dev-only", action="store_true", help="do not score test")
    args = parser.parse_args()
    work, blank = args.work, spacy.blank("en")
    train, dev, test = (args.data_dir / "conll03" / name for name in DATA_SETS["conll03"][1:])
    small_dev = work / "dev.spacy"
    write_docs(list(read_docs(dev, blank))[::DEV_STRIDE], small_dev)
    write_docs(list(read_docs(train, blank))[::TEACHER_STRIDE], work / "train.spacy")
    teacher, data = work / "fp32/model-best", [train, "--dev", small_dev]
    commands = {
        "fp32": ["train", work / "train.spacy", "--dev", small_dev, "-o", teacher.parent],
        "int8": ["quantize", teacher, "-o", work / "int8/model-best"],
        "distilled": ["distill", teacher, *data, "-o", work / "distilled"],
        "cnn": ["train", *data, "--recipe", "cnn", "-o", work / "cnn"],
    }
    file = RESULTS / "fast_models.json"
    splits = {"dev": small_dev} | ({} if args.dev_only else {"test": test})
    for name in args.steps:
        if name in commands:
            # A run that has finished before does nothing, and one of other data is refused.
            noisyner(*commands[name])
            result = measure(work / name / "model-best", splits)
        else:
            result = measure_speed(work, args.data_dir)
        save(load(file) | {name: result}, file)


if __name__ == "__main__":
    main()
