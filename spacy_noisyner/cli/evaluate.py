"""`noisyner evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from wasabi import table

from ..audit.run_record import RunRecord
from ..corpus.account import Account
from ..corpus.language import load_pipeline
from ..corpus.reading import ReadOptions, read_docs
from ..errors import NoisyNerError
from ..jobs.device import use_gpu
from ..jobs.evaluate import Evaluation
from ..output import write_file
from ..scoring.comparison import names_in
from ..sources.terms import TermMatcher
from . import options as shared


@shared.with_read_options
def evaluate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A pipeline's folder or name.")],
    test: Annotated[Path, typer.Argument(metavar="TEST", help="Text with clean labels.")],
    json_file: Annotated[Path | None, typer.Option("--json", help="Write the scores here.")] = None,
    # A string, because project.yml can leave it out only by passing "".
    terms: Annotated[
        str, typer.Option(metavar="PATH", help="A term list to score beside it.")
    ] = "",
    baseline: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Another pipeline to score beside it.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report here.")] = None,
    train: Annotated[
        Path | None, typer.Option(help="For the report, the training set, to tell seen names by.")
    ] = None,
    raw_text: Annotated[
        bool,
        typer.Option("--raw-text", help="Use the pipeline's tokenizer, not the file's tokens."),
    ] = False,
    gpu_id: Annotated[int, typer.Option(help="GPU to use, or -1 for the CPU.")] = -1,
    *,
    options: ReadOptions,
) -> None:
    """Score a pipeline: strict and relaxed precision, recall and F1.

    \b
    Example:
      noisyner evaluate run/model-best test.conll --terms terms.csv --report report.html
    """
    shared.check_outputs([Path(path) for path in (test, terms, train) if path], json_file, report)
    if train and not report:
        raise NoisyNerError("--train serves only the report. Add --report FILE, or leave it out.")
    use_gpu(gpu_id)
    nlp = load_pipeline(model)
    other = load_pipeline(baseline) if baseline else None
    run = RunRecord.beside(nlp.path) if report else None
    seen = names_in(read_docs(train, nlp, options)) if train else None
    matcher = TermMatcher.from_path(Path(terms), nlp) if terms else None
    account = Account()
    gold = list(read_docs(test, nlp, options, account))
    if not any(doc.has_annotation("ENT_IOB") for doc in gold if len(doc)):
        raise NoisyNerError(f"{test} has no labels to score against. Give a labelled file.")
    typer.echo(account.summary())
    evaluation = Evaluation(nlp, gold, raw_text=raw_text, terms=matcher, baseline=other)
    _print_scores(results := evaluation.scores())
    typer.echo("\n".join(evaluation.verdict()))
    if json_file:
        scores = results.pop("model") | results
        with write_file(json_file) as stream:
            stream.write(json.dumps(scores, ensure_ascii=False, indent=2).encode() + b"\n")
    if report:
        with write_file(report) as stream:
            stream.write(evaluation.report(f"{model} on {test.name}", run, seen))


def _print_scores(results: dict[str, dict[str, Any]]) -> None:
    def print_table(title: str, rows: dict[str, list[float]], *more_columns: str) -> None:
        cells = [[name, *(f"{value * 100:.2f}" for value in row)] for name, row in rows.items()]
        header = [title, "Precision", "Recall", "F1", "Relaxed P", "Relaxed R", "Relaxed F1"]
        header += more_columns
        typer.echo(table(cells, header=header, divider=True, aligns=["l", *"r" * len(header[1:])]))

    model = results["model"]
    columns = [(prefix, key) for prefix in ("ents", "ents_relaxed") for key in "prf"]
    if by_label := {
        label: [model[f"{prefix}_per_type"][label][key] for prefix, key in columns]
        for label in sorted(model["ents_per_type"])
    }:
        print_table("Label", by_label)
    keys, more_columns = [f"{prefix}_{key}" for prefix, key in columns], []
    if model.get("ents_r_unlisted") is not None:
        keys.append("ents_r_unlisted")
        more_columns.append("Recall of unlisted names")
    overall = {name.replace("_", " "): [s[key] for key in keys] for name, s in results.items()}
    print_table("Overall", overall, *more_columns)
