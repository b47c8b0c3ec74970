"""The answers' store: a log in SQLite, to which rows are only ever added.

What holds now is what the rows add up to. So a kill loses nothing, and several reviews may share
one file.
"""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..corrections.entries import Correction
from ..errors import NoisyNerError, OutputError
from .texts import Spans, shown_words
from .views import Closed, Entity, Example, Fix, Name, Tagged

STORE = "review.sqlite"
FORMAT_VERSION = 1
_CREATE = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS log (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, value TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_CORRECTIONS = ("proposed", "corrections")


@dataclass(frozen=True)
class Answer(Tagged):
    """It holds its own words, so it outlives a change of the corpus. A skip has the suggestions."""

    key: str
    is_check: bool
    is_skip: bool = False

    @cached_property
    def n_words(self) -> int:
        return len(shown_words(self))


@dataclass(frozen=True)
class Decision:
    """`proposed` would accept the fix, and `corrections` carry out its verdict."""

    fix: Fix
    # The keys of its examples.
    sentences: tuple[str, ...]
    proposed: tuple[Correction, ...]
    corrections: tuple[Correction, ...] = ()


@dataclass(frozen=True)
class Predictions:
    """A round's entities on each sentence that is kept for checks, answered yet or not."""

    words: int
    spans: Mapping[str, Spans]


@dataclass(frozen=True)
class Label:
    name: str


@dataclass(frozen=True)
class Undo:
    """Takes back the last answer or skip that still stands."""


Event = Answer | Decision | Predictions | Label | Undo


@dataclass(frozen=True)
class State:
    steps: tuple[Answer, ...] = ()
    labels: tuple[str, ...] = ()
    decisions: Mapping[str, Decision] = field(default_factory=dict)
    curve: tuple[Predictions, ...] = ()

    @cached_property
    def latest(self) -> dict[str, Answer]:
        """Each sentence's last answer or skip, newest first."""
        latest: dict[str, Answer] = {}
        for step in reversed(self.steps):
            latest.setdefault(step.key, step)
        return latest

    @cached_property
    def answers(self) -> list[Answer]:
        """Oldest first."""
        return [step for step in reversed(self.latest.values()) if not step.is_skip]

    @cached_property
    def words(self) -> int:
        return sum(answer.n_words for answer in self.answers)

    @cached_property
    def corrections(self) -> tuple[Correction, ...]:
        return tuple(entry for each in self.decisions.values() for entry in each.corrections)

    def after(self, event: Event) -> "State":
        match event:
            case Answer():
                return replace(self, steps=(*self.steps, event))
            case Undo():
                return replace(self, steps=self.steps[:-1])
            case Label(name):
                return replace(self, labels=tuple(dict.fromkeys((*self.labels, name))))
            case Decision(fix):
                others = {key: each for key, each in self.decisions.items() if key != fix.key}
                return replace(self, decisions=others | ({fix.key: event} if fix.verdict else {}))
            case Predictions(words):
                return replace(self, curve=(*(p for p in self.curve if p.words < words), event))


class Store:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._state, self._last_row = State(), 0
        self._is_closed = False
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # It quotes the corpus.
            path.touch(mode=0o600)
            self._db = sqlite3.connect(path, check_same_thread=False)
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise NoisyNerError(
                    f"{path} has format version {version}, and this release reads version "
                    f"{FORMAT_VERSION}. Upgrade spacy-noisyner."
                )
            if not version:
                self._db.executescript(_CREATE)
        except (sqlite3.OperationalError, OSError) as error:
            raise self._unwritable(error) from error
        except sqlite3.DatabaseError as error:
            raise self._damaged(error) from error

    def read(self) -> State:
        with self._open():
            try:
                query = "SELECT id, kind, value FROM log WHERE id > ? ORDER BY id"
                for row, kind, value in self._db.execute(query, [self._last_row]).fetchall():
                    self._state = self._state.after(_event(kind, json.loads(value)))
                    self._last_row = row
            except sqlite3.OperationalError as error:
                raise self._unwritable(error) from error
            except (sqlite3.DatabaseError, ValueError, KeyError, TypeError) as error:
                raise self._damaged(error) from error
            return self._state

    def add(self, *events: Event) -> None:
        """All are on the disk when this returns, or none is."""
        rows = [(type(e).__name__.lower(), json.dumps(_value(e), default=sorted)) for e in events]
        with self._open():
            try:
                with self._db:
                    self._db.executemany("INSERT INTO log (kind, value) VALUES (?, ?)", rows)
            except sqlite3.Error as error:
                raise self._unwritable(error) from error

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._db.close()

    @contextmanager
    def _open(self) -> Iterator[None]:
        with self._lock:
            if self._is_closed:
                raise Closed
            yield

    def _unwritable(self, error: Exception) -> OutputError:
        return OutputError(
            f"Cannot write {self._path}: {error}. The earlier answers are safe. See that the disk "
            "has space and the folder may be written, and try again."
        )

    def _damaged(self, error: Exception) -> NoisyNerError:
        return NoisyNerError(
            f"{self._path} is damaged, or is no review's store ({error}). Copy it again, or choose "
            "another folder."
        )


def _value(event: Event) -> dict[str, Any]:
    if isinstance(event, Decision):
        lists = {name: [c.to_dict() for c in getattr(event, name)] for name in _CORRECTIONS}
        return {"fix": asdict(event.fix), "sentences": event.sentences, **lists}
    return vars(event) if isinstance(event, Predictions) else asdict(event)


def _event(kind: str, value: dict[str, Any]) -> Event:
    def each(make: Any, rows: Iterable[dict[str, Any]]) -> tuple:
        return tuple(make(**row) for row in rows)

    if kind == "answer":
        value |= {name: tuple(value[name]) for name in ("words", "spaces")}
        value["entities"] = each(Entity, value["entities"])
        return Answer(**value)
    if kind == "decision":
        fix = value["fix"]
        fix |= {side: each(Name, fix[side]) for side in ("labelled", "suggested", "edited")}
        fix["examples"] = each(Example, fix["examples"])
        lists = (each(Correction, value[name]) for name in _CORRECTIONS)
        return Decision(Fix(**fix), tuple(value["sentences"]), *lists)
    if kind == "predictions":
        spans = {key: frozenset(map(tuple, own)) for key, own in value["spans"].items()}
        return Predictions(value["words"], spans)
    return {"label": Label, "undo": Undo}[kind](**value)
