"""The flags that every command which reads data shares, and the printing of its account.

To give a command the reading flags, decorate it and take `options`:

    @with_read_options
    def evaluate(model: str, test: Path, *, options: ReadOptions) -> None:
        docs = read_docs(test, nlp, options, account)

`dataclasses.asdict(options)` is plain JSON, fit for a config.
"""

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import Field, asdict, fields
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.tokens import Doc

from ..corpus.account import Account
from ..corpus.files.json_rows import json_bytes
from ..corpus.formats import all_formats
from ..corpus.options import ReadOptions
from ..corpus.progress import with_progress
from ..corpus.writing import write_docs
from ..errors import NoisyNerError
from ..output import write_file
from ..sources.terms import TermReport

_WRITERS = [name for name, format in all_formats().items() if format.write]

Lang = Annotated[str, typer.Option("--lang", help="Language code. zh is split by character.")]
Output = Annotated[
    Path, typer.Option("--output", "-o", help="File to write: .spacy, .conll, .jsonl or .json.")
]
OutputFormat = Annotated[
    str | None,
    typer.Option("--to", help=f"Output format, if the suffix does not say: {', '.join(_WRITERS)}."),
]
AccountFile = Annotated[
    Path | None, typer.Option("--account", help="Also write the account to this file, as JSON.")
]
RayAddress = Annotated[
    str | None, typer.Option("--ray", metavar="HOST:PORT", help="Work on this Ray cluster.")
]


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the parameter `options` by one flag for each field of `ReadOptions`."""

    @functools.wraps(command)
    def wrapper(*args: Any, **kwargs: Any) -> None:
        values = {name: kwargs.pop(name) for name in asdict(ReadOptions())}
        if values.get("tag_names") is not None:
            values["tag_names"] = [name.strip() for name in values["tag_names"].split(",")]
        command(*args, **kwargs, options=ReadOptions(**values))

    signature = inspect.signature(command, eval_str=True)
    parameters = [each for each in signature.parameters.values() if each.name != "options"]
    parameters += map(_flag, fields(ReadOptions))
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


def check_outputs(inputs: Sequence[Path], *outputs: Path | None) -> None:
    """Refuse to write over an input, or to write two things to one file."""
    taken = {path.resolve() for path in inputs}
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise NoisyNerError(f"{output} is already an input or output. Choose another name.")
        if not taken.isdisjoint(output.resolve().parents):
            raise NoisyNerError(
                f"{output} is inside an input folder, where the next run would read it. "
                "Choose a place outside."
            )
        taken.add(output.resolve())


def write_and_account(
    docs: Iterable[Doc],
    output: Path,
    to: str | None,
    account: Account,
    account_file: Path | None,
    report: TermReport | None = None,
) -> None:
    """Write `docs`, with progress on a terminal, then print the account."""
    with ExitStack() as stack:
        # Opened first, so that a bad path stops the command before any output exists.
        stream = stack.enter_context(write_file(account_file)) if account_file else None
        write_docs(with_progress(docs, "Writing"), output, to, account)
        if stream:
            result = account.to_json() | ({"term_list": report.to_json()} if report else {})
            stream.write(json_bytes(result, indent=2) + b"\n")
    typer.echo(account.summary())
    if report:
        typer.echo(report.summary())
    typer.echo(f"Wrote {output}")
