"""After SCDL, the first student learns the mean of both teachers, which usually beats either."""

import math
import random
from collections.abc import Sequence

import torch

from ..data.passages import Passage
from ..models.tagger import Tagger
from . import equations
from .phase import Network, Phase, Ramp, State, Sums, nest, unnest


class MergingPhase(Phase):
    """The teachers stand still, and select no words: all of a batch is learned."""

    name = "merging"
    networks_in_pair = 2

    def __init__(
        self,
        previous: Phase,
        share: float,
        corpus: Sequence[Passage],
        steps_in_epoch: int,
        seed: int,
    ) -> None:
        start = previous.steps.stop
        steps = range(start, start + math.ceil(share * len(previous.steps)))
        super().__init__(previous.students[:1], steps, Ramp(steps, None, previous.rate.peak))
        self._previous = previous
        self._teachers: list[Tagger] = []
        self._batch_size = math.ceil(len(corpus) / steps_in_epoch)
        self._stream: list[Passage] = []
        shuffler = random.Random(seed)
        while len(self._stream) < len(steps) * self._batch_size:
            self._stream += shuffler.sample(corpus, len(corpus))

    def begin(self) -> None:
        """The student goes on from its teacher. Copies, since a student can be its own teacher."""
        self._teachers = [network.tagger.twin() for network in self._previous.networks()[:2]]
        self.students[0].tagger.load_trainable_weights(self._teachers[0].trainable_weights())
        self.students[0].reset_optimizer()

    def own_batch(self, step: int) -> Sequence[Passage]:
        start = (step - self.steps.start) * self._batch_size
        return self._stream[start : start + self._batch_size]

    def learn(self, passages: Sequence[Passage], dropout: float) -> Sums:
        texts = [passage.words for passage in passages]
        opinions = [teacher.predict(texts).log_marginals().exp() for teacher in self._teachers]
        targets = torch.stack(opinions).mean(dim=0)
        every_word = torch.ones_like(targets[:, 0], dtype=torch.bool)
        loss = self.students[0].learn(
            texts,
            lambda tags: equations.soft_label_loss(tags.log_marginals(), targets, every_word),
            dropout,
        )
        return {"loss": loss}

    def networks(self) -> list[Network]:
        teachers = [Network("teacher", i, tagger) for i, tagger in enumerate(self._teachers, 1)]
        return teachers + self.candidates()

    def candidates(self) -> list[Network]:
        return super().networks()

    def state(self) -> State:
        state: State = {}
        for i, teacher in enumerate(self._teachers):
            state |= nest(f"teacher{i}", teacher.trainable_weights())
        return state

    def load_state(self, state: State) -> None:
        for i, teacher in enumerate(self._teachers):
            teacher.load_trainable_weights(unnest(f"teacher{i}", state))
