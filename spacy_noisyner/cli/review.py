"""`noisyner review`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import api
from ..corpus.options import ReadOptions
from ..log import showing_log
from . import options as shared


@shared.with_read_options
def review(
    train: Annotated[
        Path, typer.Argument(metavar="TRAIN", help="Labelled text, or raw text with --terms.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Folder for the answers and the model.")
    ],
    terms: Annotated[
        list[Path] | None, typer.Option(help="Term list that labels TRAIN. May be repeated.")
    ] = None,
    lang: shared.Lang = "en",
    encoder: Annotated[
        str | None, typer.Option(help="Hugging Face name or folder, in place of the default.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seed for the checks and the training.")] = 0,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Port on 127.0.0.1. Each folder has its own default."),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
    *,
    options: ReadOptions,
) -> None:
    """Correct sentences in the browser while a model learns. The same command goes on later.

    \b
    Example:
      noisyner review texts/ --terms terms.xlsx -o review
    """
    from ..review.server import Server, listen

    with (
        showing_log(),
        listen(output, port) as listener,
        api.Review(
            train,
            output,
            lang=lang,
            terms=terms,
            encoder=encoder,
            seed=seed,
            background=True,
            options=options,
        ) as session,
    ):
        Server(session, listener).run_until_stopped(open_browser=not no_browser)
    typer.echo(f"Stopped. The answers are in {output}, and the same command goes on from there.")
