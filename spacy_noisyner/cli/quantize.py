"""`noisyner quantize`."""

from pathlib import Path
from typing import Annotated

import typer

from ..jobs.quantize import quantize_pipeline


def quantize(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A pipeline's folder or name.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the pipeline.")],
) -> None:
    """Copy a pipeline with int8 weights: a quarter of the size, and faster on a CPU.

    It needs the onnx extra.

    \b
    Example:
      noisyner quantize run/model-best -o quantized
    """
    quantize_pipeline(model, output, typer.echo)
    typer.echo(f"Wrote {output}. Its accuracy has not been measured: run `noisyner evaluate`.")
