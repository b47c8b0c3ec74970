"""`noisyner init`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api


def init(folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder.")]) -> None:
    """Write a spaCy project: project.yml, the configs and the sample.

    \b
    Example:
      noisyner init my-project
    """
    typer.echo(f"Wrote the project. In {api.init(folder)}, run: spacy project run train-scdl")
