"""The one way that a file or folder gets written: checked, staged, then swapped in whole.

A command first gives `check` all that it will read and write. It then writes inside a `Claim`,
which holds a lock and a work folder beside the result. Whatever a killed command leaves there, the
next one finishes or clears.
"""

import errno
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from .errors import NoisyNerError, OutputError

UNFINISHED = "noisyner-unfinished"
LOCK = "lock"
# In a work folder: the draft, what it displaces, and the draft once there is no way back.
_NEW, _OLD, _READY = "new", "old", "ready"
# tokenizers, safetensors, shutil and SQLite each have their own exception for it.
_FULL_DISK = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "disk is full")


def check(
    inputs: Iterable[Path], *, files: Iterable[Path | None] = (), folders: Iterable[Path] = ()
) -> None:
    """Refuse to write `files` and `folders` if that cannot work, or would touch an input."""
    files = [file for file in files if file]
    taken = [found for path in inputs for found in (path, *_links_in(path))]
    for output in (*files, *folders):
        _require_writable(output, is_file=output in files)
        for other in taken:
            _require_apart(output, other)
        taken.append(output)


@contextmanager
def write_file(path: Path) -> Iterator[BinaryIO]:
    """A stream that becomes `path` if the block succeeds, and leaves nothing if it fails."""
    with write_path(path) as draft, draft.open("xb") as stream:
        yield stream


@contextmanager
def write_path(path: Path) -> Iterator[Path]:
    """As `write_file`, for a library that wants a file's name."""
    _require_writable(path, is_file=True)
    with claim(path) as claimed, claimed.stage() as draft:
        yield draft


@contextmanager
def write_folder(path: Path) -> Iterator[Path]:
    """An empty folder to fill, which becomes `path` if the block succeeds."""
    with claim(path) as claimed, claimed.stage() as draft:
        draft.mkdir()
        yield draft


class StampedFolder:
    """A result that is replaced only if it is still as we left it, which a checksum in it tells.

    A stamp has a hidden name, which `spacy package` leaves out of the wheel.
    """

    def __init__(self, path: Path, stamp: str, inputs: Iterable[Path]) -> None:
        self.path, self._stamp = path, stamp
        check(inputs, folders=[path])
        self._require_ours()

    @contextmanager
    def write(self) -> Iterator[Path]:
        with write_folder(self.path) as draft:
            yield draft
            write_stamp(draft / self._stamp)
            # Hours may have passed since the first look.
            self._require_ours()

    def _require_ours(self) -> None:
        if not any(self.path.glob("*")):
            return
        if not (self.path / self._stamp).is_file():
            raise OutputError(
                f"{self.path} exists, and this command did not write it. Choose another folder."
            )
        if not is_unchanged(self.path / self._stamp):
            raise OutputError(
                f"{self.path} has been changed since this command wrote it. Choose another "
                "folder, or delete it."
            )


class Claim:
    """The sole right to write one result. Files that are left in `work` serve the next attempt."""

    def __init__(self, target: Path, work: Path) -> None:
        self._target = target
        self.work = work

    @contextmanager
    def stage(self) -> Iterator[Path]:
        """The name of a file or folder to make, which takes the target's place."""
        with self.stage_entries([self._target.name]) as drafts:
            yield (draft := drafts / self._target.name)
            if draft.is_file() and self._target.is_file():
                shutil.copymode(self._target, draft)

    @contextmanager
    def stage_entries(self, names: Sequence[str]) -> Iterator[Path]:
        """A folder to fill, whose entries replace these `names` beside `work`: all, or none.

        A name that gets no new entry is removed, since it would mislead beside the others.
        """
        new, old = self.work / _NEW, self.work / _OLD
        new.mkdir()
        try:
            yield new
            for file in filter(Path.is_file, new.rglob("*")):
                with file.open("rb+") as stream:
                    os.fsync(stream.fileno())
            old.mkdir()
            for name in names:
                # One file replaces another in a single step.
                is_file_for_file = (new / name).is_file() and (self.work.parent / name).is_file()
                if (self.work.parent / name).exists() and not is_file_for_file:
                    (self.work.parent / name).rename(old / name)
            new.rename(self.work / _READY)
        finally:
            _settle(self.work)


