"""The list of commands, and the one place where errors become messages."""

import sys

import typer

from ..errors import NoisyNerError

app = typer.Typer(
    help="Train good spaCy entity recognisers from bad labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    try:
        app(prog_name="noisyner")
    except (NoisyNerError, OSError) as error:
        sys.exit(f"Error: {error}")
