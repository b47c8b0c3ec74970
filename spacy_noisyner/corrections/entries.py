"""One entry of a correction dictionary, and what makes it fit to apply."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..corpus.records import Place, show
from ..corpus.spelling import spelling

WRONG, REDUNDANT, MISSING, EXACT = "wrong", "redundant", "missing", "exact"
# The kinds in the order in which they apply, each with its fields.
FIELDS = {
    WRONG: ("text", "label", "new_text", "new_label"),
    REDUNDANT: ("text", "label"),
    MISSING: ("text", "label"),
    EXACT: ("text", "label"),
}
# A string in fewer training records than this, such as a patient's name, may tell whose they are.
FEWEST_RECORDS = 3


@dataclass(frozen=True)
class Correction:
    kind: str
    text: str
    label: str
    new_text: str = ""
    new_label: str = ""
    place: Place = field(default=Place("corrections"), compare=False)
    # None for the user's own entry. For a derived one, how many training records hold its
    # strings, or 0 if they were not counted.
    records: int | None = field(default=None, compare=False)

    @cached_property
    def string(self) -> str:
        """`text` in the form in which it is compared."""
        return spelling(self.text)

    @cached_property
    def new_string(self) -> str:
        return spelling(self.new_text)

    @property
    def adds(self) -> bool:
        """Whether the entry acts on its string even where nothing is predicted."""
        return self.kind in (MISSING, EXACT)

    @property
    def always_fits(self) -> bool:
        """Whether the entry asks nothing of the text round a predicted entity."""
        return self.kind == WRONG and self.new_string in self.string

    def to_dict(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in ("kind", *FIELDS[self.kind])}

    def fault(self) -> str | None:
        if not (self.string and self.label):
            return f"the text is {show(self.text)} and the label {show(self.label)}. Give both."
        if self.kind != WRONG:
            return None
        if (self.string, self.label) == (self.new_string, self.new_label):
            return f"the entry for {show(self.text)} changes nothing. Give new_text or new_label."
        if not _can_overlap(self.string, self.new_string):
            return (
                f"{show(self.new_text)} cannot overlap {show(self.text)}. A correction never "
                "changes the text: give as new_text the words that the entity should cover."
            )
        return None


def parse_correction(row: object, place: Place) -> Correction:
    """The entry that a mapping of `kind` and that kind's fields describes."""
    if not isinstance(row, Mapping) or row.get("kind") not in tuple(FIELDS):
        raise place.error(f"{show(row)} needs a 'kind' out of {', '.join(FIELDS)}.")
    kind = row["kind"]
    for name, value in row.items():
        if name not in ("kind", *FIELDS[kind]) or not isinstance(value, str):
            raise place.error(
                f"{show(name)} is {show(value)}. A {kind} entry takes strings for "
                f"{', '.join(FIELDS[kind])}."
            )
    text, label, new_text, new_label = (row.get(name, "").strip() for name in FIELDS[WRONG])
    if kind == WRONG:
        new_text, new_label = new_text or text, new_label or label
    entry = Correction(kind, text, label, new_text, new_label, place)
    if fault := entry.fault():
        raise place.error(fault)
    return entry


def without_repeats(entries: Iterable[Correction]) -> list[Correction]:
    """Each entry once. Two that ask for different things in the same place are refused."""
    claims: dict[tuple[str, ...], Correction] = {}
    kept = []
    # An entry that was both derived and written is the user's own.
    entries = list(entries)
    own = {entry: entry for entry in entries if entry.records is None}
    for entry in (own.get(entry, entry) for entry in entries):
        if entry.adds:
            claim: tuple[str, ...] = (entry.kind, entry.string)
        else:
            claim = (entry.kind, entry.string, entry.label, entry.new_string)
        earlier = claims.get(claim)
        if earlier is None:
            claims[claim] = entry
            kept.append(entry)
        elif (earlier.label, earlier.new_label) != (entry.label, entry.new_label):
            raise _contradiction(entry, earlier)
    for entry in kept:
        removal = claims.get((REDUNDANT, entry.string, entry.label, ""))
        if removal and (entry.adds or entry.always_fits):
            raise _contradiction(entry, removal)
        exact = claims.get((EXACT, entry.string))
        if exact and _is_undone_by(entry, exact):
            raise _contradiction(entry, exact)
    return kept


def _is_undone_by(entry: Correction, exact: Correction) -> bool:
    if entry.kind == WRONG:
        return entry.always_fits and entry.label == exact.label
    return entry.kind == MISSING and entry.label != exact.label


def _contradiction(entry: Correction, other: Correction) -> Exception:
    return entry.place.error(
        f"the {entry.kind} entry for {show(entry.text)} contradicts the {other.kind} entry at "
        f"{other.place}. Delete one of them."
    )


def _can_overlap(first: str, second: str) -> bool:
    return any(
        inner and (inner in outer or any(outer.endswith(inner[:n]) for n in range(1, len(inner))))
        for inner, outer in ((first, second), (second, first))
        if outer
    )
