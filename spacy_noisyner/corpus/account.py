"""The account of an import: what was read, and all that did not come through unchanged."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from .records import Place, show

Outcome = Literal["repaired", "made unknown", "dropped", "not written", "noted"]

PLACES_KEPT = 1000
PLACES_SHOWN = 3


@dataclass(frozen=True)
class Cause:
    """One reason for a change. Each is defined beside the code that makes the change."""

    name: str
    outcome: Outcome
    unit: str
    description: str
    # What the file itself asks for, such as skipping a rejected row, is no repair.
    routine: bool = False


@dataclass
class _Entry:
    count: int = 0
    places: list[tuple[Place, object]] = field(default_factory=list)


class Account:
    def __init__(self) -> None:
        self.strict = False
        self.files: Counter[str] = Counter()
        self.records = 0
        self.spans = 0
        self.texts = 0
        self.entities: Counter[str] = Counter()
        self._entries: dict[Cause, _Entry] = {}

    def add(self, cause: Cause, place: Place, value: object = None, count: int = 1) -> None:
        """Count a change, or refuse it if the import is strict."""
        if self.strict and not cause.routine and cause.outcome != "noted":
            raise place.error(
                f"{cause.description}{_in_brackets(value)}. "
                f"Without --strict this is counted as {cause.outcome}, and the work goes on."
            )
        entry = self._entries.setdefault(cause, _Entry())
        entry.count += count
        if len(entry.places) < PLACES_KEPT:
            entry.places.append((place, value))

    def count(self, name: str) -> int:
        """How many changes had the cause called `name`."""
        return sum(entry.count for cause, entry in self._entries.items() if cause.name == name)

    def summary(self) -> str:
        files = ", ".join(
            f"{plural(count, 'file')} as {name}" for name, count in self.files.items()
        )
        labels = ", ".join(f"{label} {count:,}" for label, count in self.entities.most_common())
        lines = [
            f"Read {plural(self.records, 'record')} and {plural(self.spans, 'span')} ({files}).",
            f"Result: {plural(self.texts, 'text')}. Entities: {printable(labels) or 'none'}.",
        ]
        return "\n".join([*lines, *self.changes()])

    def changes(self) -> list[str]:
        lines = []
        for cause, entry in self._in_order():
            lines.append(
                f"{cause.outcome.capitalize()}, {plural(entry.count, cause.unit)}: "
                f"{cause.description}"
            )
            lines += [
                f"    {place}{_in_brackets(value)}" for place, value in entry.places[:PLACES_SHOWN]
            ]
        return lines

    def to_json(self) -> dict[str, Any]:
        return {
            "files": dict(self.files),
            "records": self.records,
            "spans": self.spans,
            "texts": self.texts,
            "entities": dict(self.entities.most_common()),
            "changes": [
                {
                    "cause": cause.name,
                    "outcome": cause.outcome,
                    "description": cause.description,
                    "unit": cause.unit,
                    "count": entry.count,
                    "places": [{**at._asdict(), "value": value} for at, value in entry.places],
                }
                for cause, entry in self._in_order()
            ],
        }

    def _in_order(self) -> list[tuple[Cause, _Entry]]:
        outcomes = get_args(Outcome)
        return sorted(self._entries.items(), key=lambda item: outcomes.index(item[0].outcome))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """`text` with the characters that a terminal would act on escaped."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _in_brackets(value: object) -> str:
    return "" if value is None else f" ({show(value)})"
