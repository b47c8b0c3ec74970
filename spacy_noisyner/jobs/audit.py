"""`audit`, and the folder that it writes."""

from collections.abc import Iterable, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from ..audit import auditing
from ..audit.findings import Finding
from ..audit.groups import Group, NewTerm
from ..audit.result import Audit
from ..audit.review_files import write_review_files
from ..corpus.account import Account
from ..corpus.files.json_rows import json_bytes
from ..corpus.files.table_writing import SHARE, WHOLE, Column, Table, write_workbook
from ..corpus.formats import all_formats, choose_writer
from ..corpus.options import NO_OPTIONS, ReadOptions
from ..corpus.progress import with_progress
from ..corpus.writing import write_docs
from ..errors import require_at_least, require_share
from ..log import logger, showing_log
from ..output import StampedFolder
from ..report import render_report
from ..sources.terms.tables import cell_for
from ..training.results import REPORT
from .device import use_gpu
from .results import AuditResult
from .sources import Source, Where, files_read, pipeline_folders

STAMP = ".noisyner-audit"


@showing_log()
def audit(
    train: Source,
    output: Where | None = None,
    *,
    model: Where | None = None,
    predictions: Source | None = None,
    review: int = 50,
    min_score: float = 0.0,
    to: str = "spacy",
    lang: str | None = None,
    gpu_id: int = -1,
    options: ReadOptions = NO_OPTIONS,
) -> AuditResult:
    """Find wrong labels, repair them, and choose the sentences most worth a review.

    train: The labelled text to check: a file, folder or zip, or Docs.
    output: A folder for the findings, the repaired corpus, the review files and the report.
    model: A finished run's folder, or any pipeline.
    predictions: In place of `model`, out-of-fold predictions for the same texts.
    review: How many sentences to export for review.
    min_score: Repair only the findings that score this much.
    to: The format of the repaired corpus.
    lang: With `predictions`, the language's code, if it is not "en".
    gpu_id: The GPU to use, or -1 for the CPU.
    options: How to read the files.
    """
    require_at_least("review", review, 1)
    require_share("min_score", min_score)
    given: list[Any] = [
        Path(e) if isinstance(e, str | PathLike) else e for e in (train, predictions)
    ]
    pipeline = auditing.pipeline_of(fspath(model) if model else None)
    folder = None
    if output:
        choose_writer(Path(output), to)
        files = files_read((each for each in given if isinstance(each, Path)), options)
        folder = StampedFolder(Path(output), STAMP, [*files, *pipeline_folders(pipeline)])
    use_gpu(gpu_id)
    found = auditing.audit(
        given[0], model=pipeline, predictions=given[1], lang=lang, options=options
    )
    if not folder:
        return AuditResult(found, None)
    name, losses = f"repaired{all_formats()[to].suffixes[0]}", Account()
    with folder.write() as draft:
        docs = with_progress(found.repaired(min_score), "Writing")
        write_docs(docs, draft / name, to, losses, name=str(folder.path / name))
        _write_files(draft, found, review)
    for line in losses.changes():
        logger.info(line)
    return AuditResult(found, folder.path / REPORT)


def _write_files(folder: Path, audit: Audit, n_for_review: int) -> None:
    sentence_of = {id(each): s.text for s in audit.sentences for each in s.findings}
    findings = (_finding_row(each) | {"sentence": sentence_of[id(each)]} for each in audit.findings)
    _write_rows(folder / "findings.jsonl", findings)
    _write_rows(folder / "findings-by-string.jsonl", map(_group_row, audit.groups))
    _write_terms(folder / "new-terms.xlsx", audit.new_terms)
    write_review_files(folder / "review", audit.for_review(n_for_review), audit.labels)
    run = audit.run
    page = render_report(
        "Audit of the labels",
        audit.docs[0].lang_,
        comparison=run.dev if run else None,
        on_dev=True,
        metrics=run.metrics if run else (),
        audit=audit,
    )
    (folder / REPORT).write_bytes(page)


def _finding_row(finding: Finding) -> dict[str, Any]:
    return {
        "kind": finding.kind,
        "score": round(finding.score, 6),
        "record": finding.record,
        "labelled": [mention._asdict() for mention in finding.labelled],
        "suggested": [mention._asdict() for mention in finding.suggested],
    }


def _group_row(group: Group) -> dict[str, Any]:
    return {
        "kind": group.kind,
        "score": round(group.score, 6),
        "findings": len(group.findings),
        "places": group.places,
        "corrections": [entry.to_dict() for entry in group.corrections],
    }


def _write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with path.open("wb") as stream:
        stream.writelines(json_bytes(row) + b"\n" for row in rows)


def _write_terms(path: Path, terms: Sequence[NewTerm]) -> None:
    """A workbook's cells have types, so =x and 5-HT stay text with no apostrophe in the term."""
    columns = [Column("term", 40), Column("label", 14)]
    columns += Column("mentions", 8, WHOLE), Column("score", 8, SHARE)
    rows = ((cell_for(t.term), t.label, t.mentions, round(t.score, 3)) for t in terms)
    write_workbook([Table("New terms", columns, rows)], path, Account(), path.name)
