"""`noisyner self-train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .. import api
from .job import RECIPE_HELP, with_training_settings


@with_training_settings
def self_train(
    job: dict[str, Any],
    unlabelled: Annotated[Path, typer.Option(help="Raw text for the teacher to label.")],
    teacher: Annotated[
        str | None, typer.Option(help="A pipeline's folder or name. By default, one is trained.")
    ] = None,
    recipe: Annotated[str, typer.Option(help=RECIPE_HELP)] = "scdl",
) -> None:
    """Label raw text with a model or an ensemble, and train a new model on it and TRAIN.

    \b
    Example:
      noisyner self-train train.jsonl --unlabelled notes.txt --teacher run/model-best -o run2
    """
    typer.echo(api.self_train(**job, unlabelled=unlabelled, teacher=teacher, recipe=recipe))
