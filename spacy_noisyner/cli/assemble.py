"""`noisyner assemble`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api
from . import options as shared


def assemble(
    model: shared.Model,
    # A Path would make the current folder of "".
    corrections: Annotated[
        str, typer.Option(metavar="DIR|ZIP", help='The dictionaries, or "" for none.')
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the pipeline.")],
    dev: Annotated[
        Path | None, typer.Option(help="Leave out derived entries if they lower the score on this.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="The files' encoding, such as cp1251.")
    ] = None,
) -> None:
    """Copy a pipeline, and add correction dictionaries as its last component.

    \b
    Example:
      noisyner assemble run/model-best --corrections corrections -o corrected
    """
    typer.echo(api.assemble(model, output, corrections=corrections, dev=dev, encoding=encoding))
