"""`crossval`: k folds of each recipe, their out-of-fold predictions and their ensemble."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack, cast, get_args

import spacy
from sklearn.model_selection import GroupKFold
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_model_from_config

from ..corpus.docs import model_input
from ..corpus.normalization import text_key
from ..corpus.predicting import predictions
from ..corpus.writing import write_docs
from ..errors import NoisyNerError
from ..log import logger, showing_log
from ..models.pretrained import load_pretrained
from ..output import LOCK, claim, is_unchanged, write_stamp
from ..pipeline.base import without_threshold
from ..pipeline.ner_ensemble import NerEnsemble, Order
from ..pipeline.saving import save_pipeline
from ..scoring.scores import score_entities
from ..training.results import MODEL
from ..training.selection import NOT_CALIBRATED
from .cluster import connect
from .device import use_gpu
from .ensemble import MemberKey, build_ensemble
from .job_data import JobData, refuse_clean_set, unlabelled_files
from .plan import Plan, TrainingSettings, make_plan
from .results import PipelineResult
from .run_folder import RunFolder
from .running import run_plan
from .self_train import teach_itself
from .sources import Source, Where

OUT_OF_FOLD = "out-of-fold.spacy"
MEMBERS = "members"
STAMP = f"{MODEL}/.noisyner-crossval"
# The fold of a member that holds nothing out.
WHOLE = 0


# A member's plan, and the raw text on which it self-trains.
Task = tuple[Plan, Sequence[Doc]]


@showing_log()
def crossval(
    train: Source,
    output: Where,
    *,
    recipes: Sequence[Where] = ("scdl",),
    folds: int = 5,
    order: Order = "folds",
    unlabelled: Source | None = None,
    refit: bool = False,
    ray: str | None = None,
    **settings: Unpack[TrainingSettings],
) -> PipelineResult:
    """Train each recipe on k folds, and write their ensemble and out-of-fold predictions.

    train: The labelled text: a file, folder or zip, or Docs.
    output: The folder for the results. The same call resumes, and skips finished members.
    recipes: Names of recipes, or paths of configs. The first one's tokenizer serves them all.
    folds: The number of folds.
    order: What votes first: each recipe's "folds", or each fold's "recipes".
    unlabelled: Raw text, on which each member self-trains.
    refit: Also train each recipe on all the data, and let only those networks vote.
    ray: The HOST:PORT of a Ray cluster to train on.
    **settings: As for `train`.
    """
    if isinstance(recipes, str) or not recipes or order not in get_args(Order):
        raise NoisyNerError('Give a list of recipes, and an order of "folds" or "recipes".')
    plans = [make_plan(train, output, recipe, **settings) for recipe in recipes]
    first, folder = plans[0], RunFolder(Path(output), [OUT_OF_FOLD])
    inputs = [path for plan in plans for path in plan.inputs()]
    folder.check([*inputs, *unlabelled_files(unlabelled)], MEMBERS)
    by_name = _by_name(plans)
    data = JobData(first)
    docs, dev = data.labelled("train"), data.labelled("dev")
    texts = data.unlabelled(unlabelled, [*docs, *dev])
    fold_of = assign_folds(docs, folds, first.config.interpolate()["training"]["seed"] or 0)

    keys = [(name, fold) for name in by_name for fold in range(1, folds + 1)]
    refitted = [(name, WHOLE) for name in by_name if refit]
    tasks: dict[MemberKey, Task] = {}
    for name, fold in keys + refitted:
        seen = [doc for doc, own in zip(docs, fold_of, strict=True) if own != fold]
        place = folder.path / MEMBERS / name / ("whole" if fold == WHOLE else f"fold-{fold}")
        plan = replace(by_name[name], output=place, docs={"train": seen, "dev": dev})
        tasks[name, fold] = plan, texts

    with claim(folder.path, inside=True) as claimed:
        if not (first.overwrite or _holds_ensemble_of_some(folder, refitted or keys)):
            folder.refuse_to_overwrite()
        _train_members(list(tasks.values()), ray, claimed.work / LOCK)
        use_gpu(first.gpu_id)
        members = {key: spacy.load(plan.folder.model) for key, (plan, _) in tasks.items()}
        held_out = _predict_held_out(members, docs, fold_of)
        agreement = _scores(held_out, docs)["ents_f"]
        logger.info(f"\nOut of fold, F1 against the training labels is {agreement * 100:.2f}.")
        nlp = build_ensemble({key: members[key] for key in refitted or keys}, order)
        _measure(nlp, dev)
        with claimed.stage_entries(folder.results) as drafts:
            write_docs(held_out, drafts / OUT_OF_FOLD)
            save_pipeline(nlp, drafts / MODEL)
            write_stamp(drafts / STAMP)
    return PipelineResult(folder.model)


def assign_folds(docs: Sequence[Doc], n_folds: int, seed: int) -> list[int]:
    """Each doc's fold, from 1. Copies of a text share a fold, and the folds are about even."""
    keys = [text_key(doc.text) for doc in docs]
    texts = sorted(set(keys))
    if not 2 <= n_folds <= len(texts):
        raise NoisyNerError(
            f"Cannot make {n_folds} folds of {len(texts):,} different texts. "
            "Use 2 folds or more, and no more than there are texts."
        )
    # GroupKFold's own shuffle would even out the groups, and not the docs.
    random.Random(seed).shuffle(texts)
    group_of = {text: -place for place, text in enumerate(texts)}
    splits = GroupKFold(n_folds).split(keys, groups=[group_of[key] for key in keys])
    fold_of = {i: fold for fold, (_, held_out) in enumerate(splits, 1) for i in held_out}
    return [fold_of[i] for i in range(len(docs))]


