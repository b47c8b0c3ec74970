"""`noisyner crossval`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..jobs.cluster import connect
from ..jobs.crossval import cross_validate
from ..jobs.job_data import JobData
from ..jobs.train import TrainingJob
from ..pipeline.ner_ensemble import Order
from .job import RECIPE_HELP, with_training_job
from .options import RayAddress


@with_training_job
def crossval(
    job: TrainingJob,
    recipe: Annotated[
        list[str] | None, typer.Option(help=f"{RECIPE_HELP} Repeat it for more.  [default: scdl]")
    ] = None,
    folds: Annotated[int, typer.Option(help="The number of folds.")] = 5,
    order: Annotated[
        Order, typer.Option(help="What votes first: each recipe's folds, or each fold's recipes.")
    ] = "folds",
    # A string, because project.yml can leave it out only by passing "".
    unlabelled: Annotated[
        str, typer.Option(metavar="PATH", help="Raw text, on which each member self-trains.")
    ] = "",
    refit: Annotated[
        bool,
        typer.Option(
            "--refit", help="Also train each recipe on all the data, and let only those vote."
        ),
    ] = False,
    ray: RayAddress = None,
) -> Path:
    """Train each recipe on k folds, and write the ensemble and out-of-fold predictions.

    The same command resumes, and skips the members that have finished.

    \b
    Example:
      noisyner crossval train.jsonl --dev dev.jsonl --recipe medical --recipe medical-crf -o run
    """
    jobs = [replace(job, recipe=name) for name in recipe or [job.recipe]]
    data = JobData.read(jobs[0], Path(unlabelled) if unlabelled else None, typer.echo)
    with connect(ray) as cluster:
        return cross_validate(jobs, data, folds, order, typer.echo, cluster, refit)
