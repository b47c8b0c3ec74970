"""A checksum left in a folder that we wrote, so that replacing it never loses a user's changes.

Stamps have hidden names, which `spacy package` leaves out of the wheel.
"""

import hashlib
import os
from pathlib import Path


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
