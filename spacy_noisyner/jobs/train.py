"""`train`: one run of one recipe."""

from os import PathLike
from typing import Unpack, cast

from ..errors import InputError
from ..training.treatments import NoiseSetting
from .earlier_model import EarlierModel
from .plan import TrainingSettings, make_plan
from .recipe import NOISE
from .results import PipelineResult
from .running import run_plan
from .sources import Source, Where


def train(
    train: Source | None,
    output: Where,
    *,
    recipe: Where = "scdl",
    clean: Source | None = None,
    noise: NoiseSetting | None = None,
    from_model: Where | None = None,
    **settings: Unpack[TrainingSettings],
) -> PipelineResult:
    """Train an entity recogniser on noisy labels. The same call resumes a stopped run.

    train: Text with noisy labels: a file, folder or zip in any supported format, or Docs.
        With `from_model` and `clean` it may be None, and only the clean set's phase runs.
    output: The folder for the results.
    recipe: The name of a recipe, or the path of a config.
    clean: Trusted labels, which correct the noisy ones and on which the model finishes.
    noise: "missing", "sparse", "extra", "little" or "unknown", in place of the recipe's choice.
    from_model: A finished run's folder, or a pipeline's folder or name, to go on from.
    dev: Clean labels that choose the treatment and the network, and calibrate and measure it.
    lang: The language's code, if not the recipe's.
    encoder: A hub name or a folder, in place of the language's encoders.
    peer_encoder: The same, for SCDL's second network alone.
    seed: The random seed.
    overrides: Settings of the config by their dotted names, such as {"training.dropout": 0.2}.
    gpu_id: The GPU to use, or -1 for the CPU.
    overwrite: Replace a finished model, once this one is complete.
    restart: Discard an unfinished run that cannot resume.
    checkpoint_seconds: The time between checkpoints.
    options: How to read the files.
    """
    if noise:
        settings["overrides"] = {NOISE: noise, **settings.get("overrides", {})}
    if train is None and not (from_model and clean):
        raise InputError("Give a training set, or both a model to go on from and a clean set.")
    earlier = EarlierModel(from_model) if from_model else None
    if not isinstance(clean, str | PathLike | None):
        # It may serve twice.
        clean = list(clean)
    noisy = cast(Source, clean if train is None else train)
    plan = make_plan(noisy, output, recipe, clean, earlier, **settings)
    plan.folder.check(plan.inputs())
    return PipelineResult(run_plan(plan))
