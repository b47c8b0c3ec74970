"""`ensemble`: one pipeline that votes between trained ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import spacy
from spacy.language import Language

from ..corpus.language import load_pipeline
from ..errors import NoisyNerError
from ..output import StampedFolder
from ..pipeline.base import threshold_of
from ..pipeline.ner_ensemble import NerEnsemble, Order
from ..pipeline.saving import save_pipeline
from ..training.selection import META_KEY
from .results import PipelineResult
from .sources import Where, pipeline_folders

# A recipe's name and the number of the fold that the member held out.
MemberKey = tuple[str, int]


def build_ensemble(members: dict[MemberKey, Language], order: Order = "folds") -> Language:
    first = next(iter(members.values()))
    settings = {key: first.config.interpolate()["nlp"][key] for key in ("tokenizer", "batch_size")}
    nlp = spacy.blank(first.vocab.lang, config={"nlp": settings})
    cast(Any, nlp.tokenizer).from_bytes(cast(Any, first.tokenizer).to_bytes(exclude=["vocab"]))
    config = {"order": order, "threshold": max(map(threshold_of, members.values()))}
    voter = cast(NerEnsemble, nlp.add_pipe("ner_ensemble", config=config))
    for (recipe, fold), member in members.items():
        voter.add_member(member, recipe=recipe, fold=fold)
    nlp.meta[META_KEY] = {"members": list(members)}
    if needs := {need for m in members.values() for need in m.meta.get("requirements", ())}:
        nlp.meta["requirements"] = sorted(needs)
    return nlp


def ensemble(models: Sequence[Where], output: Where) -> PipelineResult:
    """Make one pipeline that votes between trained ones. Each has one vote.

    models: The pipelines' folders or names.
    output: The folder for the ensemble.
    """
    if isinstance(models, str) or len(models) < 2:
        raise NoisyNerError("An ensemble needs two pipelines or more. Give others to vote with.")
    folder = StampedFolder(Path(output), ".noisyner-ensemble", pipeline_folders(*models))
    pipelines = [load_pipeline(str(model)) for model in models]
    for model, nlp in zip(models, pipelines, strict=True):
        if [nlp.get_pipe_meta(name).factory for name in nlp.component_names] != ["noisy_ner"]:
            raise NoisyNerError(
                f"{model} has the components {nlp.component_names}, and a member can have only "
                "noisy_ner. Give single networks, such as those in a crossval run's members/, and "
                "add other components to the ensemble afterwards."
            )
    traits = [_traits(nlp) for nlp in pipelines]
    for model, own in zip(models, traits, strict=True):
        if differing := [name for name in own if own[name] != traits[0][name]]:
            raise NoisyNerError(
                f"{models[0]} and {model} differ in their {' and '.join(differing)}, so their "
                "votes would not compare. Give pipelines that were trained for the same task."
            )
    members = {(f"model-{number}", 1): nlp for number, nlp in enumerate(pipelines, 1)}
    with folder.write() as draft:
        save_pipeline(build_ensemble(members), draft)
    return PipelineResult(folder.path)


def _traits(nlp: Language) -> dict[str, object]:
    return {
        "language": nlp.lang,
        "tokenizer": cast(Any, nlp.tokenizer).to_bytes(exclude=["vocab"]),
        "labels": {label for labels in nlp.pipe_labels.values() for label in labels},
    }
