"""The folder that `noisyner audit` writes."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from ..audit.findings import Finding
from ..audit.groups import Group, NewTerm
from ..audit.result import Audit
from ..audit.review_files import write_review_files
from ..audit.run_record import RunRecord
from ..corpus.files.json_rows import json_bytes
from ..report import render_report
from .output import REPORT


def write_audit_files(folder: Path, audit: Audit, run: RunRecord | None, n_for_review: int) -> None:
    sentence_of = {id(each): s.text for s in audit.sentences for each in s.findings}
    findings = (_finding_row(each) | {"sentence": sentence_of[id(each)]} for each in audit.findings)
    _write_rows(folder / "findings.jsonl", findings)
    _write_rows(folder / "findings-by-string.jsonl", map(_group_row, audit.groups))
    _write_terms(folder / "new-terms.xlsx", audit.new_terms)
    write_review_files(folder / "review", audit.for_review(n_for_review), audit.labels)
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
    workbook = Workbook()
    sheet = workbook.active
    sheet.append(NewTerm._fields)
    sheet.column_dimensions["A"].width = 40
    for number, term in enumerate(terms, 2):
        for column, text in enumerate((term.term, term.label), 1):
            cell = sheet.cell(number, column, ILLEGAL_CHARACTERS_RE.sub(" ", text))
            cell.data_type, cell.number_format = "s", "@"
        sheet.cell(number, 3, term.mentions)
        sheet.cell(number, 4, round(term.score, 3))
    workbook.save(path)
