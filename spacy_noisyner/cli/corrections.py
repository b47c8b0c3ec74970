"""`noisyner corrections`."""

from pathlib import Path
from typing import Annotated

import typer
from wasabi import table

from ..corpus.account import Account
from ..corpus.language import blank_language
from ..corpus.reading import ReadOptions
from ..corrections.deriving import Thresholds
from ..corrections.entries import FIELDS
from ..jobs.corrections import write_dictionaries
from . import options as shared


@shared.with_read_options
def corrections(
    train: Annotated[Path, typer.Argument(metavar="TRAIN", help="The labelled training set.")],
    predictions: Annotated[
        Path, typer.Option(metavar="OUT_OF_FOLD", help="Out-of-fold predictions for its texts.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the dictionaries.")],
    lang: shared.Lang = "en",
    min_count: Annotated[
        int, typer.Option(help="Mentions that must be labelled as an entry says.")
    ] = Thresholds.min_count,
    min_share: Annotated[
        float, typer.Option(help="Share of its mentions, and of its changes, that must be right.")
    ] = Thresholds.min_share,
    exact: Annotated[
        bool,
        typer.Option("--exact", help="Let each consistently labelled string overrule the model."),
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace dictionaries that have been edited.")
    ] = False,
    *,
    options: ReadOptions,
) -> None:
    """Derive the wrong, redundant and missing dictionaries for entity_corrector.

    \b
    Example:
      noisyner corrections train.conll --predictions out-of-fold.spacy -o corrections
    """
    shared.check_outputs([train, predictions], output)
    accounts = Account(), Account()
    entries, consistency = write_dictionaries(
        train,
        predictions,
        output,
        blank_language(lang),
        thresholds=Thresholds(min_count, min_share),
        options=options,
        accounts=accounts,
        exact=exact,
        overwrite=overwrite,
    )
    for path, account in zip((train, predictions), accounts, strict=True):
        typer.echo(f"{path}: {account.summary()}")
    typer.echo(consistency.summary())
    rows = []
    for kind in FIELDS:
        counts = [each for entry, each in entries.items() if entry.kind == kind]
        rows.append(
            [kind, len(counts), sum(c.fixes for c in counts), sum(c.breaks for c in counts)]
        )
    header = ["Dictionary", "Entries", "Fixes", "Breaks"]
    typer.echo(table(rows, header=header, divider=True, aligns=["l", "r", "r", "r"]))
    typer.echo(f"Wrote {output}")
