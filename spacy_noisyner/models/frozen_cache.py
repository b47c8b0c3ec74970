"""The output of frozen layers for each window, in fp16, in an SQLite file."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from platformdirs import user_cache_path
from torch import Tensor

from ..corpus.grouping import group_by_size
from ..errors import NoisyNerError
from ..output import digest
from .devices import to_device
from .wordpieces import Window

FOLDER_VARIABLE = "NOISYNER_CACHE"
# A row of `uses` is small, so marking a window as used rewrites none of its vectors.
SCHEMA = """
PRAGMA page_size = 8192;
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, data BLOB);
CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, size INTEGER, used REAL) WITHOUT ROWID;
"""
# A window's key and index entries, and what it may leave unused of a page.
OVERHEAD = 2048

Compute = Callable[[list[Window]], Tensor]


def kept_features_file() -> Path:
    folder = os.environ.get(FOLDER_VARIABLE) or user_cache_path("spacy-noisyner", appauthor=False)
    return Path(folder, "features.sqlite")


class FrozenCache:
    """Only `remember` opens the file, so a pipeline that just predicts never touches it.

    With `kept_as`, which must identify the layers and their weights, the file is the one that all
    of a user's runs share. Otherwise it is temporary.
    """

    def __init__(self, width: int, gb: float, kept_as: Callable[[], str] | None = None) -> None:
        self._width, self._gb = width, gb
        self._kept_as = kept_as
        self._keys: dict[tuple[int, ...], str] = {}
        self._n_bytes = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """The windows are a user's text, so a copy starts empty."""
        return FrozenCache, (self._width, self._gb)

    def remember(
        self, windows: Iterable[Window], compute: Compute, pieces_in_row: int
    ) -> Iterator[float]:
        """Keep the windows' vectors, up to the limit. Yields the share computed."""
        wanted: dict[str, Window] = {}
        for window in {each.ids: each for each in windows if each.ids not in self._keys}.values():
            if self._n_bytes + self._size(window) > self._gb * 1e9:
                break
            self._n_bytes += self._size(window)
            key = digest([self._source, np.array(window.ids, dtype="<i4").tobytes()])[:32]
            self._keys[window.ids], wanted[key] = key, window
        missing = self._make_room_for(wanted)
        n_done = 0
        for row in group_by_size(missing, pieces_in_row):
            self._add(row, compute(row))
            n_done += len(row)
            yield n_done / len(missing)

    def recall(self, row: list[Window], compute: Compute, device: torch.device) -> Tensor:
        """The vectors of the row's wordpieces. Another run may have pushed some out of the file."""
        stored = self._read([self._keys.get(window.ids) for window in row])
        new = [window for window, data in zip(row, stored, strict=True) if data is None]
        if len(new) == len(row):
            return compute(row)
        halves = torch.frombuffer(bytearray().join(filter(None, stored)), dtype=torch.float16)
        known = to_device(halves.view(-1, self._width), device).float()
        if not new:
            return known
        old = iter(known.split([len(w) for w, data in zip(row, stored, strict=True) if data]))
        computed = iter(compute(new).split(list(map(len, new))))
        return torch.cat([next(old if data else computed) for data in stored])

    def _size(self, window: Window) -> int:
        return 2 * self._width * len(window) + OVERHEAD

    def _make_room_for(self, wanted: dict[str, Window]) -> list[Window]:
        """Drops what was used longest ago. Returns the windows that the file lacks."""
        if not wanted:
            return []
        with self._transaction() as db:
            now, touch = time.time(), "UPDATE uses SET used = ? WHERE key = ?"
            missing = [w for key, w in wanted.items() if not db.execute(touch, (now, key)).rowcount]
            old = db.execute(
                "SELECT key FROM (SELECT key, sum(size) OVER (ORDER BY used DESC, key) AS total "
                "FROM uses) WHERE total > ?",
                [self._gb * 1e9 - sum(map(self._size, missing))],
            ).fetchall()
            for table in ("vectors", "uses"):
                db.executemany(f"DELETE FROM {table} WHERE key = ?", old)
        return missing

    def _add(self, row: Sequence[Window], hidden: Tensor) -> None:
        parts = hidden.half().cpu().split(list(map(len, row)))
        with self._transaction() as db:
            for window, part in zip(row, parts, strict=True):
                key, size = self._keys[window.ids], self._size(window)
                db.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", (key, part.numpy().data))
                db.execute("INSERT OR IGNORE INTO uses VALUES (?, ?, ?)", (key, size, time.time()))

    def _read(self, keys: Sequence[str | None]) -> list[bytes | None]:
        if not any(keys):
            return [None] * len(keys)
        query = f"SELECT key, data FROM vectors WHERE key IN ({','.join('?' * len(keys))})"
        with self._transaction() as db:
            found = dict(db.execute(query, keys))
        return list(map(found.get, keys))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db as db:
                yield db
        except (OSError, sqlite3.Error) as error:
            place, remedy = "a temporary file", "Set TMPDIR to another folder"
            if self._kept_as:
                place = str(kept_features_file())
                remedy = f"Delete that file, set {FOLDER_VARIABLE} to another folder"
            raise NoisyNerError(
                f"Cannot keep the frozen layers' output in {place} ({error}). {remedy}, or lower "
                "the encoder's cache_gb."
            ) from error

    @cached_property
    def _source(self) -> bytes:
        return self._kept_as().encode() if self._kept_as else b""

    @cached_property
    def _db(self) -> sqlite3.Connection:
        # SQLite takes no name to mean a temporary file.
        name: Path | str = ""
        if self._kept_as:
            name = kept_features_file()
            name.parent.mkdir(parents=True, exist_ok=True)
            # A text can be worked out from its vectors, so they are the user's alone.
            name.touch(mode=0o600)
        db = sqlite3.connect(name, timeout=120, check_same_thread=False)
        weakref.finalize(self, db.close)
        db.executescript(SCHEMA)
        return db
