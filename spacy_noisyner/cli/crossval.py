"""`noisyner crossval`."""

from typing import Annotated, Any, Literal

import typer

from .. import api
from . import options as shared
from .job import RECIPE_HELP, with_training_settings


@with_training_settings
def crossval(
    job: dict[str, Any],
    recipe: Annotated[
        list[str] | None, typer.Option(help=f"{RECIPE_HELP} Repeat it for more.  [default: scdl]")
    ] = None,
    folds: Annotated[int, typer.Option(help="The number of folds.")] = 5,
    order: Annotated[
        Literal["folds", "recipes"],
        typer.Option(help="What votes first: a recipe's folds, or a fold's recipes."),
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
    ray: shared.RayAddress = None,
) -> None:
    """Train each recipe on k folds, and write the ensemble and out-of-fold predictions.

    The same command resumes, and skips the members that have finished.

    \b
    Example:
      noisyner crossval train.jsonl --dev dev.jsonl --recipe medical --recipe medical-crf -o run
    """
    recipes = recipe or ["scdl"]
    typer.echo(
        api.crossval(
            **job,
            recipes=recipes,
            folds=folds,
            order=order,
            unlabelled=unlabelled,
            refit=refit,
            ray=ray,
        )
    )
