"""`train`: one run of one recipe."""

from typing import Unpack

from ..training.treatments import NoiseSetting
from .plan import TrainingSettings, make_plan
from .recipe import NOISE
from .results import PipelineResult
from .running import run_plan
from .sources import Source, Where


def train(
    train: Source,
    output: Where,
    *,
    recipe: Where = "scdl",
    clean: Source | None = None,
    noise: NoiseSetting | None = None,
    **settings: Unpack[TrainingSettings],
) -> PipelineResult:
    """Train an entity recogniser on noisy labels. The same call resumes a stopped run.

    train: Text with noisy labels: a file, folder or zip in any supported format, or Docs.
    output: The folder for the results.
    recipe: The name of a recipe, or the path of a config.
    clean: Trusted labels, on which the model finishes.
    noise: "missing", "extra" or "little", in place of the recipe's estimate.
    dev: Clean labels that choose the network, calibrate its confidence and measure it.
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
    plan = make_plan(train, output, recipe, clean, **settings)
    plan.folder.check(plan.inputs())
    return PipelineResult(run_plan(plan))
