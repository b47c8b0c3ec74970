"""`noisyner corrections`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api
from ..corpus.options import ReadOptions
from . import options as shared


@shared.with_read_options
def corrections(
    train: Annotated[Path, typer.Argument(metavar="TRAIN", help="The labelled training set.")],
    predictions: Annotated[
        Path, typer.Option(metavar="OUT_OF_FOLD", help="Out-of-fold predictions for its texts.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the dictionaries.")],
    dev: Annotated[
        Path | None, typer.Option(help="The dev set, whose sentences then give no entry.")
    ] = None,
    lang: shared.Lang = "en",
    min_count: Annotated[
        int | None, typer.Option(help="Mentions that must be labelled as an entry says.")
    ] = None,
    min_share: Annotated[
        float | None,
        typer.Option(help="Share of its mentions and changes that must be right."),
    ] = None,
    exact: Annotated[
        bool,
        typer.Option("--exact", help="Let each consistently labelled string overrule the model."),
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Move edited dictionaries to a subfolder.")
    ] = False,
    *,
    options: ReadOptions,
) -> None:
    """Derive the wrong, redundant and missing dictionaries for entity_corrector.

    \b
    Example:
      noisyner corrections train.conll --predictions out-of-fold.spacy -o corrections
    """
    typer.echo(
        api.corrections(
            train,
            output,
            predictions=predictions,
            dev=dev,
            lang=lang,
            min_count=min_count,
            min_share=min_share,
            exact=exact,
            overwrite=overwrite,
            options=options,
        )
    )
