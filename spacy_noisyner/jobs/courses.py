"""The two kinds of run that the loop drives: our phases, and spaCy's own components."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, cast

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.training import Example
from spacy.training.loop import create_evaluation_callback
from thinc.api import Model

from ..corpus.copies import without_dev_copies
from ..log import logger
from ..training import checkpoint
from ..training.callbacks import RunCallback
from ..training.inputs import count_steps, count_steps_in_epoch, resolve_corpora
from ..training.log import progress
from ..training.prediction import tag_probabilities
from ..training.selection import META_KEY
from ..training.trainer import passages_of
from .run_folder import RunFolder
from .run_results import write_probabilities


def is_stock(nlp: Language) -> bool:
    factories = nlp.pipe_factories.values()
    return "ner" in factories and "noisy_ner" not in factories


class PhasedCourse:
    """A `noisy_ner`, whose callback evaluates and ends the run by itself."""

    def __init__(
        self, nlp: Language, callback: RunCallback, folder: RunFolder, train: Sequence[Example]
    ) -> None:
        self._nlp, self.examples = nlp, train
        if resumes := folder.checkpoint.exists():
            # After close trials, another processor could choose another kind.
            callback.noise = checkpoint.saved_noise(folder.checkpoint)
        self.run = callback.attach(nlp, resumes)
        self.run.loop_waits_for_end = True
        if resumes:
            checkpoint.load_checkpoint(folder.checkpoint, self.run)
            logger.info(f"Resuming from step {self.step:,}")
        folder.require_space(n_bytes := checkpoint.bytes_needed(self.run))
        logger.info(f"This run needs up to {n_bytes / 1e6:,.0f} MB of disk in {folder.path}")
        self.run.start()

    @property
    def step(self) -> int:
        return self.run.step

    @property
    def metrics(self) -> list[dict[str, Any]]:
        return self.run.metrics

    def best_scores(self) -> tuple[float, dict[str, Any]]:
        best = self.run.selection.best or {}
        return best.get("dev_score") or 0.0, best.get("dev_scores", {})

    def after_step(self) -> bool:
        return self.run.is_finished

    def finish(self, folder: Path) -> None:
        # After merging, that is the merged network: one teacher alone may have learned an error.
        networks = self.run.phase.candidates()[: len(self.run.students)]
        tag_set = networks[0].tagger.tag_set
        # The run's own corpus lacks what the clean and dev sets have replaced.
        corpus = passages_of(self.examples, tag_set)
        arrays = {network.name: tag_probabilities(network.tagger, corpus) for network in networks}
        write_probabilities(folder, arrays, tag_set)
        del self._nlp.meta[META_KEY]["dev_scores"]


class StockCourse:
    """A recipe such as `cnn`. Unlike `spacy train`, this also considers the last step."""

    def __init__(self, nlp: Language, settings: dict[str, Any]) -> None:
        self._nlp, self._settings = nlp, settings
        config = nlp.config.interpolate()
        # spaCy's components need Docs on the pipeline's own vocabulary, with its vectors.
        train, self._dev = (list(corpus(nlp)) for corpus in resolve_corpora(config))
        self.examples = without_dev_copies(train, self._dev)
        self._n_steps = count_steps(settings, count_steps_in_epoch(config, self.examples))
        self._evaluate = create_evaluation_callback(
            nlp, lambda _: self._dev, settings["score_weights"]
        )
        self._bar = progress("Training", self._n_steps, "step")
        self.step = self._best_step = 0
        self.metrics: list[dict[str, Any]] = []
        self._best: tuple[float, dict[str, Any]] = 0.0, {}
        self._best_weights: dict[str, bytes] = {}

    def best_scores(self) -> tuple[float, dict[str, Any]]:
        return self._best

    def after_step(self) -> bool:
        self.step += 1
        self._bar.update()
        is_last = self.step == self._n_steps
        if not (is_last or (self._dev and self.step % self._settings["eval_frequency"] == 0)):
            return False
        averages = self._settings["optimizer"].averages
        with self._nlp.use_params(averages) if averages else nullcontext():
            self._consider()
        return is_last or 0 < self._settings["patience"] <= self.step - self._best_step

    def finish(self, folder: Path) -> None:
        self._bar.close()
        for name, weights in self._best_weights.items():
            cast(Any, self._nlp.get_pipe(name)).model.from_bytes(weights)
        self._nlp.meta.update({META_KEY: {"step": self._best_step}, "performance": self._best[1]})
        basis = "" if self._dev else " With no dev set, its accuracy has not been measured."
        logger.info(f"The model to ship is that of step {self._best_step:,}.{basis}")

    def _consider(self) -> None:
        score, scores = self._evaluate() if self._dev else (0.0, {})
        scores = {key: value for key, value in scores.items() if key.startswith("ents_")}
        self.metrics.append({"step": self.step, "dev": scores})
        if self._dev:
            logger.info(
                f"Dev F1 at step {self.step:,}/{self._n_steps:,}: {scores['ents_f'] * 100:.2f}"
            )
        if score > self._best[0] or not self._best_step:
            self._best, self._best_step = (score, scores), self.step
            self._best_weights = {
                name: pipe.model.to_bytes()
                for name, pipe in self._nlp.pipeline
                if isinstance(pipe, TrainablePipe) and isinstance(pipe.model, Model)
            }
