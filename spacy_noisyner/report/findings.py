"""An audit's worst strings, as the report lists them."""

from typing import Any

from ..audit.result import Audit
from ..scoring.excerpts import excerpt

# These keep the page small, whatever the corpus.
MOST_GROUPS = 500
MOST_EXAMPLES = 3


def findings_of(audit: Audit) -> dict[str, Any]:
    sentence_of = {id(each): s for s in audit.sentences for each in s.findings}
    rows = []
    for group in audit.groups[:MOST_GROUPS]:
        shown = [(each, sentence_of[id(each)]) for each in group.findings[:MOST_EXAMPLES]]
        rows.append(
            {
                "kind": group.kind,
                "before": [(m.text, m.label) for m in group.findings[0].labelled],
                "after": [(m.text, m.label) for m in group.findings[0].suggested],
                "count": len(group.findings),
                "places": group.places,
                "score": sum(each.score for each in group.findings) / len(group.findings),
                "excerpts": [excerpt(s.text, f.start - s.start, f.end - s.start) for f, s in shown],
            }
        )
    return {"groups": rows, "all_groups": len(audit.groups), "all_findings": len(audit.findings)}
