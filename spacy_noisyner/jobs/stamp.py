"""A checksum left in a folder that we wrote, so that replacing it never loses a user's changes.

Stamps have hidden names, which `spacy package` leaves out of the wheel.
"""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..errors import NoisyNerError

STAMPS = {
    "assemble": ".noisyner-assembled",
    "audit": ".noisyner-audit",
    "ensemble": ".noisyner-ensemble",
    "quantize": ".noisyner-quantized",
}


class StampedFolder:
    """A folder that is new, empty, or as `command` last left it."""

    def __init__(self, command: str, output: Path, inputs: Sequence[Path]) -> None:
        self._target, self._stamp = output.resolve(), STAMPS[command]
        target = self._target
        for path in inputs:
            if target.is_relative_to(path.resolve()) or path.resolve().is_relative_to(target):
                raise NoisyNerError(
                    f"{output} overlaps the input {path}. Choose a separate folder."
                )
        if not target.exists() or (target.is_dir() and not any(target.iterdir())):
            return
        if not (target / self._stamp).is_file():
            raise NoisyNerError(
                f"{output} exists, and `noisyner {command}` did not write it. "
                "Choose another folder."
            )
        if not is_unchanged(target / self._stamp):
            raise NoisyNerError(
                f"{output} has been changed since `noisyner {command}` wrote it. Choose "
                "another folder, or delete it."
            )

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """The path of a folder to make, which becomes the output if the block succeeds."""
        target = self._target
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".noisyner-", dir=target.parent) as work:
            staged, earlier = Path(work, "new"), Path(work, "earlier")
            yield staged
            write_stamp(staged / self._stamp)
            for file in filter(Path.is_file, staged.rglob("*")):
                with file.open("rb+") as stream:
                    os.fsync(stream.fileno())
            try:
                if target.exists():
                    target.rename(earlier)
                staged.rename(target)
            finally:
                if earlier.exists() and not target.exists():
                    earlier.rename(target)


def write_stamp(stamp: Path) -> None:
    stamp.write_bytes(checksum(stamp.parent, stamp.name))


def is_unchanged(stamp: Path) -> bool:
    return stamp.is_file() and stamp.read_bytes() == checksum(stamp.parent, stamp.name)


def checksum(folder: Path, except_for: str = "") -> bytes:
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*")):
        if name != except_for and (folder / name).is_file():
            with (folder / name).open("rb") as stream:
                digest.update(os.fsencode(name) + hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest().encode()
