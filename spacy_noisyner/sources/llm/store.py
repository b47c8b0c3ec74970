"""The answers that have been paid for. They quote the texts, so only their owner may read them."""

import json
import sqlite3
import threading
from pathlib import Path
from typing import Any

from ...errors import OutputError
from .answers import Answer

FORMAT_VERSION = 1
# Another run may be writing.
_BUSY_SECONDS = 30


class AnswerStore:
    """Safe to use from several threads. An answer is on disk when `keep` returns."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = folder / "answers.sqlite"
        if not folder.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / ".gitignore").write_text("*\n", encoding="utf-8")
        self._file.touch(mode=0o600)
        self._lock = threading.Lock()
        self._database = sqlite3.connect(
            self._file, _BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        if self._run("PRAGMA user_version")[0] > FORMAT_VERSION:
            raise OutputError(f"{self._file} is from a later spacy-noisyner. Upgrade to use it.")
        self._run("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer TEXT)")
        self._run(f"PRAGMA user_version = {FORMAT_VERSION}")

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def get(self, key: str) -> Answer | None:
        row = self._run("SELECT answer FROM answers WHERE key = ?", key)
        return Answer(**json.loads(row[0])) if row else None

    def keep(self, key: str, answer: Answer) -> None:
        self._run("INSERT OR REPLACE INTO answers VALUES (?, ?)", key, json.dumps(answer._asdict()))

    def _run(self, statement: str, *values: str) -> Any:
        try:
            with self._lock:
                return self._database.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise OutputError(
                f"Cannot keep answers in {self._file}: {error}. Mend that, or name another folder "
                "with --answers."
            ) from None
