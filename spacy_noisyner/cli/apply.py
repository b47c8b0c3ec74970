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
    output: shared.Output,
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
    """
    typer.echo(
        api.apply(
            model,
            texts,
            output,
            to=to,
            account_file=account_file,
            gpu_id=gpu_id,
            ray=ray,
            options=options,
        )
    )
