"""`noisyner apply`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..corpus.account import Account
from ..corpus.reading import ReadOptions
from ..jobs.apply import tagging
from ..jobs.cluster import connect
from ..jobs.device import use_gpu
from . import options as shared


@shared.with_read_options
def apply(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A pipeline's folder or name.")],
    texts: Annotated[Path, typer.Argument(metavar="IN", help="A file, folder or zip.")],
    output: shared.Output,
    gpu_id: Annotated[int, typer.Option(help="GPU to use, or -1 for the CPU.")] = -1,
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
    shared.check_outputs([texts], output, account_file)
    use_gpu(gpu_id)
    account = Account()
    report = partial(typer.echo, err=True)
    with (
        connect(ray) as cluster,
        tagging(model, texts, output, options, account, cluster, report) as docs,
    ):
        shared.write_and_account(docs, output, to, account, account_file)
