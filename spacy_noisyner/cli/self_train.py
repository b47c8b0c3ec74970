"""`noisyner self-train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..jobs import self_train as workflow
from ..jobs.job_data import JobData
from ..jobs.train import TrainingJob
from .job import RECIPE_HELP, with_training_job


@with_training_job
def self_train(
    job: TrainingJob,
    unlabelled: Annotated[Path, typer.Option(help="Raw text for the teacher to label.")],
    teacher: Annotated[
        str | None, typer.Option(help="A pipeline's folder or name. By default, one is trained.")
    ] = None,
    recipe: Annotated[str, typer.Option(help=RECIPE_HELP)] = TrainingJob.recipe,
) -> Path:
    """Label raw text with a model or an ensemble, and train a new model on it and TRAIN.

    \b
    Example:
      noisyner self-train train.jsonl --unlabelled notes.txt --teacher run/model-best -o run2
    """
    job = replace(job, recipe=recipe)
    return workflow.self_train(job, JobData.read(job, unlabelled, typer.echo), teacher, typer.echo)
