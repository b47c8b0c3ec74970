"""`noisyner assemble`."""

from pathlib import Path
from typing import Annotated

import typer

from ..jobs.assemble import assemble_pipeline


def assemble(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A pipeline's folder or name.")],
    # A Path would make the current folder of "".
    corrections: Annotated[
        str, typer.Option(metavar="DIR|ZIP", help='The dictionaries, or "" for none.')
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the pipeline.")],
    encoding: Annotated[
        str | None, typer.Option(help="The dictionaries' encoding, such as cp1251.")
    ] = None,
) -> None:
    """Copy a pipeline, and add correction dictionaries as its last component.

    \b
    Example:
      noisyner assemble run/model-best --corrections corrections -o corrected
    """
    folder = Path(corrections) if corrections else None
    typer.echo("\n".join(assemble_pipeline(model, folder, output, encoding)))
    typer.echo(f"Wrote {output}")
