"""`noisyner project`: the steps of project.yml after `prepare`.

The files are strings, because project.yml can leave one out only by passing "".
"""

from pathlib import Path
from typing import Annotated, Any

import typer

from . import options as shared
from .job import CONTEXT_SETTINGS, with_training_settings
from .train import Clean, Noise, Recipe

project = typer.Typer(help="The steps that project.yml runs.", no_args_is_help=True)

Pipeline = Annotated[Path, typer.Argument(metavar="PIPELINE", help="A pipeline's folder.")]
Corpus = Annotated[Path, typer.Argument(metavar="CORPUS", help="The folder that `prepare` wrote.")]
MadeFrom = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH", help="Refuse if this has changed since `assemble`. May repeat."),
]


@project.command(context_settings=CONTEXT_SETTINGS)
@with_training_settings
def train(
    job: dict[str, Any], recipe: Recipe = "scdl", clean: Clean = "", noise: Noise = None
) -> None:
    """`noisyner train`, where TRAIN is the folder that `prepare` wrote."""
    from ..jobs.project_steps import train_step

    typer.echo(train_step(job.pop("train"), clean, recipe=recipe, noise=noise, **job))


@project.command()
def assemble(
    model: Pipeline,
    corpus: Corpus,
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the pipeline.")],
    corrections: Annotated[str, typer.Option(metavar="DIR|ZIP", help="The dictionaries.")] = "",
    terms: Annotated[str, typer.Option(metavar="PATH", help="A term list to pack.")] = "",
) -> None:
    """`noisyner assemble`, which tries derived entries on the dev set if there is one."""
    from ..jobs.project_steps import assemble_step

    typer.echo(assemble_step(model, corpus, corrections, terms, output))


@project.command()
def evaluate(
    pipeline: Pipeline,
    corpus: Corpus,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="STEM", help="Write STEM.json and STEM.html.")
    ],
    made_from: MadeFrom = None,
    terms: Annotated[str, typer.Option(metavar="PATH", help="If not the corpus's list.")] = "",
    gpu_id: shared.GpuId = -1,
) -> None:
    """`noisyner evaluate` on test, or else on dev. It fails if the term list does better."""
    from ..jobs.project_steps import evaluate_step

    evaluate_step(pipeline, corpus, made_from or [], output, terms, gpu_id)


@project.command()
def package(
    pipeline: Pipeline,
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the packages.")],
    name: Annotated[str, typer.Option(help="The package's name, after the language's code.")],
    version: Annotated[str, typer.Option(help="The package's version.")],
    made_from: MadeFrom = None,
) -> None:
    """`spacy package`, from a clean start and with no download."""
    from ..jobs.project_steps import package_step

    typer.echo(f"Wrote {package_step(pipeline, output, made_from or [], name, version)}")
