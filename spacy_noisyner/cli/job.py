"""The arguments that the commands which train have in common."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.cli._util import parse_config_overrides

from ..corpus.reading import ReadOptions
from ..errors import Interrupted, NoisyNerError
from ..jobs.recipe_files import recipe_names
from ..jobs.train import TrainingJob
from .options import with_read_options

# What these commands do not know is a spaCy config override.
CONTEXT_SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}
RECIPE_HELP = f"The path of a config, or one of {', '.join(recipe_names())}."


def with_training_job(command: Callable[..., Path]) -> Callable[..., None]:
    """Replace the first parameter, a `TrainingJob`, by its flags, and say where the result is."""
    shared = inspect.signature(_job).parameters
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def wrapper(**values: Any) -> None:
        job = _job(**{name: values.pop(name) for name in shared})
        try:
            typer.echo(f"The pipeline is in {command(job, **values)}")
        except Interrupted as stop:
            typer.echo(stop, err=True)
            raise typer.Exit(stop.exit_code) from None

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
    vars(wrapper)["__signature__"] = inspect.Signature(parameters)
    return with_read_options(wrapper)


def _job(
    context: typer.Context,
    train_file: Annotated[Path, typer.Argument(metavar="TRAIN", help="Text with noisy labels.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the results.")],
    dev: Annotated[Path | None, typer.Option(help="Clean labels to choose a network by.")] = None,
    lang: Annotated[str | None, typer.Option(help="Language code, if not the recipe's.")] = None,
    encoder: Annotated[
        str | None, typer.Option(help="Hub name or folder, in place of the language's encoders.")
    ] = None,
    peer_encoder: Annotated[str | None, typer.Option(help="The same, for the peer alone.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32 - 1, help="Random seed.")] = None,
    gpu_id: Annotated[int, typer.Option(help="GPU to use, or -1 for the CPU.")] = -1,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a finished model when this one is done.")
    ] = False,
    restart: Annotated[
        bool, typer.Option("--restart", help="Discard an unfinished run that cannot resume.")
    ] = False,
    checkpoint_seconds: Annotated[
        float, typer.Option(min=0, help="Time between checkpoints.")
    ] = TrainingJob.checkpoint_seconds,
    *,
    options: ReadOptions,
) -> TrainingJob:
    for flag in (argument.partition("=")[0] for argument in context.args):
        if flag.startswith("--") and "." not in flag:
            raise NoisyNerError(
                f"There is no option {flag}. See --help, or name a setting of the config in full, "
                "as in --training.max_epochs."
            )
    chosen = {
        "paths.train": str(train_file),
        "paths.dev": dev and str(dev),
        "nlp.lang": lang,
        "system.seed": seed,
    }
    overrides = {name: value for name, value in chosen.items() if value is not None}
    return TrainingJob(
        output=output,
        overrides=overrides | parse_config_overrides(context.args),
        read_options=options,
        encoder=encoder,
        peer_encoder=peer_encoder,
        gpu_id=gpu_id,
        overwrite=overwrite,
        restart=restart,
        checkpoint_seconds=checkpoint_seconds,
    )