@contextmanager
def claim(path: Path, *, inside: bool = False) -> Iterator[Claim]:
    """Claim `path`, with a work folder hidden beside it or, for a run's folder, `inside` it."""
    # Through a link, it is the file behind it that is replaced.
    target = path.resolve()
    work = target / UNFINISHED if inside else target.with_name(f".{target.name[:72]}.{UNFINISHED}")
    made = [folder for folder in (work, *work.parents) if not folder.exists()]
    try:
        work.mkdir(parents=True, exist_ok=True)
        with _locked(work):
            _settle(work)
            _clear_abandoned_drafts(work.parent)
            yield Claim(target, work)
    except Timeout:
        made = []
        raise OutputError(
            f"Another run is writing {path}. Wait for it, or choose another name."
        ) from None
    except _FullDisk as error:
        # A draft's name would mean nothing to the user.
        if error.path.resolve().is_relative_to(work):
            raise _FullDisk(path) from error
        raise
    except NoisyNerError:
        raise
    except Exception as error:
        if any(words in str(error) for words in _FULL_DISK):
            raise _FullDisk(path) from error
        raise
    finally:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


def digest(parts: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part)
    return total.hexdigest()


def digest_files(folder: Path, files: Iterable[Path] | None = None) -> str:
    """Of the names and contents of a folder's files, or of those given, or of one file."""
    if folder.is_file():
        return digest_files(folder.parent, [folder])

    def entry(name: str) -> bytes:
        with (folder / name).open("rb") as stream:
            return os.fsencode(name) + hashlib.file_digest(stream, "sha256").digest()

    found = filter(Path.is_file, folder.rglob("*") if files is None else files)
    return digest(map(entry, sorted(file.relative_to(folder).as_posix() for file in found)))


def write_stamp(stamp: Path) -> None:
    stamp.write_bytes(_digest_beside(stamp))


def is_unchanged(stamp: Path) -> bool:
    return stamp.is_file() and stamp.read_bytes() == _digest_beside(stamp)


def _digest_beside(stamp: Path) -> bytes:
    return digest_files(stamp.parent, set(stamp.parent.rglob("*")) - {stamp}).encode()


@contextmanager
def _locked(work: Path) -> Iterator[None]:
    with FileLock(work / LOCK, timeout=0):
        try:
            yield
        finally:
            is_needed = any(
                path.name in (_OLD, _READY) or (path.is_file() and path.name != LOCK)
                for path in work.iterdir()
            )
            if not is_needed:
                shutil.rmtree(work, ignore_errors=True)


def _settle(work: Path) -> None:
    """Finish a swap that was under way, or else undo it."""
    is_ready = (work / _READY).exists()
    # A folder goes last: once a model is in place, its run is finished.
    for entry in sorted((work / (_READY if is_ready else _OLD)).glob("*"), key=Path.is_dir):
        if entry.is_file() or not (work.parent / entry.name).exists():
            entry.replace(work.parent / entry.name)
    for name in (_NEW, _OLD, _READY):
        if (work / name).exists():
            shutil.rmtree(work / name)


def _clear_abandoned_drafts(folder: Path) -> None:
    """Those of other results in this folder, whose commands were killed."""
    for draft in folder.glob(f".*.{UNFINISHED}/{_NEW}"):
        with suppress(OSError), _locked(draft.parent):
            shutil.rmtree(draft)


class _FullDisk(OutputError):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path

    def __str__(self) -> str:
        temporary = Path(tempfile.gettempdir())
        is_apart = temporary.stat().st_dev != _nearest_existing(self.path.resolve()).stat().st_dev
        where = f"there and in {temporary}" if is_apart else "there"
        return f"Cannot write {self.path}: no space is left. Free some {where}, and run this again."


def _nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110


def _require_writable(path: Path, *, is_file: bool) -> None:
    if is_file and path.exists() and not path.is_file():
        raise OutputError(f"{path} is a folder or a device. Name a file to write.")
    if not is_file and path.exists() and not path.is_dir():
        raise OutputError(f"{path} is a file. Name a folder to write.")
    home = _nearest_existing(path.resolve().parent)
    if not (home.is_dir() and os.access(home, os.W_OK)):
        raise OutputError(
            f"{path} cannot be written, since {home} is not a folder that you may write in. "
            "Choose another place."
        )


def _links_in(path: Path) -> Iterator[Path]:
    return filter(Path.is_symlink, path.rglob("*"))


def _require_apart(output: Path, other: Path) -> None:
    if _is_within(output, other) and _is_within(other, output):
        raise OutputError(f"{output} is already an input or output. Choose another name.")
    if _is_within(output, other):
        raise OutputError(f"{output} is inside the input {other}. Choose a place outside.")
    if _is_within(other, output):
        raise OutputError(f"{output} would replace the input {other}. Choose a separate place.")


def _is_within(path: Path, folder: Path) -> bool:
    """Names alone do not tell, where a file system ignores case."""
    path = path.resolve()
    if not folder.exists():
        return path.is_relative_to(folder.resolve())
    return any(each.exists() and each.samefile(folder) for each in (path, *path.parents))
