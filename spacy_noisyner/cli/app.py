"""The list of commands, and the one place where errors become messages."""

import re
import sys

import typer

from ..errors import Interrupted, NoisyNerError
from .apply import apply
from .assemble import assemble
from .audit import audit
from .convert import convert
from .corrections import corrections
from .crossval import crossval
from .distill import distill
from .ensemble import ensemble
from .evaluate import evaluate
from .init import init
from .job import CONTEXT_SETTINGS
from .label import label
from .prepare import prepare
from .project import project
from .quantize import quantize
from .recipe import recipe
from .review import review
from .self_train import self_train
from .train import train

IS_WINDOWS = sys.platform == "win32"

app = typer.Typer(
    help="Train good spaCy entity recognisers from bad labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(init)
app.command()(recipe)
app.command()(convert)
app.command()(label)
app.command()(review)
app.command()(prepare)
app.command(context_settings=CONTEXT_SETTINGS)(train)
app.command(context_settings=CONTEXT_SETTINGS)(crossval)
app.command(context_settings=CONTEXT_SETTINGS)(self_train)
app.command()(ensemble)
app.command()(evaluate)
app.command()(audit)
app.command()(apply)
app.command()(corrections)
app.command()(assemble)
app.command()(quantize)
app.command(context_settings=CONTEXT_SETTINGS)(distill)
app.add_typer(project, name="project")


def main() -> None:
    if IS_WINDOWS:
        # There `spacy project run` leaves the quotation marks of project.yml on each argument.
        sys.argv = [re.sub(r"""^(["'])(.*)\1$""", r"\2", argument) for argument in sys.argv]
    try:
        app(prog_name="noisyner")
    except Interrupted as stop:
        print(stop, file=sys.stderr)
        sys.exit(stop.exit_code)
    except (NoisyNerError, OSError) as error:
        sys.exit(f"Error: {error}")
