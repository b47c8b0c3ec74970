"""`noisyner apply`."""

from pathlib import Path
from typing import Annotated

import typer

from ..data.account import Account
from ..data.language import load_pipeline
from ..data.predicting import predict_texts
from ..data.reading import ReadOptions
from ..workflows.device import use_gpu
from . import options as shared


@shared.with_read_options
def apply(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A pipeline's folder or name.")],
    texts: Annotated[Path, typer.Argument(metavar="IN", help="A file, folder or zip.")],
    output: shared.Output,
    gpu_id: Annotated[int, typer.Option(help="GPU to use, or -1 for the CPU.")] = -1,
    to: shared.OutputFormat = None,
    account_file: shared.AccountFile = None,
    *,
    options: ReadOptions,
) -> None:
    """Find entities with a trained pipeline. Labels that the input has are replaced.

    \b
    Example:
      noisyner apply model/model-best notes/ -o entities.jsonl
    """
    shared.check_outputs([texts], output, account_file)
    use_gpu(gpu_id)
    account = Account()
    docs = predict_texts([texts], load_pipeline(model), options, account)
    shared.write_and_account(docs, output, to, account, account_file)
