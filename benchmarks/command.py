"""Running and measuring the command line. Needs a Unix system."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

RESULTS = Path(__file__).parent / "results"
# To save time, every tenth of CoNLL03's dev sentences chooses the network.
DEV_STRIDE = 10


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def noisyner(*arguments: object, **settings: Any) -> Cost:
    return run("spacy_noisyner", *arguments, **settings)


def run(
    module: str,
    *arguments: object,
    watch: Callable[[str, float], None] | None = None,
    **popen_settings: Any,
) -> Cost:
    """`watch` is given each line of the output, with the seconds since the start."""
    started = time.monotonic()
    command = [sys.executable, "-m", module, *map(str, arguments)]
    if watch:
        popen_settings |= {"stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen(command, **popen_settings)
    for line in process.stdout if watch else ():
        watch(line, time.monotonic() - started)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{module} {arguments[0]} failed")
    # Linux starts a child's count at this process's peak, so a small figure is an upper bound.
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, peak_bytes)


def copy_sentences(columns: Path, which: slice, copy: Path) -> Path:
    sentences = columns.read_text(encoding="utf-8").strip("\n").split("\n\n")
    copy.write_text("\n\n".join(sentences[which]) + "\n", encoding="utf-8")
    return copy


def load(file: Path) -> dict:
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}


def save(results: dict, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")


def save_entry(name: str, result: dict, file: Path) -> None:
    """Several runs may share the file at once."""
    with FileLock(Path(tempfile.gettempdir(), f"noisyner-{file.name}.lock")):
        save(dict(sorted((load(file) | {name: result}).items())), file)


def train_gold(folder: Path) -> Path:
    """The true labels of a data set's training text."""
    return folder / ("train_label_true.txt" if folder.name == "conll03" else "train_gold.conll")
