"""Which entries go into a pipeline that others may get. The user's own always do."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from spacy.training import Example

from ..corpus.account import plural
from .correcting import Corrector
from .entries import FEWEST_RECORDS, Correction, without_repeats


class Shipment(NamedTuple):
    entries: list[Correction]
    # What was left out and why, for the user.
    notes: list[str]


def choose_shipment(
    entries: Iterable[Correction],
    dev: Sequence[Example],
    scorer: Callable[[Iterable[Example]], dict[str, Any]],
) -> Shipment:
    """Leave out derived entries that may be rare, and all derived ones if they lower dev F1.

    dev: The pipeline's predictions, with no corrections, beside the labels. It may be empty.
    scorer: Gives `ents_f`, as `score_entities` does.
    """
    entries = without_repeats(entries)
    safe = [entry for entry in entries if _may_ship(entry)]
    own = [entry for entry in safe if entry.records is None]
    notes = [_left_out(len(entries) - len(safe))] if len(safe) < len(entries) else []
    if len(own) == len(safe):
        return Shipment(own, notes)
    if not dev:
        return Shipment(safe, [*notes, "With no --dev, the derived entries have not been tried."])
    before, after = (scorer(_corrected(dev, each))["ents_f"] for each in (own, safe))
    change = f"The derived entries take dev F1 from {100 * before:.2f} to {100 * after:.2f}"
    if after < before:
        return Shipment(own, [*notes, f"{change}, so they are left out."])
    return Shipment(safe, [*notes, f"{change}, so they are kept."])


def without_rare_strings(entries: Sequence[Correction]) -> list[Correction]:
    """For a component that is being saved."""
    safe = [entry for entry in entries if _may_ship(entry)]
    if len(safe) < len(entries):
        warnings.warn(_left_out(len(entries) - len(safe)), stacklevel=2)
    return safe


def _may_ship(entry: Correction) -> bool:
    return entry.records is None or entry.records >= FEWEST_RECORDS


def _left_out(rows: int) -> str:
    return (
        f"Left out {plural(rows, 'derived row')} whose strings are not known to occur in "
        f"{FEWEST_RECORDS} training records, and may be private. Run `noisyner corrections` again "
        "to count them, or clear a row's counts to make it your own."
    )


def _corrected(dev: Sequence[Example], entries: Sequence[Correction]) -> list[Example]:
    corrector = Corrector(entries)
    examples = [Example(example.predicted.copy(), example.reference) for example in dev]
    for example in examples:
        corrector.correct(example.predicted)
    return examples
