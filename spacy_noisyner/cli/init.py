"""`noisyner init`."""

from pathlib import Path
from typing import Annotated

import typer

from ..jobs.template import write_project


def init(folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder.")]) -> None:
    """Write a spaCy project: project.yml, the configs and the sample.

    \b
    Example:
      noisyner init my-project
    """
    write_project(folder)
    typer.echo(f"Wrote the project. In {folder}, run: spacy project run train-scdl")
