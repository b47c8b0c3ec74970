"""`noisyner recipe`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api
from ..jobs.recipe_files import recipe_names


def recipe(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"{', '.join(recipe_names())}.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new file.")],
) -> None:
    """Write a recipe in full, to edit or to give to `spacy train`.

    \b
    Example:
      noisyner recipe medical-spans -o my.cfg
    """
    typer.echo(f"Wrote {api.recipe(name, output)}")
