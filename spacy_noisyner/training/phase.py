"""A stretch of training with one objective. A run is a list of these."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..corpus.passages import Passage
from ..models.tagger import Tagger
from .student import Student

WARM_UP, PLAIN_TRAINING = "warm-up", "plain training"

State = dict[str, Tensor]
# They stay on the device, because reading one would make the host wait for it.
Sums = dict[str, Tensor]


@dataclass(frozen=True)
class Network:
    """A candidate for shipping. Pair 1 began as the component's model, and pair 2 as the peer."""

    role: str
    pair: int
    tagger: Tagger

    @property
    def name(self) -> str:
        return f"{self.role} {self.pair}"


@dataclass(frozen=True)
class Ramp:
    """A learning rate's scale: up in a line to `peak`, then down in a line to 0."""

    steps: range
    ramp_steps: int | None
    peak: float = 1.0

    def __call__(self, step: int) -> float:
        rise = len(self.steps) // 10 if self.ramp_steps is None else self.ramp_steps
        done = step - self.steps.start
        if done < rise:
            return self.peak * (done + 1) / rise
        return self.peak * (len(self.steps) - done) / (len(self.steps) - rise)


class Phase(ABC):
    name: str
    has_teachers = False

    def __init__(self, students: Sequence[Student], steps: range, rate: Ramp) -> None:
        self.students = students
        self.teachers: list[Tagger] = []
        self.steps = steps
        self.rate = rate

    @abstractmethod
    def learn(self, passages: Sequence[Passage], dropout: float) -> Sums:
        """Gather the students' gradients. Returns sums for the log, "loss" among them."""

    def networks(self) -> list[Network]:
        """Each pair's own network comes first, in the order of the pairs."""
        teachers = [Network("teacher", i, tagger) for i, tagger in enumerate(self.teachers, 1)]
        return teachers + [Network("student", i, s.tagger) for i, s in enumerate(self.students, 1)]

    def candidates(self) -> list[Network]:
        """The networks that change in this phase, and so are worth scoring."""
        return self.networks()

    def results(self) -> list[Network]:
        """What each pair has come to, for a later phase or run to go on from."""
        return self.networks()[: len(self.students)]

    def finalists(self) -> list[Network]:
        """What may ship at the end of a run that has no dev set. The noisy labels choose."""
        return self.candidates()[:1]

    def own_batch(self, step: int) -> Sequence[Passage] | None:
        """What to learn in place of the training set's batch, if anything."""
        return None

    def begin(self) -> None:  # noqa: B027
        """Called before the phase's first step, and before `load_state`."""

    def after_step(self, steps_done: int) -> dict[str, Any] | None:
        """Called when the students have moved. May return a record for the metrics."""
        return None

    def state(self) -> State:
        """What a checkpoint needs, beside the networks."""
        return {}

    def load_state(self, state: State) -> None:  # noqa: B027
        """Take back what `state` gave."""


class Start(Phase):
    """Networks as they come to a run, for its first phase to go on from. It has no steps."""

    def __init__(self, name: str, students: Sequence[Student]) -> None:
        """The last of `students` is the one that comes trained."""
        super().__init__(students, range(0), Ramp(range(0), None))
        self.name = name

    def candidates(self) -> list[Network]:
        return self.networks()[-1:]

    def learn(self, passages: Sequence[Passage], dropout: float) -> Sums:
        raise NotImplementedError


class SupervisedPhase(Phase):
    """Each student learns the labels: all of plain training, and line 1 of SCDL's Algorithm 1."""

    def __init__(
        self,
        name: str,
        students: Sequence[Student],
        steps: range,
        rate: Ramp,
        doubts: Sequence[Callable[[Passage], Passage] | None],
    ) -> None:
        super().__init__(students, steps, rate)
        self.name = name
        self._doubts = doubts

    def learn(self, passages: Sequence[Passage], dropout: float) -> Sums:
        losses = []
        for student, doubt in zip(self.students, self._doubts, strict=True):
            labelled = [doubt(passage) for passage in passages] if doubt else passages
            losses.append(student.learn_labels(labelled, dropout))
        return {"loss": torch.stack(losses).sum()}
