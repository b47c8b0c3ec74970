"""Training a recipe that has only spaCy's own components, such as `cnn`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import loop
from spacy.util import registry

from ..training.inputs import count_steps, count_steps_in_epoch, resolve_corpora
from ..training.log import LogStep, Timer, logger
from ..training.selection import META_KEY
from . import output
from .spacy_loop import spacy_steps


def is_stock(nlp: Language) -> bool:
    factories = [nlp.get_pipe_meta(name).factory for name in nlp.pipe_names]
    return "ner" in factories and "noisy_ner" not in factories


def train_stock(
    nlp: Language, folder: Path, fingerprint: output.Fingerprint, log_step: LogStep
) -> None:
    """Write the results to `folder`. Unlike `spacy train`, this also considers the last step."""
    config = nlp.config.interpolate()
    settings = registry.resolve(config["training"], schema=ConfigSchemaTraining)
    train, dev = (list(corpus(nlp)) for corpus in resolve_corpora(config))
    n_steps = count_steps(settings, count_steps_in_epoch(config, train))
    evaluate = loop.create_evaluation_callback(nlp, lambda _: dev, settings["score_weights"])
    before_to_disk = loop.create_before_to_disk_callback(settings["before_to_disk"])
    optimizer, timer = settings["optimizer"], Timer()
    metrics: list[dict[str, Any]] = []
    best_score, best_step = -1.0, 0
    best_scores: dict[str, Any] = {}
    steps = spacy_steps(nlp, settings, train, scores=lambda: (max(best_score, 0.0), best_scores))
    for step, info in zip(range(1, n_steps + 1), steps, strict=False):
        log_step(info)
        if timer.is_due():
            logger.info(f"Training: step {step:,}/{n_steps:,}")
        if step < n_steps and not (dev and step % settings["eval_frequency"] == 0):
            continue
        with nlp.use_params(optimizer.averages) if optimizer.averages else nullcontext():
            score, scores = evaluate() if dev else (0.0, {})
            scores = {key: value for key, value in scores.items() if key.startswith("ents_")}
            metrics.append({"step": step, "dev": scores})
            if dev:
                logger.info(f"Dev F1 at step {step:,}/{n_steps:,}: {scores['ents_f'] * 100:.2f}")
            if score > best_score:
                best_score, best_step, best_scores = score, step, scores
                nlp.meta[META_KEY] = {"step": step, "fingerprint": fingerprint}
                nlp.meta["performance"] = scores
                before_to_disk(nlp).to_disk(folder / output.MODEL)
        if 0 < settings["patience"] <= step - best_step:
            break
    srsly.write_jsonl(folder / output.METRICS, metrics)
    basis = "" if dev else " With no dev set, its accuracy has not been measured."
    logger.info(f"The model to ship is that of step {best_step:,}.{basis}")
