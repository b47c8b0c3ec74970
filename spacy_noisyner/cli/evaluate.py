"""`noisyner evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api
from ..corpus.options import ReadOptions
from . import options as shared


@shared.with_read_options
def evaluate(
    model: shared.Model,
    test: Annotated[Path, typer.Argument(metavar="TEST", help="Text with clean labels.")],
    json_file: Annotated[Path | None, typer.Option("--json", help="Write the scores here.")] = None,
    # A string, because project.yml can leave it out only by passing "".
    terms: Annotated[
        str, typer.Option(metavar="PATH", help="A term list to score beside it.")
    ] = "",
    baseline: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Another pipeline to score beside it.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report here.")] = None,
    train: Annotated[
        Path | None, typer.Option(help="For the report, the training set, to tell seen names by.")
    ] = None,
    raw_text: Annotated[
        bool,
        typer.Option("--raw-text", help="Use the pipeline's tokenizer, not the file's tokens."),
    ] = False,
    gpu_id: shared.GpuId = -1,
    *,
    options: ReadOptions,
) -> None:
    """Score a pipeline: strict and relaxed precision, recall and F1.

    \b
    Example:
      noisyner evaluate run/model-best test.conll --terms terms.csv --report report.html
    """
    typer.echo(
        api.evaluate(
            model,
            test,
            terms=terms,
            baseline=baseline,
            json_file=json_file,
            report=report,
            train=train,
            raw_text=raw_text,
            gpu_id=gpu_id,
            options=options,
        )
    )
