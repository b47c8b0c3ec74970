"""A scheduled trainer: it steps through the phases, evaluates, logs, and can save its state."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import torch
from spacy.training import Example
from thinc.api import Optimizer

from ..corpus.grouping import group_by_size
from ..corpus.passages import Passage
from ..corpus.tags import Words
from .allocator import keep_freed_memory
from .forecast import Forecast
from .log import Timer, format_duration, logger
from .noise import NoiseKind
from .phase import Phase, State, nest, unnest
from .prediction import run_frozen_layers
from .selection import Selection
from .trainer import WORDS_AT_ONCE


@dataclass(frozen=True)
class RunInputs:
    """What a run takes from the config and the corpora."""

    corpus: Sequence[Passage]
    records: Sequence[Words]
    # Each is a step, after the `n_steps` on the corpus.
    clean_batches: Sequence[Sequence[Passage]]
    dev_texts: Sequence[Words]
    to_passages: Callable[[Sequence[Example]], list[Passage]]
    # Of the training set, without end, for when spaCy's loop may not supply them.
    own_batches: Iterator[Sequence[Example]]
    steps_in_epoch: int
    n_steps: int
    eval_frequency: int
    patience: int
    seed: int
    noise: NoiseKind | None = None


class Run:
    def __init__(self, phases: Sequence[Phase], selection: Selection, inputs: RunInputs) -> None:
        self.phases = phases
        self.students = phases[0].students
        for student in self.students:
            student.encoder.is_in_run = True
        self.selection = selection
        self.inputs = inputs
        self.step = 0
        self._n_noisy_steps = phases[-1].steps.stop - len(inputs.clean_batches)
        self.is_finished = False
        # The loop of `spacy train` ends at `n_steps`, or from `patience` on, whatever is left.
        self.loop_waits_for_end = False
        self.metrics: list[dict[str, Any]] = []
        self.phase = self.phases[0]
        self.phase.begin()
        self.forecast = Forecast(
            self.phases, inputs.corpus, inputs.dev_texts, inputs.steps_in_epoch, self._evaluates_at
        )
        self._sums: Counter[str] = Counter()
        self._dropout = 0.0
        self._is_started = False
        self._step_is_seeded = False
        self._timer = Timer()

    def start(self) -> None:
        """Say what lies ahead, and run the frozen layers. The first update does so if need be."""
        self._is_started = True
        *first, last = (f"{len(phase.steps):,} of {phase.name}" for phase in self.phases)
        plan = f"{', '.join(first)} and {last}" if first else last
        logger.info(
            f"Steps: {plan}, at {self.inputs.steps_in_epoch:,} an epoch. This will take about "
            f"{format_duration(self.forecast.total_seconds(self.step))}."
        )
        passages = chain(self.inputs.corpus, *self.inputs.clean_batches)
        texts = [*(passage.words for passage in passages), *self.inputs.dev_texts]
        for student in self.students:
            run_frozen_layers(student.encoder, texts)
        keep_freed_memory()
        self.forecast.start_clock(self.step)

    def update(self, examples: Sequence[Example], dropout: float) -> float:
        if self.is_finished:
            return 0.0
        if not self._is_started:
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
        self._sums.update(sums)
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

    def state(self) -> tuple[State, dict[str, Any]]:
        """Everything that training has changed, as tensors and as JSON."""
        tensors = nest("phase", self.phase.state())
        for i, student in enumerate(self.students):
            tensors |= nest(f"student{i}", student.state())
        best = self.selection.best
        if best:
            tensors |= nest("best", self.selection.component.model.trainable_weights())
        return tensors, {
            "step": self.step,
            "best": best,
            "metrics": self.metrics,
            "sums": self._sums,
            "noise": self.inputs.noise,
        }

    def load_state(self, tensors: State, values: dict[str, Any]) -> None:
        self.step, self.metrics = values["step"], values["metrics"]
        self._sums = Counter(values["sums"])
        self._enter_phase()
        self.phase.load_state(unnest("phase", tensors))
        for i, student in enumerate(self.students):
            student.load_state(unnest(f"student{i}", tensors))
        if best := values["best"]:
            self.selection.ship(self.phase.networks()[best["pair"] - 1], best)
            self.selection.component.model.load_trainable_weights(unnest("best", tensors))

    def _finish_step(self, optimizer: Optimizer) -> None:
        for student in self.students:
            student.step(optimizer, self.phase.rate(self.step))
        self.step += 1
        self._step_is_seeded = False
        if record := self.phase.after_step(self.step):
            self._record(record)
        if self._evaluates_at(self.step):
            self._evaluate()
            if self.step < self._n_noisy_steps and self._is_out_of_patience():
                self._skip_noisy_steps(optimizer)
        elif self._timer.is_due():
            self._log_progress()
        self.is_finished = self.step == self.phases[-1].steps.stop
        if self.is_finished:
            self.selection.finish(self.phase, self.inputs.corpus)
        else:
            self._enter_phase()

    def _enter_phase(self) -> None:
        phase = next(phase for phase in self.phases if self.step in phase.steps)
        if phase is not self.phase:
            self.phase = phase
            phase.begin()

    def _evaluates_at(self, steps_done: int) -> bool:
        ends_phase = any(steps_done == phase.steps.stop for phase in self.phases)
        return ends_phase or steps_done % self.inputs.eval_frequency == 0

    def _evaluate(self) -> None:
        self._log_progress()
        scores = self.selection.consider(self.phase, self.step)
        if scores:
            listed = ", ".join(f"{name}: {s['ents_f'] * 100:.2f}" for name, s in scores.items())
            logger.info(f"Dev F1 of {listed}")
        self._record(
            {"loss": self._mean_loss(), "selected": self._shares_selected(), "dev": scores}
        )
        self._sums.clear()

    def _is_out_of_patience(self) -> bool:
        """Patience ends training on the noisy corpus, but neither a warm-up nor a clean phase."""
        steps, best = self.phase.steps, self.selection.best
        if not (
            self.inputs.patience
            and best
            and self.inputs.n_steps <= steps.stop <= self._n_noisy_steps
        ):
            return False
        return self.step - max(best["step"], steps.start) >= self.inputs.patience

    def _skip_noisy_steps(self, optimizer: Optimizer) -> None:
        skipped = range(self.step, self._n_noisy_steps)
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

    def _mean_loss(self) -> float:
        return self._sums["loss"] / max(1, self._sums["words"] * len(self.phase.students))

    def _shares_selected(self) -> list[float]:
        counts = [n for key, n in self._sums.items() if key.startswith("selected")]
        return [n / self._sums["words"] for n in counts]

    def _log_progress(self) -> None:
        line = f"{self.phase.name}: step {self.step:,}/{self.phases[-1].steps.stop:,}"
        line += f", loss {self._mean_loss():.4f}"
        if shares := self._shares_selected():
            line += ", tokens selected " + " and ".join(f"{share:.1%}" for share in shares)
        logger.info(f"{line}, {format_duration(self.forecast.seconds_left(self.step))} left")
