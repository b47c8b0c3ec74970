"""A comparison's confusions as the rows of a table."""

from typing import Any, NamedTuple

from ..scoring.comparison import Comparison
from ..scoring.confusions import AS_LABEL


class Cell(NamedTuple):
    title: str
    entities: int
    # Of the entities of its type.
    share: float
    is_right: bool
    examples: list[dict[str, Any]]


def confusion_rows(comparison: Comparison) -> list[tuple[str, list[Cell]]]:
    """A row for each true type, and one for no entity."""
    labels = sorted(comparison["systems"][0]["per_type"])

    def cell(title: str, kind: str, *types: str) -> Cell:
        count = _at(comparison, "confusions", kind, *types) or 0
        share = count / max(comparison["entities"].get(types[0], 0), count, 1)
        # The summary of a 0.1.0 run has no examples.
        examples = _at(comparison, "examples", kind, *types) or []
        return Cell(title, count, share, types[1:] == types[:1], examples)

    def row(true: str) -> list[Cell]:
        return [
            *(cell(f"{true}, found as {given}", AS_LABEL, true, given) for given in labels),
            cell(f"{true}, with a wrong boundary", "wrong-boundary", true),
            cell(f"{true}, missed", "missed", true),
        ]

    spurious = [cell(f"No entity, found as {given}", "spurious", given) for given in labels]
    return [*((true, row(true)) for true in labels), ("No entity", spurious)]


def _at(tree: dict[str, Any], *keys: str) -> Any:
    for key in keys:
        tree = tree.get(key, {})
    return tree
