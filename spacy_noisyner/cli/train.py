"""`noisyner train`."""

from pathlib import Path
from typing import Annotated

import typer
from spacy.cli._util import parse_config_overrides

from ..data.reading import ReadOptions
from ..workflows.interruption import Interrupted
from ..workflows.recipe import recipe_names
from ..workflows.train import TrainingJob, train_recipe
from . import options as shared


@shared.with_read_options
def train(
    context: typer.Context,
    train_file: Annotated[Path, typer.Argument(metavar="TRAIN", help="Text with noisy labels.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the results.")],
    dev: Annotated[Path | None, typer.Option(help="Clean labels to choose a network by.")] = None,
    recipe: Annotated[
        str, typer.Option(help=f"The path of a config, or one of {', '.join(recipe_names())}.")
    ] = TrainingJob.recipe,
    lang: Annotated[str | None, typer.Option(help="Language code, if not the recipe's en.")] = None,
    encoder: Annotated[
        str | None, typer.Option(help="Hub name or folder, in place of the language's encoders.")
    ] = None,
    peer_encoder: Annotated[str | None, typer.Option(help="The same, for the peer alone.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32 - 1, help="Random seed.")] = None,
    gpu_id: Annotated[int, typer.Option(help="GPU to use, or -1 for the CPU.")] = -1,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a finished model when this one is done.")
    ] = False,
    restart: Annotated[bool, typer.Option("--restart", help="Discard an unfinished run.")] = False,
    checkpoint_seconds: Annotated[
        float, typer.Option(min=0, help="Time between checkpoints.")
    ] = TrainingJob.checkpoint_seconds,
    *,
    options: ReadOptions,
) -> None:
    """Train an entity recogniser on noisy labels. The same command resumes a stopped run.

    Any setting of the config can follow, as in `spacy train`.

    \b
    Example:
      noisyner train train.conll --dev dev.conll -o run --training.dropout 0.2
    """
    chosen = {
        "paths.train": str(train_file),
        "paths.dev": dev and str(dev),
        "nlp.lang": lang,
        "system.seed": seed,
    }
    overrides = {name: value for name, value in chosen.items() if value is not None}
    job = TrainingJob(
        output=output,
        recipe=recipe,
        overrides=overrides | parse_config_overrides(context.args),
        read_options=options,
        encoder=encoder,
        peer_encoder=peer_encoder,
        gpu_id=gpu_id,
        overwrite=overwrite,
        restart=restart,
        checkpoint_seconds=checkpoint_seconds,
    )
    try:
        typer.echo(f"The pipeline is in {train_recipe(job)}")
    except Interrupted as stop:
        typer.echo(stop, err=True)
        raise typer.Exit(stop.exit_code) from None
