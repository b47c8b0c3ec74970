"""What the page can ask of a review. Arguments and results travel as JSON."""

import os
import threading
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from pydantic import NonNegativeInt, validate_call

from ..corpus.spelling import spelling
from ..errors import NoisyNerError
from ..log import logger
from ..output import digest
from .session import Review
from .views import Entity, Fix, Name

Reply = dict[str, Any]


class Conflict(NoisyNerError):
    """An answer would replace one that its tab has not seen."""


def name_of(folder: Path) -> str:
    """What tells this review from others in one browser."""
    return digest([os.fsencode(folder.resolve())])[:16]


class Actions:
    def __init__(self, review: Review) -> None:
        self._review, self._name = review, name_of(review.folder)
        self._answering = threading.Lock()
        self.by_name: dict[str, Callable[..., Reply]] = {
            name: validate_call(getattr(self, name))
            for name in vars(Actions)
            if not name.startswith("_")
        }

    def status(self) -> Reply:
        return {"status": asdict(self._review.status()) | {"name": self._name}}

    def next(self) -> Reply:
        return {"card": self._review.next_card(), **self.status()}

    def card(self, key: str) -> Reply:
        return {"card": self._review.card(key)}

    def answer(self, key: str, entities: list[Entity], seen: list[Entity] | None = None) -> Reply:
        """`seen` is the earlier answer that the tab means to replace."""
        known = [set(each) for each in (entities, seen) if each is not None]
        with self._answering:
            stored = self._review.card(key)
            if stored.answered and set(stored.entities) not in known:
                raise Conflict("Another tab has given this sentence a different answer.")
            self._review.save(key, entities)
        return self.next()

    def skip(self, key: str) -> Reply:
        self._review.skip(key)
        return self.next()

    def undo(self) -> Reply:
        return {"card": self._review.undo(), **self.status()}

    def history(self, limit: NonNegativeInt) -> Reply:
        return {"cards": self._review.history(0, limit)}

    def add_label(self, name: str) -> Reply:
        return {"label": self._review.add_label(name), **self.status()}

    def estimate(self) -> Reply:
        return {"estimate": self._review.estimate()}

    def fixes(
        self,
        limit: NonNegativeInt,
        search: str = "",
        kind: str = "",
        label: str = "",
        verdict: str = "",
    ) -> Reply:
        """The worst that pass the filters. An empty filter passes all; `verdict` can be "open"."""
        matching = [
            fix
            for fix in self._review.fixes()
            if kind in ("", fix.kind)
            and verdict in ("", fix.verdict or "open")
            and _has_name(fix, search, label)
        ]
        return {"fixes": matching[:limit], "matching": len(matching)}

    def decided(self) -> Reply:
        return {"fixes": [fix for fix in self._review.fixes() if fix.verdict]}

    def decide(
        self, key: str, verdict: Literal["accept", "reject", "edit"] | None, edited: list[Name]
    ) -> Reply:
        return {"fix": self._review.decide(key, verdict, edited)}

    def try_text(self, text: str) -> Reply:
        return {"tagged": self._review.try_text(text)}

    def finish(self) -> Reply:
        result = self._review.finish()
        logger.info(str(result))
        files = ("path", "reviewed", "repaired", "report")
        paths = {name: str(getattr(result, name)) for name in files}
        return {**paths, "command": result.command, "estimate": result.estimate, **self.status()}


def _has_name(fix: Fix, search: str, label: str) -> bool:
    wanted = spelling(search.strip()).casefold()
    return any(
        label in ("", name.label) and wanted in spelling(name.text).casefold()
        for name in (*fix.labelled, *fix.suggested, *fix.edited)
    )
