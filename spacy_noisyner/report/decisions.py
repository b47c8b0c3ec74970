"""An audit's groups as the page's script takes them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from ..audit.findings import Finding, Sentence
from ..audit.groups import Group
from ..audit.result import Audit
from ..corrections import folder
from ..corrections.entries import MISSING, REDUNDANT, WRONG, without_repeats
from ..corrections.tables import entry_line, header_line
from ..errors import NoisyNerError

# These keep the page to a few megabytes, whatever the corpus.
MOST_GROUPS = 5000
MOST_EXAMPLES = 5
CONTEXT_CHARACTERS = 120


def decisions_of(audit: Audit) -> dict[str, Any]:
    groups = [group for group in audit.groups if group.corrections][:MOST_GROUPS]
    sentence_of = {id(each): s for s in audit.sentences for each in s.findings}
    rivals = defaultdict(list)
    for first, second in _contradictions(groups):
        rivals[first].append(second)
        rivals[second].append(first)
    rows = [
        {
            "kind": group.kind,
            "before": [[m.text, m.label] for m in group.findings[0].labelled],
            "after": [[m.text, m.label] for m in group.findings[0].suggested],
            "count": len(group.findings),
            "places": group.places,
            "score": round(sum(each.score for each in group.findings) / len(group.findings), 3),
            "examples": [
                _in_context(f, sentence_of[id(f)]) for f in group.findings[:MOST_EXAMPLES]
            ],
            "lines": [[f"{entry.kind}.csv", entry_line(entry)] for entry in group.corrections],
            "rivals": rivals[i],
        }
        for i, group in enumerate(groups)
    ]
    files = {f"{kind}.csv": header_line(kind) for kind in (WRONG, REDUNDANT, MISSING)}
    return {
        "groups": rows,
        "files": files | {folder.MANIFEST: json.dumps({"format_version": folder.FORMAT_VERSION})},
        "labels": audit.labels,
        "all_groups": len(audit.groups),
        "all_findings": len(audit.findings),
        # Under which the browser keeps this page's decisions.
        "key": hashlib.sha256(json.dumps([row["lines"] for row in rows]).encode()).hexdigest()[:16],
    }


def _in_context(finding: Finding, sentence: Sentence) -> list[str]:
    start, end = finding.start - sentence.start, finding.end - sentence.start
    before, after = sentence.text[:start], sentence.text[end:]
    return [_clipped(before[::-1])[::-1], sentence.text[start:end], _clipped(after)]


def _clipped(text: str) -> str:
    if len(text) <= CONTEXT_CHARACTERS:
        return text
    space = text.rfind(" ", CONTEXT_CHARACTERS * 3 // 4, CONTEXT_CHARACTERS)
    return text[: space + 1 if space > 0 else CONTEXT_CHARACTERS] + "…"


def _contradictions(groups: Sequence[Group]) -> Iterator[tuple[int, int]]:
    """The pairs that the dictionaries would refuse to hold together."""
    by_string = defaultdict(set)
    for i, group in enumerate(groups):
        for entry in group.corrections:
            by_string[entry.string].add(i)
    for i, j in {pair for own in by_string.values() for pair in combinations(sorted(own), 2)}:
        try:
            without_repeats([*groups[i].corrections, *groups[j].corrections])
        except NoisyNerError:
            yield i, j
