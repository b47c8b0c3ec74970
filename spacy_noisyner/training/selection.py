"""Lines 14 and 15 of Algorithm 1: the network with the best dev score is the one that ships."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.training import Example
from spacy.training.loop import create_evaluation_callback

from ..corpus.passages import Passage
from ..log import logger
from ..models.tagger import Tagger
from ..scoring.comparison import System, compare
from ..scoring.significance import SIGNIFICANCE
from ..scoring.tag_counts import count_entities, f1_of
from .clean import CleanPhase
from .phase import Network, Phase
from .prediction import predict_corpus
from .trainer import Trainable
from .treatments import NoiseKind

META_KEY = "noisyner"
NOT_CALIBRATED = "The model finds no entity in the dev set, so confidence keeps its default."
SAMPLE_WORDS = 60_000
UNMEASURED = "and its accuracy has not been measured."

Scores = dict[str, Any]


class Selection:
    """Keeps a copy of the best network so far as the component's model."""

    def __init__(
        self,
        nlp: Language,
        component: Trainable,
        model_configs: Sequence[dict[str, Any]],
        dev: Sequence[Example],
        noise: NoiseKind | None,
    ) -> None:
        self.component = component
        self.best: dict[str, Any] | None = None
        self._nlp = nlp
        self._model_configs = model_configs
        self._dev = dev
        self._noise = noise
        weights = nlp.config.interpolate()["training"]["score_weights"]
        self._evaluate = create_evaluation_callback(nlp, lambda _: dev, weights)

    def consider(self, phase: Phase, step: int) -> dict[str, Scores]:
        """Score the phase's networks, and keep the one to ship: with no dev set, the first."""
        networks = phase.candidates()
        if not self._dev:
            self._promote(networks[0], phase.name, step, None, {})
            return {}
        if isinstance(phase, CleanPhase) and step < phase.steps.stop:
            # It is judged only once it has learned the whole clean set.
            return {}
        # The threshold is for calibrated confidences, which only the last choice will have.
        results = {network: self._score(network.tagger, 0.0) for network in networks}
        leader = max(networks, key=lambda network: results[network][0])
        wins = self.best is None or results[leader][0] > self.best["dev_score"]
        if isinstance(phase, CleanPhase) and (self.best or {}).get("phase") not in phase.taught:
            wins = wins or not self._is_surely_worse(leader)
        if wins:
            self._promote(leader, phase.name, step, *results[leader])
        return {network.name: scores for network, (_, scores) in results.items()}

    def finish(self, phase: Phase, corpus: Sequence[Passage]) -> None:
        """Make the choice final after the run's last phase, and say what it rests on."""
        finalists = phase.finalists()
        if self._dev:
            basis = f"Its dev F1 is {(self.best or {})['dev_scores']['ents_f'] * 100:.2f}."
            self._calibrate()
        elif len(finalists) == 1:
            basis = f"With no dev set, it is the last one, {UNMEASURED}"
        else:
            network = closest_to_labels(finalists, corpus)
            self._promote(network, phase.name, phase.steps.stop, None, {})
            basis = f"With no dev set, the training labels chose it, {UNMEASURED}"
        best = self.best or {}
        logger.info(
            f"The network to ship is {best['network']} ({best['encoder']}) at step "
            f"{best['step']:,}, in {best['phase']}. {basis}"
        )

    def ship(self, network: Network, record: dict[str, Any]) -> None:
        self.best = self._nlp.meta[META_KEY] = record | {"noise": self._noise}
        if record["dev_scores"]:
            self._nlp.meta["performance"] = record["dev_scores"]
        self.component.model = network.tagger.twin()
        # The saved config must describe the saved weights, which may be the peer's.
        config = self._nlp.get_pipe_config(self.component.name)
        config["model"] = self._model_configs[network.pair - 1]

    def _calibrate(self) -> None:
        if not self.component.calibrate(self._dev):
            logger.info(NOT_CALIBRATED)
        if threshold := self.component.threshold:
            _, self._nlp.meta["performance"] = self._score(self.component.model, threshold)

    def _is_surely_worse(self, network: Network) -> bool:
        """Than the best so far. Reviewed labels are not thrown away on what could be chance."""
        systems = []
        for tagger in (self.component.model, network.tagger):
            with self._using(tagger, 0.0):
                docs = self._nlp.pipe(example.predicted.copy() for example in self._dev)
                pairs = zip(docs, self._dev, strict=True)
                systems.append(System("", [Example(doc, e.reference) for doc, e in pairs]))
        earlier, clean = compare(systems, None)["systems"]
        if is_worse := clean["f"] < earlier["f"] and clean["p_value"] < SIGNIFICANCE:
            logger.warning(
                f"Warning: the clean set lowers dev F1 from {earlier['f'] * 100:.2f} to "
                f"{clean['f'] * 100:.2f} (p = {clean['p_value']:.3f}), so a network from before it "
                "ships. Check that the clean and dev sets follow the same guidelines."
            )
        return is_worse

    def _score(self, tagger: Tagger, threshold: float) -> tuple[float, Scores]:
        with self._using(tagger, threshold):
            score, scores = self._evaluate()
        return score, {key: value for key, value in scores.items() if key.startswith("ents_")}

    @contextmanager
    def _using(self, tagger: Tagger, threshold: float) -> Iterator[None]:
        component = self.component
        shipped = component.model, component.threshold
        component.model, component.threshold = tagger, threshold
        try:
            yield
        finally:
            component.model, component.threshold = shipped

    def _promote(
        self, network: Network, phase: str, step: int, score: float | None, scores: Scores
    ) -> None:
        record = {
            "network": network.name,
            "pair": network.pair,
            "encoder": network.tagger.encoder.name,
            "phase": phase,
            "step": step,
            "dev_score": score,
            "dev_scores": scores,
        }
        self.ship(network, record)


def closest_to_labels(networks: Sequence[Network], corpus: Sequence[Passage]) -> Network:
    """The choice with no dev set. Agreement with noisy labels is no accuracy, and is not shown."""
    sample = corpus[:: math.ceil(sum(map(len, corpus)) / SAMPLE_WORDS)]

    def agreement(network: Network) -> float:
        batches = predict_corpus(network.tagger, sample)
        return f1_of(count_entities(np.concatenate([b.best_tags() for b in batches]), sample))

    return max(networks, key=agreement)
