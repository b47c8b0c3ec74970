"""`noisyner assemble`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from .. import api
from ..corpus.options import ReadOptions
from . import options as shared

_LIST_OPTIONS = ("encoding", "term_column", "label_column", "synonym_column", "id_column")


@partial(shared.with_read_options, only=_LIST_OPTIONS)
def assemble(
    model: shared.Model,
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the pipeline.")],
    # A Path would make the current folder of "".
    corrections: Annotated[str, typer.Option(metavar="DIR|ZIP", help="The dictionaries.")] = "",
    terms: Annotated[
        list[Path] | None,
        typer.Option(help="A term list to pack, so that entities get its IDs. May be repeated."),
    ] = None,
    dev: Annotated[
        Path | None, typer.Option(help="Leave out derived entries if they lower the score on this.")
    ] = None,
    *,
    options: ReadOptions,
) -> None:
    """Copy a pipeline, and add correction dictionaries, a term list that gives IDs, or both.

    \b
    Example:
      noisyner assemble run/model-best --corrections corrections -o corrected
      noisyner assemble run/model-best --terms terms.csv -o linked
    """
    typer.echo(
        api.assemble(
            model,
            output,
            corrections=corrections,
            terms=terms,
            dev=dev,
            encoding=options.encoding,
            options=options,
        )
    )
