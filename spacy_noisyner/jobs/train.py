"""`noisyner train`: spaCy's loop, with a fitted schedule, checkpoints and a guarded folder."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import Example, loop
from spacy.training.initialize import init_nlp
from spacy.util import load_model_from_config, registry
from thinc.api import Config

from ..corpus.reading import ReadOptions
from ..errors import Interrupted, NoisyNerError
from ..training import checkpoint
from ..training.callbacks import RunCallback
from ..training.inputs import count_steps_in_epoch, find_component
from ..training.log import LogStep, Timer, logger
from ..training.prediction import tag_probabilities
from ..training.run import Run
from ..training.selection import META_KEY
from ..training.trainer import passages_of
from . import output, recipe
from .corpus_checks import read_corpora
from .device import use_gpu
from .interruption import deferred_signals
from .run_results import write_probabilities, write_reports
from .spacy_loop import spacy_steps
from .stock import is_stock, train_stock


@dataclass(frozen=True)
class TrainingJob:
    output: Path
    recipe: str = "scdl"
    overrides: dict[str, Any] = field(default_factory=dict)
    read_options: ReadOptions = field(default_factory=ReadOptions)
    encoder: str | None = None
    peer_encoder: str | None = None
    gpu_id: int = -1
    overwrite: bool = False
    restart: bool = False
    checkpoint_seconds: float = 180


def train_recipe(job: TrainingJob, *, keep_same: bool = False) -> Path:
    """Train, or resume, and return the path of the pipeline to ship.

    With `keep_same`, even `job.overwrite` leaves the model of an identical run in place. A job of
    many runs needs that to resume.
    """
    use_gpu(job.gpu_id)
    config = recipe.load_recipe(job.recipe, job.overrides)
    recipe.choose_encoders(config, job.encoder, job.peer_encoder, job.overrides)
    recipe.set_read_options(config, job.read_options)
    folder = output.OutputFolder(job.output)
    with recipe.config_errors(job.recipe):
        blank = load_model_from_config(config)
        settings = _resolve_settings(blank)
    log_step, close_log = settings["logger"](blank, sys.stdout, sys.stderr)
    try:
        with recipe.config_errors(job.recipe):
            train, dev, clean = read_corpora(config.interpolate(), blank)
        recipe.fit_batch_size(config, list(map(len, train)), job.overrides)
        steps_in_epoch = count_steps_in_epoch(config.interpolate(), train)
        n_entities = sum(len(example.reference.ents) for example in train)
        recipe.fit_schedule(config, steps_in_epoch, n_entities, job.overrides)
        fingerprint = output.fingerprint(config.interpolate(), train, dev, clean)
        trained = None
        with folder.claim():
            if folder.holds_model_of(fingerprint) and (keep_same or not job.overwrite):
                remedy = "" if keep_same else " Pass --overwrite to train it again."
                logger.info(f"This run has finished before.{remedy}")
                # A kill just after the model was put in place leaves the checkpoint behind.
                if checkpoint.is_of_run(folder.checkpoint, fingerprint):
                    folder.discard_checkpoint()
            elif is_stock(blank):
                _guard(job, folder, fingerprint)
                with folder.publish() as staged:
                    config.to_disk(staged / output.CONFIG)
                    nlp = init_nlp(config, use_gpu=job.gpu_id)
                    train_stock(nlp, staged, fingerprint, log_step)
            else:
                trained = _train(job, config, train, folder, fingerprint, log_step)
            write_reports(job.output, trained, train, dev, blank.vocab.lang)
    finally:
        close_log()
    return job.output / output.MODEL


def _resolve_settings(nlp: Language) -> dict[str, Any]:
    settings = registry.resolve(nlp.config.interpolate()["training"], schema=ConfigSchemaTraining)
    if is_stock(nlp):
        return settings
    if not isinstance(settings["before_update"], RunCallback):
        raise NoisyNerError(
            "The config's [training.before_update] must be spacy-noisyner.SCDL.v1 or "
            "spacy-noisyner.Plain.v1. Add one, or run the config with `spacy train`."
        )
    trained = [find_component(nlp).name, *settings["frozen_components"]]
    for name, pipe in nlp.pipeline:
        if getattr(pipe, "is_trainable", False) and name not in trained:
            raise NoisyNerError(
                f"A checkpoint would not hold the weights of '{name}'. Add it to "
                "training.frozen_components, or run the config with `spacy train`."
            )
    return settings


def _train(
    job: TrainingJob,
    config: Config,
    examples: Sequence[Example],
    folder: output.OutputFolder,
    fingerprint: output.Fingerprint,
    log_step: LogStep,
) -> Language:
    _guard(job, folder, fingerprint)
    logger.info("Loading the encoders")
    nlp = init_nlp(config, use_gpu=job.gpu_id)
    settings = _resolve_settings(nlp)
    if has_checkpoint := folder.checkpoint.exists():
        # Near a threshold, another processor could estimate another kind.
        settings["before_update"].noise = checkpoint.saved_noise(folder.checkpoint)
    run = settings["before_update"].attach(nlp)
    run.loop_waits_for_end = True
    identity = fingerprint | {"encoder weights": checkpoint.checksum_of_encoders(run)}
    if _can_resume(job, folder, identity):
        checkpoint.load_checkpoint(folder.checkpoint, run)
        logger.info(f"Resuming from step {run.step:,}")
    elif has_checkpoint:
        # This run was planned for the kind of noise in the checkpoint that has just been discarded.
        return _train(job, config, examples, folder, fingerprint, log_step)
    n_bytes = checkpoint.bytes_needed(run)
    folder.require_space(n_bytes)
    logger.info(f"This run needs up to {n_bytes / 1e6:,.0f} MB of disk in {folder.path}")
    run.start()

    def best_so_far() -> tuple[float, dict[str, Any]]:
        best = run.selection.best or {}
        return best.get("dev_score") or 0.0, best.get("dev_scores", {})

    timer = Timer(job.checkpoint_seconds)
    with deferred_signals() as signals:
        for info in spacy_steps(nlp, settings, examples, first_step=run.step, scores=best_so_far):
            log_step(info)
            if run.is_finished:
                break
            if signals or timer.is_due():
                checkpoint.save_checkpoint(folder.checkpoint, run, identity)
            if signals:
                raise Interrupted(signals[0], run.step)
        nlp.meta[META_KEY]["fingerprint"] = fingerprint
        with folder.publish() as staged:
            config.to_disk(staged / output.CONFIG)
            _write_results(staged, nlp, settings, run, examples)
    return nlp


def _guard(job: TrainingJob, folder: output.OutputFolder, run: output.Fingerprint) -> None:
    """Refuse whatever can be refused before a network takes its time to load."""
    if not job.overwrite:
        folder.refuse_to_overwrite()
    _can_resume(job, folder, run)


def _can_resume(job: TrainingJob, folder: output.OutputFolder, run: output.Fingerprint) -> bool:
    """`job.restart` discards only what cannot resume, so that the same command always resumes."""
    if not folder.checkpoint.exists():
        return False
    try:
        checkpoint.require_same_run(folder.checkpoint, run)
    except NoisyNerError:
        if not job.restart:
            raise
        folder.discard_checkpoint()
    return folder.checkpoint.exists()


def _write_results(
    folder: Path, nlp: Language, settings: dict[str, Any], run: Run, examples: Sequence[Example]
) -> None:
    srsly.write_jsonl(folder / output.METRICS, run.metrics)
    networks = run.phase.networks()[: len(run.students)]
    # The run's own corpus lacks what a clean set has replaced.
    corpus = passages_of(examples, networks[0].tagger.tag_set)
    arrays = {network.name: tag_probabilities(network.tagger, corpus) for network in networks}
    write_probabilities(folder, arrays, networks[0].tagger.tag_set)
    del nlp.meta[META_KEY]["dev_scores"]
    before_to_disk = loop.create_before_to_disk_callback(settings["before_to_disk"])
    before_to_disk(nlp).to_disk(folder / output.MODEL)
