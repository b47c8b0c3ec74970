"""`noisyner distill`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .. import api
from . import options as shared
from .job import RECIPE_HELP, with_training_settings


@with_training_settings
def distill(
    job: dict[str, Any],
    model: shared.Model,
    unlabelled: Annotated[Path | None, typer.Option(help="More text to label.")] = None,
    recipe: Annotated[str, typer.Option(help=f"The student. {RECIPE_HELP}")] = "cnn-small",
) -> None:
    """Have MODEL label the text of TRAIN afresh, and train a small, fast model on that.

    By default the result is a stock spaCy pipeline, which needs neither this plugin nor torch.

    \b
    Example:
      noisyner distill run/model-best texts.txt --dev dev.jsonl -o small
    """
    typer.echo(api.distill(model, **job, unlabelled=unlabelled, recipe=recipe))
