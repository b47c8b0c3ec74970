"""`noisyner prepare`."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from ..corpus.reading import ReadOptions
from ..errors import NoisyNerError
from ..jobs.prepare import DATA_SETS, SPLITS, DataFiles, find_data_set, prepare_corpus
from . import options as shared


# The files are strings because project.yml can leave one out only by passing "".
@shared.with_read_options
def prepare(
    dataset: Annotated[
        str,
        typer.Argument(metavar="DATASET", help=f"{', '.join(DATA_SETS)}; any name with --train."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the DocBins.")],
    data_dir: Annotated[Path, typer.Option(help="Where the data sets lie.")] = Path("assets"),
    train: Annotated[str, typer.Option(help="Your own training file.")] = "",
    dev: Annotated[str, typer.Option(help="Your own dev file.")] = "",
    test: Annotated[str, typer.Option(help="Your own test file.")] = "",
    terms: Annotated[str, typer.Option(help="A term list to label --train from.")] = "",
    lang: shared.Lang = "en",
    *,
    options: ReadOptions,
) -> None:
    """Write train.spacy, dev.spacy and test.spacy: the first step of project.yml.

    \b
    Example:
      noisyner prepare wikigold -o corpus/wikigold
    """
    if train and dev and test:
        files = DataFiles(Path(train), Path(dev), Path(test), Path(terms) if terms else None)
    elif train or dev or test or terms:
        raise NoisyNerError(
            "With your own files, the project needs all of train, dev and test. "
            "`noisyner train` needs only the first."
        )
    else:
        files = find_data_set(dataset, data_dir, lang)
    inputs = [path for path in astuple(files) if path]
    shared.check_outputs(inputs, *(output / f"{split}.spacy" for split in SPLITS))
    for path, summary in prepare_corpus(files, output, lang, options):
        typer.echo(f"{path}:\n{summary}")
