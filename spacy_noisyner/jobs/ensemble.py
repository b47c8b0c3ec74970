"""`noisyner ensemble`: one pipeline that votes between trained ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import spacy
from spacy.language import Language

from ..errors import NoisyNerError
from ..pipeline.base import threshold_of
from ..pipeline.ner_ensemble import NerEnsemble, Order
from ..training.selection import META_KEY
from .copying import load_saved
from .stamp import StampedFolder

# A recipe's name and the number of the fold that the member held out.
MemberKey = tuple[str, int]


def build_ensemble(members: dict[MemberKey, Language], order: Order = "folds") -> Language:
    first = next(iter(members.values()))
    settings = {key: first.config.interpolate()["nlp"][key] for key in ("tokenizer", "batch_size")}
    nlp = spacy.blank(first.vocab.lang, config={"nlp": settings})
    cast(Any, nlp.tokenizer).from_bytes(cast(Any, first.tokenizer).to_bytes(exclude=["vocab"]))
    config = {"order": order, "threshold": max(map(threshold_of, members.values()))}
    ensemble = cast(NerEnsemble, nlp.add_pipe("ner_ensemble", config=config))
    for (recipe, fold), member in members.items():
        ensemble.add_member(member, recipe=recipe, fold=fold)
    nlp.meta[META_KEY] = {"members": list(members)}
    if needs := {need for m in members.values() for need in m.meta.get("requirements", ())}:
        nlp.meta["requirements"] = sorted(needs)
    return nlp


def write_ensemble(models: Sequence[str], output: Path) -> None:
    """Each model has one vote."""
    if len(models) < 2:
        raise NoisyNerError("An ensemble needs two pipelines or more. Give others to vote with.")
    pipelines, sources = zip(*map(load_saved, models), strict=True)
    folder = StampedFolder("ensemble", output, sources)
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
    with folder.replacing() as staged:
        build_ensemble(members).to_disk(staged)


def _traits(nlp: Language) -> dict[str, object]:
    return {
        "language": nlp.lang,
        "tokenizer": cast(Any, nlp.tokenizer).to_bytes(exclude=["vocab"]),
        "labels": {label for labels in nlp.pipe_labels.values() for label in labels},
    }
