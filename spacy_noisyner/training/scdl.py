"""Algorithm 1 of SCDL (Zhang et al., EMNLP 2021). Comments give its line numbers.

`Run` is the loop of lines 4, 5 and 13, and `Selection` keeps the best network, as in 14 and 15.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch

from ..corpus.passages import Passage
from ..corpus.tags import Tags, Words
from ..errors import require_at_least, require_share
from ..log import logger
from ..models.distributions import split_texts
from ..models.tagger import Tagger
from . import equations
from .batches import Batches
from .doubt import Doubt, doubt_under
from .guided import ScreenedPhase
from .merging import MergingPhase
from .phase import PLAIN_TRAINING, WARM_UP, Network, Phase, Ramp, State, Sums, SupervisedPhase
from .prediction import predict_corpus
from .quick import CLASS_BALANCE
from .student import Student
from .treatments import TREATMENTS, NoiseKind


@dataclass(frozen=True)
class DenoisingSettings:
    ema: float
    threshold: float
    class_balance: float | None
    swap_every: int | None
    # Each of these, when false, is an ablation of the paper's Table 2.
    consistency: bool
    confidence: bool
    teachers: bool
    soft_labels: bool
    max_lean: float | None = None

    def __post_init__(self) -> None:
        require_share("ema", self.ema)
        require_share("threshold", self.threshold)
        require_share("class_balance", self.class_balance or 0)
        require_at_least("swap_every", self.swap_every, 1)
        require_at_least("max_lean", self.max_lean, 1)

    def fitted_to(self, corpus: Sequence[Passage]) -> Self:
        """With `class_balance` lowered as far as `max_lean` asks."""
        if not (self.class_balance and self.max_lean):
            return self
        # An unknown word does not count, and one with several candidates gives each an equal part.
        known = (passage.allowed[~passage.allowed.all(axis=1)] for passage in corpus)
        parts = (rows / rows.sum(axis=1, keepdims=True) for rows in known)
        counts = torch.as_tensor(sum(part.sum(axis=0) for part in parts))
        balance = equations.limit_balance(self.class_balance, counts, self.max_lean)
        if balance < self.class_balance:
            logger.info(
                f"Entities are sparse, so class_balance is {balance:.2f}, not "
                f"{self.class_balance}, to keep within training.before_update.max_lean."
            )
        return replace(self, class_balance=balance)


@dataclass(frozen=True)
class SCDL:
    # One for each student.
    doubts: Sequence[Doubt | None]
    denoising: DenoisingSettings
    merge_share: float
    restart_rate: float | None

    def for_frozen_features(self) -> Self:
        """A head alone overshoots at a γ that suits fine-tuning."""
        balance = self.denoising.class_balance and min(self.denoising.class_balance, CLASS_BALANCE)
        return replace(self, denoising=replace(self.denoising, class_balance=balance))

    def phases(
        self,
        students: Sequence[Student],
        noise: NoiseKind,
        batches: Batches,
        ramp: Ramp,
        n_warm_up: int,
        guide: Tagger | None = None,
    ) -> list[Phase]:
        """`ramp` is the learning rate's, over the warm-up's steps, if any, and those of SCDL.

        guide: The peer, if it has learned the labels already. It screens them for the first.
        """
        treatment, settings = TREATMENTS[noise], self.denoising
        doubts = [doubt_under(treatment, doubt) for doubt in self.doubts[: len(students)]]

        def on_labels(name: str, steps: range, rate: Ramp) -> Phase:
            if guide and treatment.screens:
                return ScreenedPhase(
                    name, students[0], steps, rate, doubts[0], guide, batches.corpus
                )
            n_untrained = 1 if guide else len(students)
            return SupervisedPhase(name, students[:n_untrained], steps, rate, doubts[:n_untrained])

        if not treatment.denoises:
            return [on_labels(PLAIN_TRAINING, ramp.steps, ramp)]
        if not treatment.favours_recall:
            settings = replace(settings, class_balance=settings.class_balance and 0.0)
        first, rest = ramp.steps[:n_warm_up], ramp.steps[n_warm_up:]
        ramps = [ramp, ramp]
        if self.restart_rate is not None:
            ramps = [replace(ramp, steps=first), replace(ramp, steps=rest, peak=self.restart_rate)]

        phases: list[Phase] = [
            # Line 1: pre-train both networks on the noisy labels.
            on_labels(WARM_UP, first, ramps[0]),
            # Lines 2 to 12.
            DenoisingPhase(students, rest, ramps[1], batches.corpus, settings),
        ]
        if self.merge_share and len(students) == 2:
            # Not in the paper.
            steps = range(rest.stop, rest.stop + math.ceil(self.merge_share * len(rest)))
            phases.append(MergingPhase(phases[-1], Ramp(steps, None, ramps[1].peak), batches))
        return [phase for phase in phases if phase.steps]


class DenoisingPhase(Phase):
    name = "SCDL"

    def __init__(
        self,
        students: Sequence[Student],
        steps: range,
        rate: Ramp,
        corpus: Sequence[Passage],
        settings: DenoisingSettings,
    ) -> None:
        super().__init__(students, steps, rate)
        self.has_teachers = settings.teachers
        self._corpus = corpus
        self._settings = settings.fitted_to(corpus)
        self._update_cycle = settings.swap_every or (len(steps) + 1) // 2
        # Line 3: each pair starts on the corpus's labels. These tags replace them at line 11.
        self._new_tags: list[dict[Words, Tags]] = [{} for _ in students]

    def begin(self) -> None:
        # Line 2: each network becomes a teacher and a student.
        self.teachers = [s.tagger.twin() for s in self.students] if self.has_teachers else []
        for student in self.students:
            student.reset_optimizer()

    def learn(self, passages: Sequence[Passage], dropout: float) -> Sums:
        """Self denoising."""
        settings, texts = self._settings, [passage.words for passage in passages]
        losses, sums = [], {}
        for pair, (teacher, student) in enumerate(zip(self._guides(), self.students, strict=True)):
            # Line 6: the teacher's pseudo-labels.
            targets = teacher.predict(texts).log_marginals().exp()
            if settings.class_balance is not None:
                targets = equations.sharpen(targets, settings.class_balance)
            # Line 7: select the clean tokens.
            selected = equations.select(
                targets,
                student.allowed_tags([self.labels_of(pair, passage) for passage in passages]),
                consistency=settings.consistency,
                threshold=settings.threshold if settings.confidence else None,
            )
            # Line 8: update the student.
            targets = targets if settings.soft_labels else equations.harden(targets)
            losses.append(student.learn_targets(texts, targets, selected, dropout))
            sums[f"selected {pair + 1}"] = selected.sum()
        return {"loss": torch.stack(losses).sum(), **sums}

    def after_step(self, steps_done: int) -> dict[str, Any] | None:
        # Line 9: update the teachers.
        for teacher, student in zip(self.teachers, self.students, strict=False):
            equations.update_average(
                list(teacher.trainable_weights().values()),
                list(student.tagger.trainable_weights().values()),
                self._settings.ema,
            )
        # Line 10. Nothing would learn from new labels after the last step.
        is_due = (steps_done - self.steps.start) % self._update_cycle == 0
        if not (is_due and len(self.students) == 2 and steps_done < self.steps.stop):
            return None
        # Line 11, collaborative denoising: each teacher relabels the corpus for the other pair.
        first, second = self._guides()
        changed = [self._relabel(0, second), self._relabel(1, first)]
        logger.info(
            f"Swap: of {sum(map(len, self._corpus)):,} labels, network 2 changed {changed[0]:,} "
            f"for network 1, and network 1 changed {changed[1]:,} for network 2"
        )
        return {"labels_changed": changed}

    def labels_of(self, pair: int, passage: Passage) -> Passage:
        """The passage as that pair's labels now have it."""
        if (tags := self._new_tags[pair].get(passage.words)) is None:
            return passage
        return Passage(passage.words, np.eye(passage.allowed.shape[1], dtype=bool)[tags])

    def finalists(self) -> list[Network]:
        return self.results()

    def state(self) -> State:
        return {
            f"tags{pair}": torch.from_numpy(np.concatenate([tags[p.words] for p in self._corpus]))
            for pair, tags in enumerate(self._new_tags)
            if tags
        }

    def load_state(self, state: State) -> None:
        for pair in range(len(self.students)):
            if f"tags{pair}" in state:
                self._set_tags(pair, state[f"tags{pair}"].numpy().copy())

    def _guides(self) -> list[Tagger]:
        """The teachers, or with none the students in their place."""
        return self.teachers or [student.tagger for student in self.students]

    def _relabel(self, pair: int, teacher: Tagger) -> int:
        """Returns the number of words whose label did not allow their new tag."""
        tags = np.concatenate([each.best_tags() for each in predict_corpus(teacher, self._corpus)])
        allowed = np.concatenate([self.labels_of(pair, each).allowed for each in self._corpus])
        self._set_tags(pair, tags)
        return int((~allowed[np.arange(len(tags)), tags]).sum())

    def _set_tags(self, pair: int, tags: Tags) -> None:
        parts = split_texts(tags, list(map(len, self._corpus)))
        self._new_tags[pair] = {p.words: own for p, own in zip(self._corpus, parts, strict=True)}
