"""The list of commands, and the one place where errors become messages."""

import sys

import typer

from ..errors import NoisyNerError
from .apply import apply
from .assemble import assemble
from .convert import convert
from .corrections import corrections
from .evaluate import evaluate
from .init import init
from .label import label
from .prepare import prepare
from .train import train

app = typer.Typer(
    help="Train good spaCy entity recognisers from bad labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init)
app.command()(convert)
app.command()(label)
app.command()(prepare)
# What `train` does not know is a spaCy config override.
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(train)
app.command()(evaluate)
app.command()(apply)
app.command()(corrections)
app.command()(assemble)


def main() -> None:
    try:
        app(prog_name="noisyner")
    except (NoisyNerError, OSError) as error:
        sys.exit(f"Error: {error}")
