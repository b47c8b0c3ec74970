"""`noisyner distill`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..jobs import self_train as workflow
from ..jobs.train import TrainingJob
from .job import RECIPE_HELP, with_training_job


@with_training_job
def distill(
    job: TrainingJob,
    teacher: Annotated[str, typer.Argument(metavar="MODEL", help="A pipeline's folder or name.")],
    unlabelled: Annotated[Path | None, typer.Option(help="More text to label.")] = None,
    recipe: Annotated[str, typer.Option(help=f"The student. {RECIPE_HELP}")] = "cnn-small",
) -> Path:
    """Have MODEL label the text of TRAIN afresh, and train a small, fast model on that.

    By default the result is a stock spaCy pipeline, which needs neither this plugin nor torch.

    \b
    Example:
      noisyner distill run/model-best texts.txt --dev dev.jsonl -o small
    """
    return workflow.distill(replace(job, recipe=recipe), teacher, unlabelled, typer.echo)
