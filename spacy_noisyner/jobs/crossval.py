"""`noisyner crossval`: k folds of each recipe, their out-of-fold predictions and their ensemble."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_model_from_config

from ..corpus.normalization import text_key
from ..corpus.predicting import predictions
from ..corpus.writing import write_docs
from ..errors import NoisyNerError
from ..models.pretrained import load_pretrained
from ..pipeline.base import without_threshold
from ..pipeline.ner_ensemble import NerEnsemble, Order
from ..scoring.scores import score_entities
from ..training.selection import NOT_CALIBRATED
from . import output
from .cluster import Cluster
from .device import use_gpu
from .ensemble import MemberKey, build_ensemble
from .job_data import JobData, Report, refuse_clean_set
from .recipe import choose_encoders, load_recipe
from .self_train import self_train
from .stamp import is_unchanged, write_stamp
from .train import TrainingJob

OUT_OF_FOLD = "out-of-fold.spacy"
STAMP = f"{output.MODEL}/.noisyner-crossval"
# The fold of a member that holds nothing out.
WHOLE = 0


def assign_folds(docs: Sequence[Doc], n_folds: int, seed: int) -> list[int]:
    """Each doc's fold, from 1. Copies of a text share a fold, and the folds are about even."""
    copies = Counter(text_key(doc.text) for doc in docs)
    if not 2 <= n_folds <= len(copies):
        raise NoisyNerError(
            f"Cannot make {n_folds} folds of {len(copies):,} different texts. "
            "Use 2 folds or more, and no more than there are texts."
        )
    texts = sorted(copies)
    random.Random(seed).shuffle(texts)
    sizes = dict.fromkeys(range(1, n_folds + 1), 0)
    fold_of = {}
    for text in sorted(texts, key=lambda text: -copies[text]):
        fold_of[text] = fold = min(sizes, key=sizes.__getitem__)
        sizes[fold] += copies[text]
    return [fold_of[text_key(doc.text)] for doc in docs]


def cross_validate(
    jobs: Sequence[TrainingJob],
    data: JobData,
    n_folds: int,
    order: Order,
    report: Report,
    cluster: Cluster | None = None,
    refit: bool = False,
) -> Path:
    """`jobs` differ in their recipes alone. With unlabelled text, each member self-trains.

    With `refit`, the ensemble has one network of each recipe, trained on all the folds.
    """
    recipes = _by_name(jobs)
    seed = load_recipe(jobs[0].recipe, jobs[0].overrides).interpolate()["training"]["seed"] or 0
    folds = assign_folds(data.train, n_folds, seed)
    keys = [(name, fold) for name in recipes for fold in range(1, n_folds + 1)]
    refitted = [(name, WHOLE) for name in recipes if refit]
    shipped = refitted or keys
    keys = keys + refitted
    folder = output.OutputFolder(jobs[0].output, (OUT_OF_FOLD, output.MODEL))
    with folder.claim():
        if not (jobs[0].overwrite or _holds_ensemble_of_some(folder, shipped)):
            folder.refuse_to_overwrite()
        tasks = []
        for name, fold in keys:
            seen = [doc for doc, own in zip(data.train, folds, strict=True) if own != fold]
            job = replace(recipes[name], output=folder.path / "members" / name / _fold_name(fold))
            tasks.append((job, replace(data, train=seen)))
        if cluster:
            trained = cluster.map(partial(_train_on_worker, folder.lock), tasks)
            for number, path in enumerate(trained, 1):
                report(f"{number} of {len(keys)} members are done: {path}")
        else:
            for number, ((name, fold), task) in enumerate(zip(keys, tasks, strict=True), 1):
                report(f"\nMember {number} of {len(keys)}: {name}, {_fold_name(fold)}")
                _train_member(*task, report)

        use_gpu(jobs[0].gpu_id)
        paths = (job.output / output.MODEL for job, _ in tasks)
        members = dict(zip(keys, map(spacy.load, paths), strict=True))
        held_out = _predict_held_out(members, data.train, folds)
        agreement = _scores(held_out, data.train)["ents_f"]
        report(f"\nOut of fold, F1 against the training labels is {agreement * 100:.2f}.")
        nlp = build_ensemble({key: members[key] for key in shipped}, order)
        if data.dev:
            ensemble = cast(NerEnsemble, nlp.get_pipe("ner_ensemble"))
            if not ensemble.calibrate(Example(doc, doc) for doc in data.dev):
                report(NOT_CALIBRATED)
            nlp.meta["performance"] = _scores(predictions(nlp, data.dev), data.dev)
            report(f"The ensemble's dev F1 is {nlp.meta['performance']['ents_f'] * 100:.2f}.")
        else:
            report("With no dev set, the ensemble's accuracy has not been measured.")
        with folder.publish() as staged:
            write_docs(held_out, staged / OUT_OF_FOLD)
            nlp.to_disk(staged / output.MODEL)
            write_stamp(staged / STAMP)
    return folder.path / output.MODEL


def _fold_name(fold: int) -> str:
    return "whole" if fold == WHOLE else f"fold-{fold}"


def _by_name(jobs: Sequence[TrainingJob]) -> dict[str, TrainingJob]:
    """Checks every recipe now, rather than after hours of training the first."""
    named = {}
    languages, encoders = set(), set()
    for job in jobs:
        config = load_recipe(job.recipe, job.overrides)
        encoders.update(choose_encoders(config, job.encoder, job.peer_encoder, job.overrides))
        refuse_clean_set(job, config.interpolate())
        settings = config["nlp"]
        languages.add(settings["lang"])
        if len(settings["pipeline"]) > 1:
            raise NoisyNerError(
                f"The recipe '{job.recipe}' has the components {settings['pipeline']}, and an "
                "ensemble would hold only noisy_ner. Add the others to the ensemble afterwards."
            )
        if "noisy_ner" not in load_model_from_config(config).pipe_factories.values():
            raise NoisyNerError(
                f"The recipe '{job.recipe}' has no noisy_ner, which an ensemble's members need. "
                "Choose another recipe."
            )
        if (name := Path(job.recipe).stem) in named:
            raise NoisyNerError(f"Two recipes are called '{name}'. Rename or leave out one.")
        named[name] = job
    if len(languages) > 1:
        raise NoisyNerError(f"The recipes are for {' and '.join(sorted(languages))}. Pass --lang.")
    for encoder in sorted(encoders):
        load_pretrained(encoder, max_layers=1)
    return named


def _holds_ensemble_of_some(folder: output.OutputFolder, keys: Iterable[MemberKey]) -> bool:
    """Whether the new ensemble will have all of the one in `folder`, if there is one."""
    if not (folder.path / output.MODEL).exists():
        # A run killed as it finished may have left its out-of-fold predictions.
        return (folder.path / "members").is_dir()
    earlier = folder.model_record().get("members", [])
    return set(map(tuple, earlier)) <= set(keys) and is_unchanged(folder.path / STAMP)


def _train_member(job: TrainingJob, data: JobData, report: Report) -> Path:
    if data.unlabelled:
        # Its teacher is its own: any other fold's would pass on what it saw of the held-out text.
        return self_train(job, data, None, report)
    return data.train_with(job)


def _train_on_worker(lock: Path, task: tuple[TrainingJob, JobData], gpu_id: int) -> Path:
    job, data = task
    if not lock.exists():
        raise NoisyNerError(
            f"{lock.parents[1]} is not the folder that this run writes to. Choose an output "
            "folder on storage that every node has at the same path."
        )
    return _train_member(replace(job, gpu_id=gpu_id), data, print)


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
