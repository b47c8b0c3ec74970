"""`noisyner apply`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api
from ..corpus.options import ReadOptions
from . import options as shared


@shared.with_read_options
def apply(
    model: shared.Model,
    texts: Annotated[Path, typer.Argument(metavar="IN", help="A file, folder or zip.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help="File to write: tables in .xlsx, .csv or .tsv, or a corpus in .spacy, .conll, "
            ".jsonl or .json.",
        ),
    ],
    terms: Annotated[
        list[Path] | None,
        typer.Option(help="A term list whose IDs the entities get. May be repeated."),
    ] = None,
    gpu_id: shared.GpuId = -1,
    ray: shared.RayAddress = None,
    to: shared.OutputFormat = None,
    account_file: shared.AccountFile = None,
    *,
    options: ReadOptions,
) -> None:
    """Find entities with a trained pipeline. Labels that the input has are replaced.

    If it is stopped, the same command resumes.

    \b
    Example:
      noisyner apply model/model-best notes/ -o entities.jsonl
      noisyner apply model/model-best notes/ --terms terms.csv -o entities.xlsx
    """
    typer.echo(
        api.apply(
            model,
            texts,
            output,
            terms=terms,
            to=to,
            account_file=account_file,
            gpu_id=gpu_id,
            ray=ray,
            options=options,
        )
    )
