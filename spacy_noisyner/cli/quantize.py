"""`noisyner quantize`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api
from . import options as shared


def quantize(
    model: shared.Model,
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the pipeline.")],
) -> None:
    """Copy a pipeline with int8 weights: a quarter of the size, and faster on a CPU.

    It needs the onnx extra.

    \b
    Example:
      noisyner quantize run/model-best -o quantized
    """
    typer.echo(api.quantize(model, output))
