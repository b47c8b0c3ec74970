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
from .guided import TaughtPhase
from .inputs import RunInputs
from .phase import PLAIN_TRAINING, Phase, Ramp, Start, SupervisedPhase
from .prediction import run_frozen_layers
from .quick import CLEAN_RATE, train_heads
from .scdl import SCDL
from .student import Student
from .treatments import TREATMENTS, NoiseKind

QUICK, EARLIER = "the quick model", "the model that it goes on from"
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
    warmup_epochs: int = 0
    quick_start: bool = False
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
        """Whether the peer first becomes a quick model, which then guides the first network."""
        is_of_use = bool(inputs.trusted) or TREATMENTS[_noise_of(inputs)].screens
        return self.quick_start and bool(inputs.corpus) and is_of_use

    def quick_warm_up(self, batches: Batches) -> int:
        """`quick_steps`, or up to twice as many where entities are sparse."""
        n_entities = sum(len(tag_runs(passage.certain_tags)) for passage in batches.corpus)
        in_step = max(1, n_entities) * batches.size / len(batches.corpus)
        return min(max(self.quick_steps, math.ceil(QUICK_ENTITIES / in_step)), 2 * self.quick_steps)

    def denoises(self, inputs: RunInputs) -> bool:
        return bool(inputs.corpus) and TREATMENTS[_noise_of(inputs)].denoises

    def phases(self, students: Sequence[Student], inputs: RunInputs) -> list[Phase]:
        ramp = Ramp(range(inputs.n_steps), self.ramp_steps)
        if not inputs.corpus:
            return [_clean_phase(Start(EARLIER, students), inputs, self.clean_rate)]
        guide = students[1].tagger if self.starts_quick(inputs) else None
        if guide and inputs.clean_batches:
            # Having learned the clean set, it labels better than the corpus's source.
            taught = TaughtPhase(students[0], ramp, guide)
            return [taught, _clean_phase(taught, inputs, self.clean_rate, (QUICK, taught.name))]
        n_warm_up = self.warmup_epochs * inputs.steps_in_epoch
        phases = self._noisy_phases(students, inputs, ramp, n_warm_up, guide)
        if inputs.clean_batches:
            phases.append(_clean_phase(phases[-1], inputs, self.clean_rate))
        return phases

    def train_quick(self, frozen: Tagger, inputs: RunInputs) -> None:
        """Take the network's head through the phases of the recipe `quick`."""
        run_frozen_layers(frozen.encoder, inputs.texts)
        students = [Student(frozen)]
        if self.denoises(inputs):
            students.append(Student(frozen.twin()))
        n_steps = max(self.quick_warm_up(inputs.batches), inputs.steps_in_epoch)
        quick = replace(self, scdl=self.scdl and self.scdl.for_frozen_features())
        phases = quick._noisy_phases(students, inputs, Ramp(range(2 * n_steps), None), n_steps)
        if inputs.clean_batches:
            phases.append(_clean_phase(phases[-1], inputs, CLEAN_RATE))
        train_heads("Training the quick model", phases, inputs.batches)
        students[0].go_on_from(phases[-1].results()[0].tagger)

    def _noisy_phases(
        self,
        students: Sequence[Student],
        inputs: RunInputs,
        ramp: Ramp,
        n_warm_up: int,
        guide: Tagger | None = None,
    ) -> list[Phase]:
        if not self.scdl:
            return [SupervisedPhase(PLAIN_TRAINING, students, ramp.steps, ramp, self.doubts)]
        if self.denoises(inputs) and n_warm_up >= len(ramp.steps):
            raise NoisyNerError(
                f"warmup_epochs = {self.warmup_epochs} makes {n_warm_up:,} steps in a run of "
                f"{len(ramp.steps):,}, which leaves none for SCDL. Make the run longer than that "
                "with training.max_epochs or training.max_steps."
            )
        # After a clean set's phase, the teachers are not the last word anyway.
        scdl = replace(self.scdl, merge_share=0.0) if inputs.clean_batches else self.scdl
        return scdl.phases(students, _noise_of(inputs), inputs.batches, ramp, n_warm_up, guide)


def _clean_phase(
    previous: Phase, inputs: RunInputs, rate: float, taught: Sequence[str] = ()
) -> Phase:
    batches = with_rehearsal(inputs.clean_batches, inputs.corpus, inputs.seed)
    return CleanPhase(previous, batches, rate, taught)


def _noise_of(inputs: RunInputs) -> NoiseKind:
    """A config that names no kind gets SCDL with every setting as it is written."""
    return inputs.noise or "missing"
