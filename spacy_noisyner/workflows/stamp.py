"""A checksum left in a folder that we wrote, so that replacing it never loses a user's changes.

Stamps have hidden names, which `spacy package` leaves out of the wheel.
"""

import hashlib
import os
from pathlib import Path


def write_stamp(stamp: Path) -> None:
    stamp.write_bytes(_checksum(stamp))


def is_unchanged(stamp: Path) -> bool:
    return stamp.is_file() and stamp.read_bytes() == _checksum(stamp)


def _checksum(stamp: Path) -> bytes:
    folder = stamp.parent
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*")):
        if name != stamp.name and (folder / name).is_file():
            with (folder / name).open("rb") as stream:
                digest.update(os.fsencode(name) + hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest().encode()
