"""`noisyner audit`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api
from ..corpus.options import ReadOptions
from . import options as shared


@shared.with_read_options
def audit(
    train: Annotated[Path, typer.Argument(metavar="TRAIN", help="The labelled text to check.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the results.")],
    model: Annotated[
        str | None, typer.Option(metavar="RUN", help="A finished run's folder, or any pipeline.")
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="OUT_OF_FOLD", help="Or predictions for its texts.")
    ] = None,
    review: Annotated[int, typer.Option(min=1, help="Sentences to export for review.")] = 50,
    min_score: Annotated[
        float, typer.Option(min=0, max=1, help="Repair only the findings that score this much.")
    ] = 0.0,
    to: Annotated[str, typer.Option(help="The format of the repaired corpus.")] = "spacy",
    lang: Annotated[str | None, typer.Option(help="The model's language code, or en.")] = None,
    gpu_id: shared.GpuId = -1,
    *,
    options: ReadOptions,
) -> None:
    """Find wrong labels, repair them, and choose the sentences most worth a review.

    \b
    Example:
      noisyner audit train.conll --model run -o audit
    """
    typer.echo(
        api.audit(
            train,
            output,
            model=model,
            predictions=predictions,
            review=review,
            min_score=min_score,
            to=to,
            lang=lang,
            gpu_id=gpu_id,
            options=options,
        )
    )
