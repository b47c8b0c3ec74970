"""`noisyner label`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api
from ..corpus.options import ReadOptions
from . import options as shared


@shared.with_read_options
def label(
    texts: Annotated[list[Path], typer.Argument(metavar="TEXT...", help="Files, folders or zips.")],
    terms: Annotated[
        list[Path],
        typer.Option(
            help="Term list: CSV, TSV, xlsx, pattern JSONL, LABEL.txt or a folder. May be repeated."
        ),
    ],
    output: shared.Output,
    lang: shared.Lang = "en",
    to: shared.OutputFormat = None,
    account_file: shared.AccountFile = None,
    *,
    options: ReadOptions,
) -> None:
    """Label texts with a term list, and report on the list.

    \b
    Example:
      noisyner label notes/ --terms terms.csv -o train.spacy
    """
    typer.echo(
        api.label(
            texts, output, terms=terms, lang=lang, to=to, account_file=account_file, options=options
        )
    )
