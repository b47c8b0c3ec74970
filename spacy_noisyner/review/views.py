"""What a review shows. `dataclasses.asdict` makes JSON of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..errors import NoisyNerError
from ..scoring.differences import Kind

Stage = Literal["reading", "loading", "encoding", "training", "ready", "finishing", "failed"]
Verdict = Literal["accept", "reject", "edit"]


class NotReady(NoisyNerError):
    """There is no model yet."""


class Closed(NoisyNerError):
    def __init__(self) -> None:
        super().__init__("The review has been closed. Open it again to go on.")


@dataclass(frozen=True, order=True)
class Entity:
    """Offsets count tokens."""

    start: int
    end: int
    label: str


@dataclass(frozen=True)
class Tagged:
    words: tuple[str, ...]
    spaces: tuple[bool, ...]
    entities: tuple[Entity, ...]


@dataclass(frozen=True)
class Card(Tagged):
    """A sentence with its answer, or else its suggestions, of which a check sentence has none."""

    key: str
    is_check: bool
    answered: bool
    skipped: bool
    # Its neighbours in the same document.
    before: str
    after: str


@dataclass(frozen=True)
class Score:
    """From 0 to 1. `low` and `high` bound the 95% interval of F1."""

    f1: float
    low: float
    high: float
    precision: float
    recall: float


@dataclass(frozen=True)
class Point:
    words: int
    model: Score


@dataclass(frozen=True)
class Estimate:
    """What the check sentences show.

    sentences, entities: How many have been answered, and the entities in those answers.
    labels, model: The scores of the original labels and of the model, once they can be had.
    is_rough: Whether the checks are still too few to say much.
    curve: The model's score by the words reviewed, each on all the checks so far.
    has_levelled: Whether the latter half of the review has gained less than a point of F1.
    """

    sentences: int
    entities: int
    labels: Score | None
    model: Score | None
    is_rough: bool
    curve: tuple[Point, ...]
    has_levelled: bool


@dataclass(frozen=True)
class Status:
    stage: Stage
    progress: float | None
    error: str | None
    has_model: bool
    rounds: int
    answers: int
    words: int
    skipped: int
    sentences: int
    can_undo: bool
    labels: tuple[str, ...]
    lang: str
    is_rtl: bool


@dataclass(frozen=True)
class Name:
    text: str
    label: str


@dataclass(frozen=True)
class Example:
    before: str
    text: str
    after: str


@dataclass(frozen=True)
class Fix:
    """`count` findings with the same strings. The fix would change `places` mentions."""

    key: str
    kind: Kind
    labelled: tuple[Name, ...]
    suggested: tuple[Name, ...]
    count: int
    places: int
    score: float
    examples: tuple[Example, ...]
    verdict: Verdict | None = None
    edited: tuple[Name, ...] = ()


@dataclass(frozen=True)
class Choice:
    """The sentences to ask for next, best first, and the suggestions for the whole pool."""

    keys: Sequence[str]
    suggestions: Mapping[str, Tagged]
