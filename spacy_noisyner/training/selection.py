"""Lines 14 and 15 of Algorithm 1: the network with the best dev score is the one that ships."""

from collections.abc import Sequence
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.training.loop import create_evaluation_callback

from ..corpus.passages import Passage
from ..models.tagger import Tagger
from .agreement import closest_to_labels
from .log import logger
from .noise import NoiseKind
from .phase import Network, Phase
from .trainer import Trainable

META_KEY = "noisyner"
NOT_CALIBRATED = "The dev set shows too few right or wrong entities to calibrate confidence."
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

    def consider(self, networks: Sequence[Network], phase: str, step: int) -> dict[str, Scores]:
        """Score the networks, and ship one that beats the best. With no dev set, ship the first."""
        if not self._dev:
            self._promote(networks[0], phase, step, None, {})
            return {}
        results = {}
        for network in networks:
            # The threshold is for calibrated confidences, which only the last choice will have.
            score, results[network.name] = self._score(network.tagger, 0.0)
            if self.best is None or score > self.best["dev_score"]:
                self._promote(network, phase, step, score, results[network.name])
        return results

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

    def _score(self, tagger: Tagger, threshold: float) -> tuple[float, Scores]:
        component = self.component
        shipped = component.model, component.threshold
        component.model, component.threshold = tagger, threshold
        try:
            score, scores = self._evaluate()
        finally:
            component.model, component.threshold = shipped
        return score, {key: value for key, value in scores.items() if key.startswith("ents_")}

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
