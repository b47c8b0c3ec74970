"""What a set of corrections does to one text's entities."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .entries import EXACT, MISSING, REDUNDANT, WRONG, Correction, without_repeats
from .finding import SearchedText, Stretch, overlapping


class Change(NamedTuple):
    entry: Correction
    before: tuple[Stretch, ...]
    after: tuple[Stretch, ...]


class Dictionaries:
    def __init__(self, entries: Iterable[Correction] = ()) -> None:
        self.entries = without_repeats(entries)
        self._wrong: dict[tuple[str, str], list[Correction]] = defaultdict(list)
        self._redundant = {(e.string, e.label): e for e in self.entries if e.kind == REDUNDANT}
        self._missing = {e.string: e for e in self.entries if e.kind == MISSING}
        self._exact = {e.string: e for e in self.entries if e.kind == EXACT}
        for entry in self.entries:
            if entry.kind == WRONG:
                self._wrong[entry.string, entry.label].append(entry)

    @property
    def strings(self) -> set[str]:
        """What a text must have been searched for."""
        moved_to = (entry.new_string for entry in self.entries if entry.kind == WRONG)
        return {*self._missing, *self._exact, *moved_to}

    def correct(
        self, text: SearchedText, entities: Sequence[Stretch], blocked: Sequence[Stretch] = ()
    ) -> tuple[list[Stretch], list[Change]]:
        """The corrected entities in order, and the changes. No entity comes to touch `blocked`."""
        entities, changes = list(entities), []
        for stage in (self._mend_wrong, self._remove_redundant, self._add_missing, self._impose):
            taken = bytearray(len(text.text))
            made = []
            for change in sorted(stage(text, entities), key=_longest_first):
                if any(
                    overlapping(blocked, new) or 1 in taken[slice(*new[:2])] for new in change.after
                ):
                    continue
                for start, end, _ in change.after:
                    taken[start:end] = b"\1" * (end - start)
                # An exact entry that holds already only keeps shorter ones out of its place.
                if change.before != change.after:
                    made.append(change)
            kept = set(entities).difference(*(change.before for change in made))
            entities = sorted(kept.union(*(change.after for change in made)))
            changes += sorted(made, key=lambda change: change.after or change.before)
        return entities, changes

    def _mend_wrong(self, text: SearchedText, entities: Sequence[Stretch]) -> Iterator[Change]:
        for entity in entities if self._wrong else ():
            for entry in self._wrong.get((text.string_at(entity), entity.label), ()):
                for place in text.places_over(entity, entry.new_string):
                    touched = tuple(overlapping(entities, place))
                    # Growing, an entity may swallow others, but may not cut one in two.
                    if all(other == entity or place.holds(other) for other in touched):
                        yield Change(entry, touched, (place._replace(label=entry.new_label),))

    def _remove_redundant(
        self, text: SearchedText, entities: Sequence[Stretch]
    ) -> Iterator[Change]:
        for entity in entities if self._redundant else ():
            if entry := self._redundant.get((text.string_at(entity), entity.label)):
                yield Change(entry, (entity,), ())

    def _add_missing(self, text: SearchedText, entities: Sequence[Stretch]) -> Iterator[Change]:
        for string, places in text.places.items():
            if entry := self._missing.get(string):
                for place in places:
                    if not overlapping(entities, place):
                        yield Change(entry, (), (place._replace(label=entry.label),))

    def _impose(self, text: SearchedText, entities: Sequence[Stretch]) -> Iterator[Change]:
        changes = [
            Change(entry, tuple(overlapping(entities, place)), (place._replace(label=entry.label),))
            for string, places in text.places.items()
            if (entry := self._exact.get(string))
            for place in places
        ]
        overruled = {old for change in changes if not _is_part(change) for old in change.before}
        return (each for each in changes if not _is_part(each) or each.before[0] in overruled)


def _is_part(change: Change) -> bool:
    """Whether it lies inside an entity of another type, as an organ does in a disease's name."""
    [new] = change.after
    return any(
        old.holds(new) and not new.holds(old) and old.label != new.label for old in change.before
    )


def _longest_first(change: Change) -> tuple[int, int]:
    start, end, _ = (change.after or change.before)[0]
    return start - end, start
