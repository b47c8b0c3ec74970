"""`noisyner audit`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from wasabi import table

from ..audit.auditing import AuditJob
from ..audit.findings import Mention
from ..audit.result import Audit
from ..corpus.account import Account, printable
from ..corpus.formats import all_formats, choose_writer
from ..corpus.progress import with_progress
from ..corpus.reading import ReadOptions
from ..corpus.writing import write_docs
from ..jobs.audit_files import write_audit_files
from ..jobs.device import use_gpu
from ..jobs.output import REPORT
from ..jobs.stamp import StampedFolder
from . import options as shared

GROUPS_SHOWN = 10


@shared.with_read_options
def audit(
    train: Annotated[Path, typer.Argument(metavar="TRAIN", help="The labelled text to check.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the results.")],
    model: Annotated[
        str | None, typer.Option(metavar="RUN", help="A finished run's folder, or any pipeline.")
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="OUT_OF_FOLD", help="Or predictions for its texts.")
    ] = None,
    review: Annotated[int, typer.Option(min=1, help="Sentences to export for review.")] = 50,
    min_score: Annotated[
        float, typer.Option(min=0, max=1, help="Repair only the findings that score this much.")
    ] = 0.0,
    to: Annotated[str, typer.Option(help="The format of the repaired corpus.")] = "spacy",
    lang: Annotated[str | None, typer.Option(help="The model's language code, or en.")] = None,
    gpu_id: Annotated[int, typer.Option(help="GPU to use, or -1 for the CPU.")] = -1,
    *,
    options: ReadOptions,
) -> None:
    """Find wrong labels, repair them, and choose the sentences most worth a review.

    \b
    Example:
      noisyner audit train.conll --model run -o audit
    """
    choose_writer(output, to)
    use_gpu(gpu_id)
    job = AuditJob(train, model, predictions, lang, options, typer.echo)
    inputs = [Path(path) for path in (train, predictions, job.pipeline) if path]
    folder = StampedFolder("audit", output, inputs)
    result, run = job.run()
    name, losses = f"repaired{all_formats()[to].suffixes[0]}", Account()
    with folder.replacing() as staged:
        staged.mkdir()
        docs = with_progress(result.repaired(min_score), "Writing")
        write_docs(docs, staged / name, to, losses, name=str(output / name))
        write_audit_files(staged, result, run, review)
    _print_summary(result)
    for line in losses.changes():
        typer.echo(line)
    typer.echo(f"Wrote {output}. Start with {output / REPORT}")


def _print_summary(result: Audit) -> None:
    def shown(mentions: tuple[Mention, ...]) -> str:
        return printable(" + ".join(f"{m.text[:30]} ({m.label})" for m in mentions)) or "-"

    kinds = Counter(finding.kind for finding in result.findings).most_common()
    listed = ", ".join(f"{kind.replace('-', ' ')} {count:,}" for kind, count in kinds) or "none"
    typer.echo(f"Findings: {listed}. New terms: {len(result.new_terms):,}.")
    if rows := [
        [shown(group.findings[0].labelled), shown(group.findings[0].suggested), len(group.findings)]
        for group in result.groups[:GROUPS_SHOWN]
    ]:
        typer.echo(table(rows, header=["Labelled", "Suggested", "Findings"], divider=True))
