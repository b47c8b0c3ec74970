"""`noisyner convert`."""

from pathlib import Path
from typing import Annotated

import typer

from ..corpus.account import Account
from ..corpus.language import blank_language
from ..corpus.reading import ReadOptions, read_sources
from ..corrections.correcting import Corrector
from ..corrections.folder import read_corrections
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
    shared.check_outputs([*inputs, *filter(None, [corrections])], output, account_file)
    nlp, account = blank_language(lang), Account()
    docs = read_sources(inputs, nlp, options, account)
    if corrections:
        corrector = Corrector(read_corrections(corrections, nlp.vocab, options.encoding, account))
        docs = corrector.correct_corpus(docs, str(output), account)
    shared.write_and_account(docs, output, to, account, account_file)
