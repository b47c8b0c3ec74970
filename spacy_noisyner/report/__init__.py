"""The HTML report: one file, which needs no network and runs no script."""

from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..audit.result import Audit
from ..scoring.comparison import Comparison
from ..scoring.label_quality import describe_labels
from .confusions import confusion_rows
from .curves import plot_curves
from .findings import findings_of
from .verdict import verdict_of


def render_report(
    title: str,
    lang: str,
    *,
    comparison: Comparison | None = None,
    on_dev: bool = False,
    measured: Sequence[str] = (),
    metrics: Sequence[dict[str, Any]] = (),
    audit: Audit | None = None,
) -> bytes:
    """The page.

    lang: That of the users' text.
    on_dev: Whether the scored set also chose the model.
    measured: Sentences that give the scores, where there is no comparison.
    """
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["percent"] = lambda share: "–" if share is None else f"{share * 100:.1f}"
    templates.filters["commas"] = "{:,}".format
    page = templates.get_template("page.html").render(
        title=title,
        lang="" if lang == "xx" else lang,
        comparison=comparison,
        verdict=verdict_of(comparison) if comparison else [],
        confusions=confusion_rows(comparison) if comparison else [],
        on_dev=on_dev,
        measured=measured,
        label_quality=[describe_labels(row["labels"]) for row in metrics if "labels" in row],
        plot=plot_curves(metrics),
        findings=findings_of(audit) if audit else None,
    )
    # A file's name can hold bytes that are no character.
    return page.encode(errors="replace")
