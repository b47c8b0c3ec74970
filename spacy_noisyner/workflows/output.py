"""The output folder of a job that trains: nothing in it is lost or left half written."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import srsly
from filelock import FileLock, Timeout
from safetensors import SafetensorError
from spacy.training import Example
from thinc.api import Config

from ..data.labels import CANDIDATES_KEY
from ..errors import NoisyNerError
from ..training.selection import META_KEY

MODEL = "model-best"
CONFIG = "config.cfg"
METRICS = "metrics.jsonl"
PROBABILITIES = "train-probabilities.safetensors"
# The model goes last: once it is in place, the run is finished.
RESULTS = (CONFIG, METRICS, PROBABILITIES, MODEL)

Fingerprint = dict[str, str]


def fingerprint(config: Config, train: Sequence[Example], dev: Sequence[Example]) -> Fingerprint:
    """What makes two runs the same run. Where the files lie is no part of it."""
    settings = {key: value for key, value in config.items() if key not in ("paths", "corpora")}
    return {
        "training data": _digest(map(_content, train)),
        "dev data": _digest(map(_content, dev)),
        "config": _digest([settings]),
    }


class OutputFolder:
    def __init__(self, path: Path, results: Sequence[str] = RESULTS) -> None:
        self.path = path
        self._results = results
        self._work = path / "noisyner-unfinished"
        self.checkpoint = self._work / "checkpoint.safetensors"

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Keep other runs out, and turn a full disk into one message."""
        try:
            self._work.mkdir(parents=True, exist_ok=True)
            with FileLock(self._work / "lock", timeout=0):
                try:
                    yield
                finally:
                    self._tidy()
        except Timeout:
            raise NoisyNerError(
                f"Another run is training into {self.path}. Wait for it, or choose another folder."
            ) from None
        except (OSError, SafetensorError) as error:
            if not any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT)):
                raise
            raise NoisyNerError(
                f"The disk that holds {self.path} is full. Free some space and run the same "
                "command again: it resumes from the last checkpoint."
            ) from error

    def holds_model_of(self, run: Fingerprint) -> bool:
        meta = self.path / MODEL / "meta.json"
        return meta.is_file() and srsly.read_json(meta).get(META_KEY, {}).get("fingerprint") == run

    def refuse_to_overwrite(self) -> None:
        for name in reversed(self._results):
            # A run killed as it finished has moved some of its own results into place.
            if (self.path / name).exists() and (name == MODEL or not self.checkpoint.exists()):
                raise NoisyNerError(
                    f"{self.path / name} exists already, and this run would replace it. Choose "
                    "another folder, or pass --overwrite to replace it when this run has finished."
                )

    def require_space(self, n_bytes: int) -> None:
        on_disk = self.checkpoint.stat().st_size if self.checkpoint.exists() else 0
        if (free := shutil.disk_usage(self.path).free) + on_disk < n_bytes:
            raise NoisyNerError(
                f"The disk that holds {self.path} is too full: this run needs {n_bytes / 1e6:,.0f} "
                f"MB, and {free / 1e6:,.0f} MB are free. Free some space, or choose another folder."
            )

    @contextmanager
    def publish(self) -> Iterator[Path]:
        """Give a folder to write the results in, then move them into place."""
        staged = self._work / "results"
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir()
        try:
            yield staged
            for file in staged.rglob("*"):
                if file.is_file():
                    with file.open("rb+") as handle:
                        os.fsync(handle.fileno())
        except BaseException:
            shutil.rmtree(staged, ignore_errors=True)
            raise
        for name in self._results:
            if (self.path / name).is_dir():
                (self.path / name).rename(staged / f"{name}-replaced")
            (staged / name).replace(self.path / name)
        self.discard_checkpoint()

    def discard_checkpoint(self) -> None:
        self.checkpoint.unlink(missing_ok=True)

    def _tidy(self) -> None:
        if not self.checkpoint.exists():
            shutil.rmtree(self._work, ignore_errors=True)


def _content(example: Example) -> object:
    doc = example.reference
    return (
        [token.text_with_ws for token in example.predicted],
        [(token.text, token.ent_iob, token.ent_type_) for token in doc],
        [(span.start, span.end, span.label_) for span in doc.spans.get(CANDIDATES_KEY, ())],
    )


def _digest(values: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(json.dumps(value, sort_keys=True).encode())
    return digest.hexdigest()[:16]
