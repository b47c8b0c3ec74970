"""`noisyner train`."""

from typing import Annotated, Any, Literal

import typer

from .. import api
from .job import RECIPE_HELP, with_training_settings

Recipe = Annotated[str, typer.Option(help=RECIPE_HELP)]
# A string, because project.yml can leave it out only by passing "".
Clean = Annotated[
    str, typer.Option(metavar="PATH", help="Trusted labels, on which the model finishes.")
]
Noise = Annotated[
    Literal["auto", "missing", "extra", "little"] | None,
    typer.Option(help="What is wrong with the labels. The default recipe estimates it."),
]


@with_training_settings
def train(
    job: dict[str, Any], recipe: Recipe = "scdl", clean: Clean = "", noise: Noise = None
) -> None:
    """Train an entity recogniser on noisy labels. The same command resumes a stopped run.

    Any setting of the config can follow, as in `spacy train`.

    \b
    Example:
      noisyner train train.conll --dev dev.conll -o run --training.dropout 0.2
    """
    typer.echo(api.train(**job, recipe=recipe, clean=clean, noise=noise))
