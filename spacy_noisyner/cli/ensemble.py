"""`noisyner ensemble`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api


def ensemble(
    models: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help="Pipelines' folders or names.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the ensemble.")],
) -> None:
    """Make one pipeline that votes between trained ones. Each has one vote.

    \b
    Example:
      noisyner ensemble run1/model-best run2/model-best run3/model-best -o voted
    """
    typer.echo(api.ensemble(models, output))
