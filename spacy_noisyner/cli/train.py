"""`noisyner train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..jobs.recipe import NOISE
from ..jobs.train import TrainingJob, train_recipe
from ..training.noise import NoiseSetting
from .job import RECIPE_HELP, with_training_job


@with_training_job
def train(
    job: TrainingJob,
    recipe: Annotated[str, typer.Option(help=RECIPE_HELP)] = TrainingJob.recipe,
    # A string, because project.yml can leave it out only by passing "".
    clean: Annotated[
        str, typer.Option(metavar="PATH", help="Trusted labels, on which the model finishes.")
    ] = "",
    noise: Annotated[
        NoiseSetting | None,
        typer.Option(help="What is wrong with the labels. The default recipe estimates it."),
    ] = None,
) -> Path:
    """Train an entity recogniser on noisy labels. The same command resumes a stopped run.

    Any setting of the config can follow, as in `spacy train`.

    \b
    Example:
      noisyner train train.conll --dev dev.conll -o run --training.dropout 0.2
    """
    chosen = {"paths.clean": clean, NOISE: noise}
    overrides = {name: value for name, value in chosen.items() if value} | job.overrides
    return train_recipe(replace(job, recipe=recipe, overrides=overrides))
