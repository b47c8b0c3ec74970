"""`noisyner train`."""

from functools import partial
from typing import Annotated, Any, Literal

import typer

from .. import api
from .job import RECIPE_HELP, with_training_settings

Recipe = Annotated[str, typer.Option(help=RECIPE_HELP)]
# A string, because project.yml can leave it out only by passing "".
Clean = Annotated[
    str, typer.Option(metavar="PATH", help="Trusted labels, which correct the noisy ones.")
]
Noise = Annotated[
    Literal["auto", "missing", "sparse", "extra", "little", "unknown"] | None,
    typer.Option(help="What is wrong with the labels. By default, clean sentences decide."),
]
From = Annotated[
    str | None,
    typer.Option(
        "--from",
        metavar="RUN_OR_PIPELINE",
        help="A trained model to go on from. With --clean, TRAIN may be left out.",
    ),
]


@partial(with_training_settings, needs_train=False)
def train(
    job: dict[str, Any],
    recipe: Recipe = "scdl",
    clean: Clean = "",
    noise: Noise = None,
    from_model: From = None,
) -> None:
    """Train an entity recogniser on noisy labels. The same command resumes a stopped run.

    Any setting of the config can follow, as in `spacy train`.

    \b
    Example:
      noisyner train train.conll --dev dev.conll -o run --training.dropout 0.2
    """
    typer.echo(api.train(**job, recipe=recipe, clean=clean, noise=noise, from_model=from_model))
