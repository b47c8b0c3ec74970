"""`noisyner convert`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api
from ..corpus.options import ReadOptions
from . import options as shared


@shared.with_read_options
def convert(
    inputs: Annotated[list[Path], typer.Argument(metavar="IN...", help="Files, folders or zips.")],
    output: shared.Output,
    lang: shared.Lang = "en",
    to: shared.OutputFormat = None,
    corrections: Annotated[
        Path | None,
        typer.Option(metavar="DIR|ZIP", help="Correction dictionaries to apply to the labels."),
    ] = None,
    account_file: shared.AccountFile = None,
    *,
    options: ReadOptions,
) -> None:
    """Turn labelled files of any supported format into one corpus.

    Where several inputs or annotators have the same text, their spans are put to the vote.

    \b
    Example:
      noisyner convert export.zip guesses.jsonl -o train.spacy
    """
    typer.echo(
        api.convert(
            inputs,
            output,
            lang=lang,
            to=to,
            corrections=corrections,
            account_file=account_file,
            options=options,
        )
    )
