"""The arguments that the commands which train have in common."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpus.options import ReadOptions
from ..errors import NoisyNerError
from ..jobs.recipe_files import recipe_names
from .options import GpuId, with_read_options

# What these commands do not know is a spaCy config override.
CONTEXT_SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}
RECIPE_HELP = f"The path of a config, or one of {', '.join(recipe_names())}."


def with_training_settings(
    command: Callable[..., None], needs_train: bool = True
) -> Callable[..., None]:
    """Replace the first parameter by the flags that it stands for: the arguments of a job."""
    shared = dict(inspect.signature(_job).parameters)
    if not needs_train:
        shared["train"] = shared["train"].replace(default=None)
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def wrapper(**values: Any) -> None:
        if not needs_train and str(values["train"]).startswith("--"):
            # With no TRAIN, the first config override is parsed in its place.
            values["context"].args.insert(0, str(values["train"]))
            values["train"] = None
        command(_job(**{name: values.pop(name) for name in shared}), **values)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
    vars(wrapper)["__signature__"] = inspect.Signature(parameters)
    return with_read_options(wrapper)


def _job(
    context: typer.Context,
    train: Annotated[Path | None, typer.Argument(metavar="TRAIN", help="Text with noisy labels.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the results.")],
    dev: Annotated[Path | None, typer.Option(help="Clean labels to choose a network by.")] = None,
    lang: Annotated[str | None, typer.Option(help="Language code, if not the recipe's.")] = None,
    encoder: Annotated[
        str | None, typer.Option(help="Hub name or folder, in place of the language's encoders.")
    ] = None,
    peer_encoder: Annotated[str | None, typer.Option(help="The same, for the peer alone.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32 - 1, help="Random seed.")] = None,
    gpu_id: GpuId = -1,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a finished model when this one is done.")
    ] = False,
    restart: Annotated[
        bool, typer.Option("--restart", help="Discard an unfinished run that cannot resume.")
    ] = False,
    checkpoint_seconds: Annotated[
        float, typer.Option(min=0, help="Time between checkpoints.")
    ] = 180,
    *,
    options: ReadOptions,
) -> dict[str, Any]:
    arguments = {name: value for name, value in locals().items() if name != "context"}
    for flag in (argument.partition("=")[0] for argument in (str(train), *context.args)):
        if flag.startswith("--") and "." not in flag:
            raise NoisyNerError(
                f"There is no option {flag}. See --help, or name a setting of the config in full, "
                "as in --training.max_epochs."
            )
    # Not before now, so that a mistyped flag does not wait for spaCy.
    from spacy.cli._util import parse_config_overrides

    return arguments | {"overrides": parse_config_overrides(context.args)}
