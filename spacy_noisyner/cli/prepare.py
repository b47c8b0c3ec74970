"""`noisyner prepare`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api
from ..corpus.options import ReadOptions
from . import options as shared


@shared.with_read_options
def prepare(
    dataset: Annotated[
        str,
        typer.Argument(
            metavar="DATASET", help="A known set such as sample, or any name with --train."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the DocBins.")],
    data_dir: Annotated[Path, typer.Option(help="Where the data sets lie.")] = Path("assets"),
    train: Annotated[str, typer.Option(help="Your own training file.")] = "",
    dev: Annotated[str, typer.Option(help="Your own dev file, if you have one.")] = "",
    test: Annotated[str, typer.Option(help="Your own test file, if you have one.")] = "",
    terms: Annotated[str, typer.Option(help="A term list to label --train from.")] = "",
    lang: shared.Lang = "en",
    *,
    options: ReadOptions,
) -> None:
    """Write train.spacy, dev.spacy and test.spacy: the first step of project.yml.

    \b
    Example:
      noisyner prepare wikigold -o corpus/wikigold
    """
    for result in api.prepare(
        dataset,
        output,
        data_dir=data_dir,
        train=train,
        dev=dev,
        test=test,
        terms=terms,
        lang=lang,
        options=options,
    ):
        typer.echo(result)
