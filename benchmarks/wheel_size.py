"""The size and dev F1 of a `quick` model of Spanish, as it is saved and with fp32 weights.

    python benchmarks/wheel_size.py DATA_DIR

The fp32 pipeline has the same head, on the encoder's weights as they were published.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import spacy
from command import RESULTS, save_entry
from panel import f1_of, read

from spacy_noisyner import api
from spacy_noisyner.jobs.wheel import build_wheel
from spacy_noisyner.models import half_precision


def measure(model: Path, data: Path, with_wheel: bool) -> dict[str, Any]:
    n_bytes = sum(file.stat().st_size for file in model.rglob("*") if file.is_file())
    f1 = f1_of(spacy.load(model), read(data, "dev"))
    result = {"dev_f": round(f1, 2), "folder_mb": round(n_bytes / 1e6)}
    if with_wheel:
        wheel = build_wheel(model, model.parent / "packages", "sized", "1.0")
        result["wheel_mb"] = round(wheel.stat().st_size / 1e6)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--encoder", default="auto")
    parser.add_argument("--sentences", type=int, help="train on only this many")
    parser.add_argument("--no-wheels", action="store_true")
    args = parser.parse_args()
    data = args.data_dir / "panel/es-terms"
    with tempfile.TemporaryDirectory() as name:
        work, train = Path(name), read(data, "train")[: args.sentences]
        run = api.train(train, work / "run", recipe="quick", lang="es", encoder=args.encoder)
        with patch.object(half_precision, "FEWEST_WEIGHTS", sys.maxsize):
            nlp = run.load()
            nlp.get_pipe("noisy_ner").model.encoder.initialize("es")
            full = api.save_pipeline(nlp, work / "fp32")
        for kind, model in {"fp16": run.path, "fp32": full.path}.items():
            result = measure(model, data, not args.no_wheels)
            print(kind, result, flush=True)
            save_entry(f"{args.encoder} {kind}", result, RESULTS / "wheel_size.json")


if __name__ == "__main__":
    main()
