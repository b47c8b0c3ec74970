"""Which phases a run has, and the quick model that it may start from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..corpus.tags import tag_runs
from ..errors import NoisyNerError, require_at_least
from ..models.tagger import Tagger
from .batches import Batches
from .clean import CleanPhase, with_rehearsal
from .doubt import Doubt
from .inputs import RunInputs
from .merging import MergingPhase
from .phase import PLAIN_TRAINING, Phase, Ramp, Start, SupervisedPhase
from .prediction import run_frozen_layers
from .quick import CLEAN_RATE, train_heads
from .scdl import SCDL
from .student import Student
from .treatments import TREATMENTS, NoiseKind

QUICK = "the quick model"
QUICK_STEPS = 150
# A head that has met fewer has hardly begun to learn.
QUICK_ENTITIES = 2000


@dataclass(frozen=True)
class Schedule:
    ramp_steps: int | None
    clean_rate: float
    # For plain training.
    doubt: Doubt | None
    scdl: SCDL | None = None
    warmup_epochs: int | None = None
    quick_steps: int = QUICK_STEPS

    def __post_init__(self) -> None:
        require_at_least("ramp_steps", self.ramp_steps, 0)
        require_at_least("clean_rate", self.clean_rate, 0)
        require_at_least("warmup_epochs", self.warmup_epochs, 0)
        require_at_least("quick_steps", self.quick_steps, 1)

    @property
    def doubts(self) -> Sequence[Doubt | None]:
        return self.scdl.doubts if self.scdl else [self.doubt]

    def starts_quick(self, inputs: RunInputs) -> bool:
        """With no warm-up, the heads learn on frozen features first."""
        return self.warmup_epochs == 0 and bool(inputs.corpus)

    def quick_warm_up(self, batches: Batches) -> int:
        """`quick_steps`, or up to twice as many where entities are sparse."""
        n_entities = sum(len(tag_runs(passage.certain_tags)) for passage in batches.corpus)
        in_step = max(1, n_entities) * batches.size / len(batches.corpus)
        return min(max(self.quick_steps, math.ceil(QUICK_ENTITIES / in_step)), 2 * self.quick_steps)

    def needs_peer(self, inputs: RunInputs) -> bool:
        denoises = bool(inputs.corpus) and TREATMENTS[_noise_of(inputs)].denoises
        return denoises or self._learns_from_quick(inputs)

    def phases(self, students: Sequence[Student], inputs: RunInputs) -> list[Phase]:
        ramp, start = Ramp(range(inputs.n_steps), self.ramp_steps), Start(QUICK, students)
        phases: list[Phase]
        if not inputs.corpus:
            return [_clean_phase(start, inputs, self.clean_rate)]
        if self._learns_from_quick(inputs):
            phases = [MergingPhase(start, ramp, inputs.batches)]
        else:
            n_warm_up = (self.warmup_epochs or 0) * inputs.steps_in_epoch
            phases = self._noisy_phases(students, inputs, ramp, n_warm_up)
        if inputs.clean_batches:
            taught = (QUICK, MergingPhase.name) if self._learns_from_quick(inputs) else ()
            phases.append(_clean_phase(phases[-1], inputs, self.clean_rate, taught))
        return phases

    def train_quick(self, frozen: Sequence[Tagger], inputs: RunInputs) -> None:
        """Take each network's head through the phases of the recipe `quick`."""
        for tagger in frozen:
            run_frozen_layers(tagger.encoder, inputs.texts)
        students = list(map(Student, frozen))
        n_steps = max(self.quick_warm_up(inputs.batches), inputs.steps_in_epoch)
        phases = self._noisy_phases(students, inputs, Ramp(range(2 * n_steps), None), n_steps)
        if inputs.clean_batches:
            phases.append(_clean_phase(phases[-1], inputs, CLEAN_RATE))
        train_heads("Training the quick model", phases, inputs.batches)
        for student, network in zip(students, phases[-1].results(), strict=True):
            student.go_on_from(network.tagger)

    def _learns_from_quick(self, inputs: RunInputs) -> bool:
        """A quick model that has learned the clean set labels better than the corpus's source."""
        return self.starts_quick(inputs) and bool(inputs.clean_batches)

    def _noisy_phases(
        self, students: Sequence[Student], inputs: RunInputs, ramp: Ramp, n_warm_up: int
    ) -> list[Phase]:
        if not self.scdl:
            return [SupervisedPhase(PLAIN_TRAINING, students, ramp.steps, ramp, self.doubts)]
        if TREATMENTS[_noise_of(inputs)].denoises and n_warm_up >= len(ramp.steps):
            raise NoisyNerError(
                f"warmup_epochs = {self.warmup_epochs} makes {n_warm_up:,} steps in a run of "
                f"{len(ramp.steps):,}, which leaves none for SCDL. Make the run longer than that "
                "with training.max_epochs or training.max_steps."
            )
        # After a clean set's phase, the teachers are not the last word anyway.
        scdl = replace(self.scdl, merge_share=0.0) if inputs.clean_batches else self.scdl
        return scdl.phases(students, _noise_of(inputs), inputs.batches, ramp, n_warm_up)


def _clean_phase(
    previous: Phase, inputs: RunInputs, rate: float, taught: Sequence[str] = ()
) -> Phase:
    batches = with_rehearsal(inputs.clean_batches, inputs.corpus, inputs.seed)
    return CleanPhase(previous, batches, rate, taught)


def _noise_of(inputs: RunInputs) -> NoiseKind:
    """A config that names no kind gets SCDL with every setting as it is written."""
    return inputs.noise or "missing"
