"""`noisyner convert`."""

from pathlib import Path
from typing import Annotated

import typer

from ..data.account import Account
from ..data.language import blank_language
from ..data.reading import ReadOptions, read_sources
from . import options as shared


@shared.with_read_options
def convert(
    inputs: Annotated[list[Path], typer.Argument(metavar="IN...", help="Files, folders or zips.")],
    output: shared.Output,
    lang: shared.Lang = "en",
    to: shared.OutputFormat = None,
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
    shared.check_outputs(inputs, output, account_file)
    account = Account()
    docs = read_sources(inputs, blank_language(lang), options, account)
    shared.write_and_account(docs, output, to, account, account_file)
