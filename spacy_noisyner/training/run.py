"""A run steps through its phases, evaluates their networks, and keeps the metrics."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from spacy.training import Example
from thinc.api import Optimizer

from ..corpus.grouping import group_by_size
from ..log import logger
from .inputs import RunInputs
from .log import progress
from .phase import Phase
from .prediction import run_frozen_layers
from .selection import Scores, Selection
from .student import Student
from .trainer import WORDS_AT_ONCE


class Run:
    def __init__(
        self,
        students: Sequence[Student],
        phases: Sequence[Phase],
        selection: Selection,
        inputs: RunInputs,
    ) -> None:
        self.phases = phases
        self.selection = selection
        self.inputs = inputs
        self.students = students
        self.phase = phases[0]
        self.step = 0
        self.metrics: list[dict[str, Any]] = []
        # Of the steps since the last evaluation.
        self.sums: Counter[str] = Counter()
        # The loop of `spacy train` ends at `n_steps`, or from `patience` on, whatever is left.
        self.loop_waits_for_end = False
        self._last_step = phases[-1].steps.stop
        self._last_noisy_step = self._last_step - len(inputs.clean_batches)
        self._dropout = 0.0
        self._step_is_seeded = False
        self._bar: Any = None

    @property
    def is_finished(self) -> bool:
        return self.step == self._last_step

    def start(self) -> None:
        """Say what lies ahead, and run the frozen layers. The first update does so if need be."""
        inputs = self.inputs
        *first, last = (f"{len(phase.steps):,} of {phase.name}" for phase in self.phases)
        plan = f"{', '.join(first)} and {last}" if first else last
        logger.info(f"Steps: {plan}, at {inputs.steps_in_epoch:,} an epoch.")
        for student in self.students:
            run_frozen_layers(student.encoder, inputs.texts)
        self._bar = progress("Training", self._last_step, "step", initial=self.step)

    def update(self, examples: Sequence[Example], dropout: float) -> float:
        if self.is_finished:
            return 0.0
        if self._bar is None:
            self.start()
        self._dropout = dropout
        passages = self.phase.own_batch(self.step)
        if passages is None:
            passages = self.inputs.to_passages(examples)
        elif self._step_is_seeded:
            # With gradient accumulation, the step's first update has learned all of it.
            return 0.0
        if not self._step_is_seeded:
            # Each step has its own seed, so a resumed run needs no saved random state.
            torch.manual_seed(self.inputs.seed * 1_000_003 + self.step)
            self._step_is_seeded = True
        parts = [self.phase.learn(part, dropout) for part in group_by_size(passages, WORDS_AT_ONCE)]
        sums: Counter[str] = Counter(words=sum(map(len, passages)))
        for part in parts:
            sums.update({key: value.item() for key, value in part.items()})
        self.sums.update(sums)
        return sums["loss"]

    def finish_update(self, optimizer: Optimizer) -> None:
        if self.is_finished:
            return
        self._finish_step(optimizer)
        loop_may_end = self.step >= min(self.inputs.n_steps, self.inputs.patience or math.inf)
        while loop_may_end and not (self.is_finished or self.loop_waits_for_end):
            optimizer.step_schedules()
            self.update(next(self.inputs.own_batches), self._dropout)
            self._finish_step(optimizer)

    def consider_start(self, start: Phase) -> None:
        """A network that comes trained is a candidate too, so that the run must earn its time."""
        if self.inputs.dev:
            run_frozen_layers(start.students[-1].encoder, self.inputs.texts)
            self._record({"phase": start.name, "dev": self._consider(start)})

    def enter_phase(self) -> None:
        """The one that `step` is in."""
        phase = next(phase for phase in self.phases if self.step in phase.steps)
        if phase is not self.phase:
            self.phase = phase
            phase.begin()

    def _finish_step(self, optimizer: Optimizer) -> None:
        for student in self.students:
            student.step(optimizer, self.phase.rate(self.step))
        self.step += 1
        self._step_is_seeded = False
        if record := self.phase.after_step(self.step):
            self._record(record)
        if self.step == self.phase.steps.stop or self.step % self.inputs.eval_frequency == 0:
            self._evaluate()
            if self._is_out_of_patience():
                self._skip_noisy_steps(optimizer)
        if self.is_finished:
            self._bar.close()
            self.selection.finish(self.phase, self.inputs.corpus)
        else:
            self._bar.update(self.step - self._bar.n)
            self.enter_phase()

    def _evaluate(self) -> None:
        n_words = max(1, self.sums["words"])
        loss = self.sums["loss"] / (n_words * len(self.phase.students))
        selected = [n / n_words for key, n in self.sums.items() if key.startswith("selected")]
        self.sums.clear()
        line = f"{self.phase.name}: step {self.step:,}/{self._last_step:,}, loss {loss:.4f}"
        shares = " and ".join(f"{share:.1%}" for share in selected)
        logger.info(f"{line}, tokens selected {shares}" if selected else line)
        self._record({"loss": loss, "selected": selected, "dev": self._consider(self.phase)})

    def _consider(self, phase: Phase) -> dict[str, Scores]:
        if scores := self.selection.consider(phase, self.step):
            listed = ", ".join(f"{name}: {s['ents_f'] * 100:.2f}" for name, s in scores.items())
            logger.info(
                f"Dev F1 of {listed}" if phase.steps else f"Dev F1 of {phase.name}, {listed}"
            )
        return scores

    def _is_out_of_patience(self) -> bool:
        """Patience ends training on the noisy corpus, but neither a warm-up nor a clean phase."""
        steps, best, patience = self.phase.steps, self.selection.best, self.inputs.patience
        may_stop = steps.stop >= self.inputs.n_steps and self.step < self._last_noisy_step
        if not (patience and best and may_stop):
            return False
        return self.step - max(best["step"], steps.start) >= patience

    def _skip_noisy_steps(self, optimizer: Optimizer) -> None:
        skipped = range(self.step, self._last_noisy_step)
        logger.info(
            f"The dev score has not risen within training.patience, so the last {len(skipped):,} "
            "steps on the noisy labels are skipped."
        )
        # A resumed run counts the skipped steps into its schedules too.
        for _ in skipped:
            optimizer.step_schedules()
        self.step = skipped.stop

    def _record(self, values: dict[str, Any]) -> None:
        self.metrics.append({"step": self.step, "phase": self.phase.name, **values})
