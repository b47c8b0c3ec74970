"""`noisyner label`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from .. import api
from ..corpus.options import ReadOptions
from . import options as shared


@shared.with_read_options
def label(
    texts: Annotated[list[Path], typer.Argument(metavar="TEXT...", help="Files, folders or zips.")],
    output: shared.Output,
    terms: Annotated[
        list[Path] | None,
        Option(
            help="Term list: CSV, TSV, xlsx, pattern JSONL, LABEL.txt or a folder. May be repeated."
        ),
    ] = None,
    llm: Annotated[
        list[str] | None, Option(metavar="MODEL", help="Language model to ask. May be repeated.")
    ] = None,
    llm_url: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Its OpenAI-style address, once or for each --llm."),
    ] = None,
    llm_key_env: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Environment variable with the key, for each --llm-url."),
    ] = None,
    types: Annotated[
        Path | None, Option(help="Table of each label to ask for and its description.")
    ] = None,
    examples: Annotated[Path | None, Option(help="Labelled sentences to show the model.")] = None,
    limit: Annotated[
        int | None, Option(help="Label only this many texts, and estimate the tokens for the rest.")
    ] = None,
    answers: Annotated[
        Path | None,
        Option(help="Folder of kept answers. Default: .noisyner-answers, beside the output."),
    ] = None,
    llm_concurrency: Annotated[int, Option(help="Requests to run at a time.")] = 4,
    llm_timeout: Annotated[float, Option(help="Seconds to wait for an answer.")] = 120,
    llm_max_tokens: Annotated[int, Option(help="The longest answer, with any reasoning.")] = 2000,
    llm_proxy: Annotated[
        str | None, Option(metavar="URL", help="Proxy to use. The environment's is ignored.")
    ] = None,
    lang: shared.Lang = "en",
    to: shared.OutputFormat = None,
    account_file: shared.AccountFile = None,
    *,
    options: ReadOptions,
) -> None:
    """Label texts with a term list or a language model. Several sources vote.

    \b
    Example:
      noisyner label notes/ --terms terms.csv -o train.spacy
      noisyner label notes/ --llm qwen3:8b --llm-url http://localhost:11434/v1 \\
          --types types.csv --limit 20 -o trial.jsonl
    """
    result = api.label(
        texts,
        output,
        terms=terms or None,
        llm=llm,
        llm_url=llm_url,
        llm_key_env=llm_key_env,
        types=types,
        examples=examples,
        limit=limit,
        answers=answers,
        llm_concurrency=llm_concurrency,
        llm_timeout=llm_timeout,
        llm_max_tokens=llm_max_tokens,
        llm_proxy=llm_proxy,
        lang=lang,
        to=to,
        account_file=account_file,
        options=options,
    )
    typer.echo(result)
