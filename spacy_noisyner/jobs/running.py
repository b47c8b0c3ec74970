"""Running a plan: from the corpora, through the loop, to a finished folder."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import Example
from spacy.training.initialize import init_nlp
from spacy.training.loop import create_before_to_disk_callback
from spacy.util import load_model_from_config, registry
from thinc.api import Config

from .. import output
from ..corpus.writing import write_docs
from ..errors import ConfigError, NoisyNerError
from ..log import logger
from ..pipeline.saving import save_pipeline
from ..training import checkpoint, results
from ..training.callbacks import RunCallback
from ..training.inputs import count_steps_in_epoch, find_component
from ..training.log import LogStep
from ..training.selection import META_KEY
from . import recipe
from .corpus_checks import read_corpora
from .courses import PhasedCourse, StockCourse, is_stock
from .device import use_gpu
from .earlier_model import earlier_network
from .loop import train_loop
from .plan import Plan
from .run_folder import DATA, Fingerprint, fingerprint
from .run_results import write_reports


def run_plan(plan: Plan, *, keep_same: bool = False) -> Path:
    """Train, or resume, and return the path of the pipeline to ship.

    With `keep_same`, even `plan.overwrite` leaves the model of an identical run in place. A job of
    many runs needs that to resume.
    """
    use_gpu(plan.gpu_id)
    folder = plan.folder
    with output.claim(folder.path, inside=True) as claim, ExitStack() as cleanup:
        config = _with_copies(plan, claim.work / DATA)
        with recipe.config_errors(plan.recipe):
            blank = load_model_from_config(config)
            log_step, close_log = _resolve_settings(blank)["logger"](blank, sys.stdout, sys.stderr)
            cleanup.callback(close_log)
            corpora = read_corpora(config.interpolate(), blank, plan.learned)
        train = corpora[0]
        _fit_to_corpus(config, train, plan.overrides)
        identity = fingerprint(config.interpolate(), corpora, plan.digest_of_models())

        nlp = None
        if folder.model_record().get("fingerprint") == identity and (
            keep_same or not plan.overwrite
        ):
            remedy = "" if keep_same else " Pass --overwrite to train it again."
            logger.info(f"This run has finished before.{remedy}")
        else:
            nlp = _train(plan, claim, config, train, identity, log_step)
        # It outlives a kill just after the model was put in place.
        if checkpoint.is_of_run(folder.checkpoint, identity):
            folder.checkpoint.unlink()
        write_reports(folder.path, nlp, corpora, blank.vocab.lang, earlier_network(config))
    return folder.model


def _train(
    plan: Plan,
    claim: output.Claim,
    config: Config,
    train: Sequence[Example],
    identity: Fingerprint,
    log_step: LogStep,
) -> Language:
    folder = plan.folder
    if not plan.overwrite:
        folder.refuse_to_overwrite()
    _settle_checkpoint(plan, identity)
    logger.info("Loading the networks")
    nlp = init_nlp(config, use_gpu=plan.gpu_id)
    settings = _resolve_settings(nlp)
    course: StockCourse | PhasedCourse
    if is_stock(nlp):
        course, save = StockCourse(nlp, settings), None
    else:
        course = PhasedCourse(nlp, settings["before_update"], folder, train)
        save = partial(checkpoint.save_checkpoint, folder.checkpoint, course.run, identity)
    train_loop(nlp, settings, course.examples, course, log_step, save, plan.checkpoint_seconds)

    with claim.stage_entries(folder.results) as drafts:
        srsly.write_jsonl(drafts / results.METRICS, course.metrics)
        course.finish(drafts)
        nlp.meta[META_KEY]["fingerprint"] = identity
        shipped = create_before_to_disk_callback(settings["before_to_disk"])(nlp)
        save_pipeline(shipped, drafts / results.MODEL)
        if (claim.work / DATA).exists():
            (claim.work / DATA).rename(drafts / DATA)
        _reading_copies_in(folder.path / DATA, config, plan).to_disk(drafts / results.CONFIG)
    return nlp


def _with_copies(plan: Plan, folder: Path) -> Config:
    """The plan's config, once the corpora that are in memory are files for it to read."""
    shutil.rmtree(folder, ignore_errors=True)
    for side, file in _copies_in(folder, plan).items():
        write_docs(plan.docs[side], file)
    return _reading_copies_in(folder, plan.config, plan)


def _reading_copies_in(folder: Path, config: Config, plan: Plan) -> Config:
    config, files = config.copy(), _copies_in(folder, plan)
    for side in plan.docs:
        recipe.read_copy(config, side, files.get(side))
    return config


def _copies_in(folder: Path, plan: Plan) -> dict[str, Path]:
    """An empty dev or clean set means none, but an empty training set must get its message."""
    sides = (side for side, docs in plan.docs.items() if docs or side == "train")
    return {side: folder / f"{side}.spacy" for side in sides}


def _fit_to_corpus(config: Config, train: Sequence[Example], overrides: dict[str, Any]) -> None:
    recipe.fit_batch_size(config, list(map(len, train)), overrides)
    n_entities = sum(len(example.reference.ents) for example in train)
    steps_in_epoch = count_steps_in_epoch(config.interpolate(), train)
    recipe.fit_schedule(config, steps_in_epoch, n_entities, overrides)


def _settle_checkpoint(plan: Plan, identity: Fingerprint) -> None:
    """`plan.restart` discards only what cannot resume, so that the same command always resumes."""
    if (file := plan.folder.checkpoint).exists():
        try:
            checkpoint.require_same_run(file, identity)
        except NoisyNerError:
            if not plan.restart:
                raise
            file.unlink()


def _resolve_settings(nlp: Language) -> dict[str, Any]:
    settings = registry.resolve(nlp.config.interpolate()["training"], schema=ConfigSchemaTraining)
    if is_stock(nlp):
        return settings
    if not isinstance(settings["before_update"], RunCallback):
        raise ConfigError(
            "The config's [training.before_update] must be spacy-noisyner.SCDL.v1 or "
            "spacy-noisyner.Plain.v1. Add one, or run the config with `spacy train`."
        )
    trained = [find_component(nlp).name, *settings["frozen_components"]]
    for name, pipe in nlp.pipeline:
        if getattr(pipe, "is_trainable", False) and name not in trained:
            raise ConfigError(
                f"A checkpoint would not hold the weights of '{name}'. Add it to "
                "training.frozen_components, or run the config with `spacy train`."
            )
    return settings
