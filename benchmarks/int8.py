"""A Wikigold model before and after `noisyner quantize`: its test F1, and its speed.

    python benchmarks/int8.py DATA_DIR RUN [--json FILE]

RUN is a folder from `noisyner train`.
"""

import argparse
import shutil
from pathlib import Path

import spacy
from command import RESULTS, noisyner, save
from fast_models import measure
from prediction_speed import compare

from spacy_noisyner.corpus.reading import read_docs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("run", type=Path)
    parser.add_argument("--work", type=Path, default=Path("training/benchmarks/int8"))
    parser.add_argument("--json", type=Path, default=RESULTS / "int8.json")
    args = parser.parse_args()
    test = args.data_dir / "wikigold/test.json"
    models = {name: args.work / name / "model-best" for name in ("fp32", "int8")}
    shutil.copytree(args.run / "model-best", models["fp32"], dirs_exist_ok=True)
    noisyner("quantize", models["fp32"], "-o", models["int8"])
    results = {name: measure(model, {"test": test}) for name, model in models.items()}
    sentences = [doc.text for doc in read_docs(test, spacy.blank("en"))]
    save(results | {"speed": compare(models, sentences)}, args.json)


if __name__ == "__main__":
    main()
