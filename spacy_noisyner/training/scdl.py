"""Lines 2 to 13 of Algorithm 1 in the SCDL paper: self denoising and collaborative denoising."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ..corpus.passages import Passage
from ..corpus.tags import Tags, Words
from ..errors import require_at_least, require_share
from ..models.distributions import TagDistribution, split_texts
from . import equations
from .log import logger
from .phase import Network, Phase, Ramp, State, Sums
from .prediction import predict_corpus
from .student import Student


@dataclass(frozen=True)
class DenoisingSettings:
    ema: float
    threshold: float
    class_balance: float | None
    swap_every: int | None
    consistency: bool
    confidence: bool
    teachers: bool
    soft_labels: bool

    def __post_init__(self) -> None:
        require_share("ema", self.ema)
        require_share("threshold", self.threshold)
        require_share("class_balance", self.class_balance or 0)
        require_at_least("swap_every", self.swap_every, 1)

    def leaning_at_most(self, max_lean: float, corpus: Sequence[Passage]) -> Self:
        if not self.class_balance:
            return self
        # An unknown word does not count, and one with several candidates gives each an equal part.
        known = (passage.allowed[~passage.allowed.all(axis=1)] for passage in corpus)
        parts = (rows / rows.sum(axis=1, keepdims=True) for rows in known)
        counts = torch.as_tensor(sum(part.sum(axis=0) for part in parts))
        balance = equations.limit_balance(self.class_balance, counts, max_lean)
        if balance < self.class_balance:
            logger.info(
                f"Entities are sparse, so class_balance is {balance:.2f}, not "
                f"{self.class_balance}, to keep within training.before_update.max_lean."
            )
        return replace(self, class_balance=balance)


class Pair:
    """A student, its teacher, and the labels that the other pair's teacher last gave them."""

    def __init__(self, student: Student, settings: DenoisingSettings) -> None:
        self.student = student
        self.settings = settings
        student.reset_optimizer()
        self.teacher = student.tagger.twin() if settings.teachers else student.tagger
        self.new_tags: dict[Words, Tags] = {}

    def current_labels(self, passage: Passage) -> Passage:
        if passage.words not in self.new_tags:
            return passage
        one_hot = np.eye(passage.allowed.shape[1], dtype=bool)
        return Passage(passage.words, one_hot[self.new_tags[passage.words]])

    def self_denoise(self, passages: Sequence[Passage], dropout: float) -> tuple[Tensor, Tensor]:
        """Lines 6 to 8. Returns the summed loss and the number of words selected."""
        settings = self.settings
        texts = [passage.words for passage in passages]
        targets = self.teacher.predict(texts).log_marginals().exp()
        if settings.class_balance is not None:
            targets = equations.sharpen(targets, settings.class_balance)
        selected = equations.select(
            targets,
            self.student.allowed_tags([self.current_labels(passage) for passage in passages]),
            consistency=settings.consistency,
            threshold=settings.threshold if settings.confidence else None,
        )
        if not settings.soft_labels:
            targets = equations.harden(targets)

        def loss_of(tags: TagDistribution) -> Tensor:
            return equations.soft_label_loss(tags.log_marginals(), targets, selected)

        return self.student.learn(texts, loss_of, dropout), selected.sum()

    def update_teacher(self) -> None:
        """Line 9."""
        if self.settings.teachers:
            equations.update_average(
                list(self.teacher.trainable_weights().values()),
                list(self.student.tagger.trainable_weights().values()),
                self.settings.ema,
            )

    def take_labels_from(self, other: "Pair", corpus: Sequence[Passage]) -> int:
        """Line 11. Returns the number of words whose label did not allow their new tag."""
        new_tags = {}
        changed = 0
        batches = predict_corpus(other.teacher, corpus)
        best = (tags for batch in batches for tags in split_texts(batch.best_tags(), batch.lengths))
        for passage, tags in zip(corpus, best, strict=True):
            new_tags[passage.words] = tags
            changed += int((~self.current_labels(passage).allowed[range(len(tags)), tags]).sum())
        self.new_tags = new_tags
        return changed


class DenoisingPhase(Phase):
    name = "SCDL"
    passes_in_step = 4

    def __init__(
        self,
        students: Sequence[Student],
        steps: range,
        rate: Ramp,
        corpus: Sequence[Passage],
        settings: DenoisingSettings,
    ) -> None:
        super().__init__(students, steps, rate)
        self.networks_in_pair = self.passes_in_evaluation = 2 if settings.teachers else 1
        self.pairs: list[Pair] = []
        self._corpus = corpus
        self._settings = settings
        self._swap_every = settings.swap_every or (len(steps) + 1) // 2

    def begin(self) -> None:
        """Lines 2 and 3."""
        self.pairs = [Pair(student, self._settings) for student in self.students]
        if self._settings.teachers:
            self.teachers = [pair.teacher for pair in self.pairs]

    def learn(self, passages: Sequence[Passage], dropout: float) -> Sums:
        losses, counts = zip(*(p.self_denoise(passages, dropout) for p in self.pairs), strict=True)
        selected = {f"selected {i}": count for i, count in enumerate(counts, 1)}
        return {"loss": torch.stack(losses).sum(), **selected}

    def after_step(self, steps_done: int) -> dict[str, Any] | None:
        for pair in self.pairs:
            pair.update_teacher()
        return self._swap_labels() if self.relabels_at(steps_done) else None

    def relabels_at(self, steps_done: int) -> bool:
        """Line 10. Nothing would learn from a swap after the last step."""
        is_due = (steps_done - self.steps.start) % self._swap_every == 0
        return is_due and len(self.students) == 2 and steps_done < self.steps.stop

    def finalists(self) -> list[Network]:
        return self.networks()[: len(self.pairs)]

    def state(self) -> State:
        state = super().state()
        for i, pair in enumerate(self.pairs):
            if pair.new_tags:
                tags = np.concatenate([pair.new_tags[passage.words] for passage in self._corpus])
                state[f"tags{i}"] = torch.from_numpy(tags)
        return state

    def load_state(self, state: State) -> None:
        super().load_state(state)
        for i, pair in enumerate(self.pairs):
            if f"tags{i}" in state:
                rows = state[f"tags{i}"].split([len(passage) for passage in self._corpus])
                pair.new_tags = {
                    passage.words: tags.numpy().copy()
                    for passage, tags in zip(self._corpus, rows, strict=True)
                }

    def _swap_labels(self) -> dict[str, Any]:
        first, second = self.pairs
        changed = [
            first.take_labels_from(second, self._corpus),
            second.take_labels_from(first, self._corpus),
        ]
        n_words = sum(map(len, self._corpus))
        logger.info(
            f"Swap: of {n_words:,} labels, network 2 changed {changed[0]:,} for network 1, "
            f"and network 1 changed {changed[1]:,} for network 2"
        )
        return {"labels_changed": changed}
