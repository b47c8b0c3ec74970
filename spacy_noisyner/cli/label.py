"""`noisyner label`."""

from pathlib import Path
from typing import Annotated

import typer

from ..corpus.account import Account
from ..corpus.language import blank_language
from ..corpus.reading import ReadOptions
from ..sources.terms import TermMatcher, TermReport, label_texts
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
    shared.check_outputs([*texts, *terms], output, account_file)
    nlp, account = blank_language(lang), Account()
    matcher = TermMatcher.from_paths(terms, nlp, options, account)
    report = TermReport(matcher)
    docs = label_texts(texts, matcher, nlp, options, account, report)
    shared.write_and_account(docs, output, to, account, account_file, report)
