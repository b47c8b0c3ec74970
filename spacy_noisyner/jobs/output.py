"""The output folder of a job that trains: nothing in it is lost or left half written."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import srsly
from filelock import FileLock, Timeout
from spacy.training import Example
from thinc.api import Config

from ..corpus.labels import CANDIDATES_KEY
from ..errors import NoisyNerError
from ..training.results import CONFIG, METRICS, MODEL, PROBABILITIES, REPORT, SUMMARY
from ..training.selection import META_KEY

# The model goes last: once it is in place, the run is finished.
RESULTS = (CONFIG, METRICS, PROBABILITIES, SUMMARY, REPORT, MODEL)

Fingerprint = dict[str, str]


def fingerprint(
    config: Config, train: Sequence[Example], dev: Sequence[Example], clean: Sequence[Example]
) -> Fingerprint:
    """What makes two runs the same run. Where the files lie is no part of it."""
    settings = {key: value for key, value in config.items() if key not in ("paths", "corpora")}
    return {
        "training data": _digest(map(_content, train)),
        "dev data": _digest(map(_content, dev)),
        "clean data": _digest(map(_content, clean)),
        "config": _digest([_without_cache_size(settings)]),
    }


class OutputFolder:
    def __init__(self, path: Path, results: Sequence[str] = RESULTS) -> None:
        self.path = path
        self._results = results
        self._work = path / "noisyner-unfinished"
        self.lock = self._work / "lock"
        self.checkpoint = self._work / "checkpoint.safetensors"

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Keep other runs out, and turn a full disk into one message."""
        try:
            self._work.mkdir(parents=True, exist_ok=True)
            with FileLock(self.lock, timeout=0):
                # What a killed run left half written would count against this one's disk.
                for leftover in filter(Path.is_dir, self._work.iterdir()):
                    self._clear(leftover)
                try:
                    yield
                finally:
                    self._tidy()
        except Timeout:
            raise NoisyNerError(
                f"Another run is training into {self.path}. Wait for it, or choose another folder."
            ) from None
        except Exception as error:  # tokenizers raises a bare Exception for a full disk.
            if not any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT)):
                raise
            raise NoisyNerError(
                f"The disk that holds {self.path} is full. Free some space and run the same "
                "command again: it resumes from the last checkpoint."
            ) from error

    def holds_model_of(self, run: Fingerprint) -> bool:
        return self.model_record().get("fingerprint") == run

    def model_record(self) -> dict[str, Any]:
        """What the folder's model says of its making, if there is one and it can be read."""
        try:
            return dict(srsly.read_json(self.path / MODEL / "meta.json")[META_KEY])
        except (ValueError, KeyError, TypeError):
            return {}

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
            if (staged / name).exists():
                (staged / name).replace(self.path / name)
            else:
                # This kind of run has no such result, and the earlier run's would mislead.
                (self.path / name).unlink(missing_ok=True)
        self.discard_checkpoint()

    def discard_checkpoint(self) -> None:
        self.checkpoint.unlink(missing_ok=True)

    def _clear(self, leftover: Path) -> None:
        # A kill between the two renames of `publish` leaves the earlier model here.
        earlier = leftover / f"{MODEL}-replaced"
        if earlier.is_dir() and not (self.path / MODEL).exists():
            earlier.rename(self.path / MODEL)
        shutil.rmtree(leftover)

    def _tidy(self) -> None:
        if not self.checkpoint.exists():
            shutil.rmtree(self._work, ignore_errors=True)


def _without_cache_size(block: Any) -> Any:
    """A run must resume with a smaller cache, which changes no more than rounding."""
    if not isinstance(block, dict):
        return block
    return {key: _without_cache_size(value) for key, value in block.items() if key != "cache_gb"}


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
