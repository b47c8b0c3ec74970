"""The flags that several commands share."""

import functools
import inspect
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpus.options import ReadOptions

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A pipeline's folder or name.")]
GpuId = Annotated[int, typer.Option(help="GPU to use, or -1 for the CPU.")]
Lang = Annotated[str, typer.Option("--lang", help="Language code. zh is split by character.")]
Output = Annotated[
    Path, typer.Option("--output", "-o", help="File to write: .spacy, .conll, .jsonl or .json.")
]
OutputFormat = Annotated[
    str | None,
    typer.Option("--to", help="Output format, such as conll, if the suffix does not say."),
]
AccountFile = Annotated[
    Path | None, typer.Option("--account", help="Also write the account to this file, as JSON.")
]
RayAddress = Annotated[
    str | None, typer.Option("--ray", metavar="HOST:PORT", help="Work on this Ray cluster.")
]


def with_read_options(
    command: Callable[..., None], only: Collection[str] = ()
) -> Callable[..., None]:
    """Replace the parameter `options` by a flag for each field of `ReadOptions`, or for some."""
    chosen = [field for field in fields(ReadOptions) if not only or field.name in only]

    @functools.wraps(command)
    def wrapper(*args: Any, **kwargs: Any) -> None:
        values = {field.name: kwargs.pop(field.name) for field in chosen}
        if values.get("tag_names") is not None:
            values["tag_names"] = [name.strip() for name in values["tag_names"].split(",")]
        command(*args, **kwargs, options=ReadOptions(**values))

    signature = inspect.signature(command, eval_str=True)
    parameters = [each for each in signature.parameters.values() if each.name != "options"]
    parameters += map(_flag, chosen)
    vars(wrapper)["__signature__"] = signature.replace(parameters=parameters)
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def _flag(option: Field) -> inspect.Parameter:
    flag = option.metadata["flag"] or f"--{option.name.replace('_', '-')}"
    kinds = {"tag_names": str | None, "synonym_column": list[str] | None}
    kind: Any = kinds.get(option.name, option.type)
    settings = typer.Option(flag, help=option.metadata["help"], show_default=False)
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=option.default,
        annotation=Annotated[kind, settings],
    )
