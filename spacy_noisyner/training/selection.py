"""Lines 14 and 15 of Algorithm 1: the network with the best dev score is the one that ships."""

from collections.abc import Callable, Sequence
from typing import Any

from spacy.language import Language

from .phase import Network
from .trainer import Trainable

META_KEY = "noisyner"

Scores = dict[str, Any]
Evaluate = Callable[[], tuple[float, Scores]]


class Selection:
    """Keeps a copy of the best network so far as the component's model."""

    def __init__(
        self,
        nlp: Language,
        component: Trainable,
        model_configs: Sequence[dict[str, Any]],
        evaluate: Evaluate | None,
    ) -> None:
        self.component = component
        self.best: dict[str, Any] | None = None
        self._nlp = nlp
        self._model_configs = model_configs
        self._evaluate = evaluate

    def consider(self, networks: Sequence[Network], phase: str, step: int) -> dict[str, Scores]:
        """Score the networks, and ship one that beats the best. With no dev set, ship the first."""
        if self._evaluate is None:
            self._promote(networks[0], phase, step, None, {})
            return {}
        results = {}
        for network in networks:
            shipped, self.component.model = self.component.model, network.tagger
            try:
                score, scores = self._evaluate()
            finally:
                self.component.model = shipped
            results[network.name] = {k: v for k, v in scores.items() if k.startswith("ents_")}
            if self.best is None or score > self.best["dev_score"]:
                self._promote(network, phase, step, score, results[network.name])
        return results

    def ship(self, network: Network, record: dict[str, Any]) -> None:
        self.best = self._nlp.meta[META_KEY] = record
        if record["dev_scores"]:
            self._nlp.meta["performance"] = record["dev_scores"]
        self.component.model = network.tagger.twin()
        # The saved config must describe the saved weights, which may be the peer's.
        config = self._nlp.get_pipe_config(self.component.name)
        config["model"] = self._model_configs[network.pair - 1]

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
