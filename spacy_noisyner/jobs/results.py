"""What the jobs return. Each prints as its command's output, and is a table in a notebook."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import srsly
from spacy.language import Language
from spacy.tokens import Doc
from wasabi import table

from ..corpus.account import Account, printable
from ..corpus.language import load_pipeline
from ..corrections.deriving import Counted
from ..corrections.entries import FIELDS
from ..sources.llm.report import LlmReport
from ..sources.terms import LinkCounts, TermReport

if TYPE_CHECKING:
    from ..audit import Audit, Mention

Scores = dict[str, Any]
GROUPS_SHOWN = 10
_COLUMNS = {
    "ents_p": "Precision",
    "ents_r": "Recall",
    "ents_f": "F1",
    "ents_relaxed_p": "Relaxed P",
    "ents_relaxed_r": "Relaxed R",
    "ents_relaxed_f": "Relaxed F1",
    "ents_r_unlisted": "Recall of unlisted names",
}


class _Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    n_text_columns: int = 1

    def __str__(self) -> str:
        aligns: Any = ["l" if i < self.n_text_columns else "r" for i in range(len(self.header))]
        return table(self.rows, header=self.header, divider=True, aligns=aligns)

    def html(self) -> str:
        def row(cells: Sequence[object], tag: str) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

        return f"<table>{row(self.header, 'th')}{''.join(row(r, 'td') for r in self.rows)}</table>"


class _Result:
    def _parts(self) -> Sequence[str | _Table]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(map(str, self._parts()))

    def _repr_html_(self) -> str:
        return "".join(
            part.html() if isinstance(part, _Table) else f"<pre>{escape(part)}</pre>"
            for part in self._parts()
        )


@dataclass(frozen=True, repr=False)
class CorpusResult(_Result):
    """Labelled texts.

    path: The file that was written, if an output was named.
    docs: Otherwise the texts. A corpus that is written streams, and is not kept here.
    account: What was read, and all that did not come through unchanged.
    term_report: How the term list matched, for `label`.
    links: How many mentions the term list has, for `apply`.
    other_paths: The files of the second and third table, where `path` holds only the first.
    llm_report: The tokens that the language models used, for `label`.
    """

    path: Path | None
    docs: list[Doc]
    account: Account
    term_report: TermReport | None = None
    links: LinkCounts | None = None
    other_paths: Sequence[Path] = ()
    llm_report: LlmReport | None = None

    def _parts(self) -> list[str]:
        parts = (self.account, self.term_report, self.links, self.llm_report)
        summaries = [part.summary() for part in parts if part]
        return summaries + _wrote(self.path, *self.other_paths)


@dataclass(frozen=True, repr=False)
class PipelineResult(_Result):
    """A saved pipeline.

    path: Its folder, for `spacy.load`, `spacy package` and the other jobs.
    """

    path: Path

    @property
    def scores(self) -> Scores:
        """Those on the dev set, under spaCy's names. Empty if none has been measured."""
        return srsly.read_json(self.path / "meta.json").get("performance") or {}

    def load(self) -> Language:
        return load_pipeline(str(self.path))

    def _parts(self) -> list[str | _Table]:
        scores = self.scores
        tables = [_score_table("Scored on", {"dev": scores})] if "ents_f" in scores else []
        return [*tables, f"The pipeline is in {self.path}"]


@dataclass(frozen=True, repr=False)
class Evaluation(_Result):
    """A pipeline's scores, from 0 to 1, under spaCy's names such as `ents_f`.

    scores: The pipeline's own.
    others: Those of the "baseline" and the "term_list", where they were given.
    verdict: The F1 with its interval, and whether each gap could be chance, in words.
    loses_to: Those of the others that do better, by more than chance.
    account: Of reading the labelled text.
    """

    scores: Scores
    others: dict[str, Scores]
    verdict: list[str]
    loses_to: list[str]
    account: Account

    def _parts(self) -> list[str | _Table]:
        by_label = {
            printable(label): {
                f"{kind}_{key}": self.scores[f"{kind}_per_type"][label][key]
                for kind in ("ents", "ents_relaxed")
                for key in "prf"
            }
            for label in sorted(self.scores["ents_per_type"])
        }
        overall = {"model": self.scores} | {k.replace("_", " "): v for k, v in self.others.items()}
        tables = [_score_table(*each) for each in (("Label", by_label), ("Overall", overall))]
        return [self.account.summary(), *(t for t in tables if t.rows), "\n".join(self.verdict)]


@dataclass(frozen=True, repr=False)
class AuditResult(_Result):
    """The labels that look wrong.

    audit: The findings, their groups, the repaired corpus and the sentences to review.
    report: The page to start with, in the folder that was written, if one was named.
    """

    audit: "Audit"
    report: Path | None

    def _parts(self) -> list[str | _Table]:
        def shown(mentions: Sequence["Mention"]) -> str:
            return printable(" + ".join(f"{m.text[:30]} ({m.label})" for m in mentions)) or "-"

        kinds = Counter(finding.kind for finding in self.audit.findings).most_common()
        listed = ", ".join(f"{kind.replace('-', ' ')} {n:,}" for kind, n in kinds) or "none"
        parts: list[str | _Table] = [
            f"Findings: {listed}. New terms: {len(self.audit.new_terms):,}."
        ]
        if rows := [
            [shown(g.findings[0].labelled), shown(g.findings[0].suggested), len(g.findings)]
            for g in self.audit.groups[:GROUPS_SHOWN]
        ]:
            parts.append(_Table(["Labelled", "Suggested", "Findings"], rows, n_text_columns=2))
        if self.report:
            parts.append(f"Wrote {self.report.parent}. Start with {self.report}")
        return parts


@dataclass(frozen=True, repr=False)
class CorrectionsResult(_Result):
    """Derived dictionaries.

    path: Their folder.
    entries: Each entry, with the counts that it was chosen on.
    """

    path: Path
    entries: Counted

    def _parts(self) -> list[str | _Table]:
        by_kind = {k: [n for entry, n in self.entries.items() if entry.kind == k] for k in FIELDS}
        rows = [
            [kind, len(counts), sum(n.fixes for n in counts), sum(n.breaks for n in counts)]
            for kind, counts in by_kind.items()
        ]
        return [_Table(["Dictionary", "Entries", "Fixes", "Breaks"], rows), *_wrote(self.path)]


def _score_table(title: str, rows: dict[str, Scores]) -> _Table:
    keys = [key for key in _COLUMNS if all(row.get(key) is not None for row in rows.values())]
    cells = [[name, *(f"{row[key] * 100:.2f}" for key in keys)] for name, row in rows.items()]
    return _Table([title, *(_COLUMNS[key] for key in keys)], cells)


def _wrote(*paths: Path | None) -> list[str]:
    return [f"Wrote {path}" for path in paths if path]
