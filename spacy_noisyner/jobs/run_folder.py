"""The folder of a job that trains: what it holds, and when that may be replaced."""

import json
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import srsly
from spacy.training import Example
from thinc.api import Config

from .. import output
from ..corpus.labels import CANDIDATES_KEY
from ..corpus.origin import origin_of
from ..errors import OutputError
from ..training.results import CONFIG, METRICS, MODEL, PROBABILITIES, REPORT, SUMMARY
from ..training.selection import META_KEY

# The corpora of a run that had them in memory.
DATA = "noisyner-data"
# A run must resume with another cache, which changes no more than rounding.
CACHE_SETTINGS = ("cache_gb", "keep_features")
# Release 0.1.0 had none of these, and its checkpoints are of runs with these values.
LATER_SETTINGS = {
    "mixed_layers": 1,
    "pooling": "first",
    "context": None,
    "quick_start": False,
    "quick_steps": 150,
}

Fingerprint = dict[str, str]


@dataclass(frozen=True)
class RunFolder:
    path: Path
    files: Sequence[str] = (CONFIG, METRICS, PROBABILITIES, SUMMARY, REPORT)

    @property
    def model(self) -> Path:
        return self.path / MODEL

    @property
    def checkpoint(self) -> Path:
        return self.path / output.UNFINISHED / "checkpoint.safetensors"

    @property
    def results(self) -> list[str]:
        return [MODEL, DATA, *self.files]

    def check(self, inputs: Iterable[Path], *other_folders: str) -> None:
        files = [self.path / name for name in self.files]
        folders = [self.path / name for name in (MODEL, DATA, output.UNFINISHED, *other_folders)]
        output.check(inputs, files=files, folders=folders)

    def model_record(self) -> dict[str, Any]:
        """What the folder's model says of its making, if there is one and it can be read."""
        try:
            return dict(srsly.read_json(self.model / "meta.json")[META_KEY])
        except (ValueError, KeyError, TypeError):
            return {}

    def refuse_to_overwrite(self) -> None:
        for name in (MODEL, *self.files):
            if (self.path / name).exists():
                raise OutputError(
                    f"{self.path / name} exists already, and this run would replace it. Choose "
                    "another folder, or pass --overwrite to replace it when this run has finished."
                )

    def require_space(self, n_bytes: int) -> None:
        on_disk = self.checkpoint.stat().st_size if self.checkpoint.exists() else 0
        if (free := shutil.disk_usage(self.path).free) + on_disk < n_bytes:
            raise OutputError(
                f"The disk that holds {self.path} is too full: this run needs {n_bytes / 1e6:,.0f} "
                f"MB, and {free / 1e6:,.0f} MB are free. Free some space, or choose another folder."
            )


def fingerprint(config: Config, corpora: Sequence[Sequence[Example]], models: str) -> Fingerprint:
    """What makes two runs the same run. Where the corpora lie is no part of it."""
    settings = {key: value for key, value in config.items() if key not in ("paths", "corpora")}
    train, dev, clean = (map(_content, examples) for examples in corpora)
    # It can decide the treatment.
    origin = origin_of(example.reference for example in corpora[0])
    return {
        "training data": _digest(chain(train, [origin] if origin else [])),
        "dev data": _digest(dev),
        "clean data": _digest(clean),
        "config": _digest([_telling_settings(settings)]),
        "pretrained weights": models,
    }


def _telling_settings(block: Any) -> Any:
    if not isinstance(block, dict):
        return block
    return {
        key: _telling_settings(value)
        for key, value in block.items()
        if key not in CACHE_SETTINGS and (key, value) not in LATER_SETTINGS.items()
    }


def _content(example: Example) -> object:
    doc = example.reference
    return (
        [token.text_with_ws for token in example.predicted],
        [(token.text, token.ent_iob, token.ent_type_) for token in doc],
        [(span.start, span.end, span.label_) for span in doc.spans.get(CANDIDATES_KEY, ())],
    )


def _digest(values: Iterable[object]) -> str:
    return output.digest(json.dumps(value, sort_keys=True).encode() for value in values)[:16]