def _by_name(plans: Sequence[Plan]) -> dict[str, Plan]:
    """Checks every recipe now, rather than after hours of training the first."""
    named = {}
    for plan in plans:
        refuse_clean_set(plan)
        if len(components := plan.config["nlp"]["pipeline"]) > 1:
            raise NoisyNerError(
                f"The recipe '{plan.recipe}' has the components {components}, and an "
                "ensemble would hold only noisy_ner. Add the others to the ensemble afterwards."
            )
        if "noisy_ner" not in load_model_from_config(plan.config).pipe_factories.values():
            raise NoisyNerError(
                f"The recipe '{plan.recipe}' has no noisy_ner, which an ensemble's members need. "
                "Choose another recipe."
            )
        if (name := Path(plan.recipe).stem) in named:
            raise NoisyNerError(f"Two recipes are called '{name}'. Rename or leave out one.")
        named[name] = plan
    if len(languages := sorted({plan.config["nlp"]["lang"] for plan in plans})) > 1:
        raise NoisyNerError(f"The recipes are for {' and '.join(languages)}. Pass --lang.")
    for encoder in sorted({encoder for plan in plans for encoder in plan.encoders}):
        load_pretrained(encoder, max_layers=1)
    return named


def _holds_ensemble_of_some(folder: RunFolder, keys: Iterable[MemberKey]) -> bool:
    """Whether the folder has an ensemble, and the new one will have all of it."""
    earlier = folder.model_record().get("members", [])
    return set(map(tuple, earlier)) <= set(keys) and is_unchanged(folder.path / STAMP)


def _train_members(tasks: Sequence[Task], ray: str | None, lock: Path) -> None:
    with connect(ray) as cluster:
        if cluster:
            trained = cluster.map(partial(_train_on_worker, lock), tasks)
            for number, path in enumerate(trained, 1):
                logger.info(f"{number} of {len(tasks)} members are done: {path}")
        else:
            for number, (plan, texts) in enumerate(tasks, 1):
                logger.info(f"\nMember {number} of {len(tasks)}: {plan.output}")
                _train_member(plan, texts)


def _train_member(plan: Plan, texts: Sequence[Doc]) -> Path:
    # Its teacher is its own: any other fold's would pass on what it saw of the held-out text.
    return teach_itself(plan, texts) if texts else run_plan(plan, keep_same=True)


def _train_on_worker(lock: Path, task: Task, gpu_id: int) -> Path:
    if not lock.exists():
        raise NoisyNerError(
            f"{lock.parents[1]} is not the folder that this run writes to. Choose an output "
            "folder on storage that every node has at the same path."
        )
    return _train_member(replace(task[0], gpu_id=gpu_id), task[1])


def _measure(nlp: Language, dev: Sequence[Doc]) -> None:
    if not dev:
        logger.info("With no dev set, the ensemble's accuracy has not been measured.")
        return
    examples = [Example(model_input(doc, vocab=nlp.vocab), doc) for doc in dev]
    if not cast(NerEnsemble, nlp.get_pipe("ner_ensemble")).calibrate(examples):
        logger.info(NOT_CALIBRATED)
    nlp.meta["performance"] = _scores(predictions(nlp, [e.predicted for e in examples]), dev)


def _predict_held_out(
    members: dict[MemberKey, Language], docs: Sequence[Doc], folds: Sequence[int]
) -> list[Doc]:
    by_fold = {}
    for fold in set(folds):
        voters = build_ensemble({key: nlp for key, nlp in members.items() if key[1] == fold})
        held_out = [doc for doc, own in zip(docs, folds, strict=True) if own == fold]
        by_fold[fold] = iter(predictions(without_threshold(voters), held_out))
    return [next(by_fold[fold]) for fold in folds]


def _scores(predicted: Sequence[Doc], labelled: Sequence[Doc]) -> dict[str, Any]:
    return score_entities([Example(*pair) for pair in zip(predicted, labelled, strict=True)])
