"""What lets plain `spacy train` and `spacy debug data` serve a shipped config."""

import copy
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import loop
from spacy.util import registry, resolve_dot_names

from .. import output
from ..training.run import Run
from .saving import DEFAULT_TOKENIZER, save_pipeline


@registry.tokenizers(DEFAULT_TOKENIZER)
def create_default_tokenizer() -> Callable[[Language], Any]:
    """The tokenizer of `nlp.lang`, whichever that is. A saved pipeline names that one instead."""

    def default_tokenizer(nlp: Language) -> Any:
        block = {"tokenizer": nlp.default_config["nlp"]["tokenizer"]}
        return registry.resolve(block)["tokenizer"](nlp)

    return default_tokenizer


@registry.callbacks("spacy-noisyner.PrivatePipeline.v1")
def create_private_pipeline() -> Callable[[Language], Language]:
    """For `[training.before_to_disk]`: makes `spacy train` write through `save_pipeline`."""
    saver = _Saver()

    def private_pipeline(nlp: Language) -> Language:
        # Training goes on with `nlp`, and still needs its strings and paths.
        stand_in: Any = copy.copy(nlp)
        stand_in.to_disk = partial(saver.save, nlp)
        return stand_in

    return private_pipeline


class _Saver:
    """Adds the last evaluation that spaCy's loop lacks, and drops its scores of no dev set."""

    def __init__(self) -> None:
        self._best_score = 0.0
        self._saved_scores: dict[str, Any] | None = None

    def save(self, nlp: Language, folder: Path, **_: Any) -> None:
        is_last_and_best = Path(folder).name == loop.DIR_MODEL_LAST and self._score(nlp)
        save_pipeline(nlp, folder)
        if is_last_and_best:
            best = Path(folder).with_name(loop.DIR_MODEL_BEST)
            with output.claim(best) as claimed, claimed.stage() as draft:
                shutil.copytree(folder, draft)

    def _score(self, nlp: Language) -> bool:
        """Make the meta's scores true, and say if training has ended on the pipeline to ship."""
        config = nlp.config.interpolate()
        weights = config["training"]["score_weights"]
        dev = list(resolve_dot_names(config, [config["training"]["dev_corpus"]])[0](nlp))
        trainers = (getattr(pipe, "trainer", None) for _, pipe in nlp.pipeline)
        run = next((trainer for trainer in trainers if isinstance(trainer, Run)), None)
        # The loop puts new scores in the meta before each save but its last.
        is_last = run.is_finished if run else nlp.meta.get("performance") is self._saved_scores
        scores = nlp.meta.get("performance", {}) if dev else {}
        if dev and is_last:
            _, found = loop.create_evaluation_callback(nlp, lambda _: dev, weights)()
            scores = {k: v for k, v in found.items() if k in weights or k.startswith("ents_")}
        nlp.meta["performance"] = self._saved_scores = scores
        score = sum(weight * (scores.get(key) or 0) for key, weight in weights.items() if weight)
        self._best_score = max(score, self._best_score)
        # A run has chosen its network itself, and not by the score alone.
        return is_last and (run is not None or score == self._best_score)
