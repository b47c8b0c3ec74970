"""Where two sets of entities on one text differ."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..corrections.finding import Stretch, covering

Kind = Literal["missed", "spurious", "wrong-type", "wrong-boundary"]


class Difference(NamedTuple):
    """Entities that overlap in a chain. `kind` says how those `given` fall short of the `true`."""

    given: tuple[Stretch, ...]
    true: tuple[Stretch, ...]

    @property
    def kind(self) -> Kind:
        if not (self.given and self.true):
            return "missed" if self.true else "spurious"
        places = [[entity[:2] for entity in side] for side in self]
        return "wrong-type" if places[0] == places[1] else "wrong-boundary"

    @property
    def extent(self) -> Stretch:
        return covering([*self.given, *self.true])


def differences(given: Sequence[Stretch], true: Sequence[Stretch]) -> Iterator[Difference]:
    only_given = set(given).difference(true)
    chains: list[list[Stretch]] = []
    reach = 0
    for entity in sorted(set(given).symmetric_difference(true)):
        if entity.start >= reach:
            chains.append([])
        chains[-1].append(entity)
        reach = max(reach, entity.end)
    for chain in chains:
        yield Difference(
            tuple(entity for entity in chain if entity in only_given),
            tuple(entity for entity in chain if entity not in only_given),
        )
