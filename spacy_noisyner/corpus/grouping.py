"""Putting items in order and in batches."""

import random
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import TypeVar

SizedT = TypeVar("SizedT", bound=Sized)


def group_by_size(items: Iterable[SizedT], limit: int) -> Iterator[list[SizedT]]:
    """Consecutive items whose lengths add up to at most `limit`; a longer item goes alone."""
    group: list[SizedT] = []
    size = 0
    for item in items:
        if group and size + len(item) > limit:
            yield group
            group, size = [], 0
        group.append(item)
        size += len(item)
    if group:
        yield group


def shuffled_epochs(items: Sequence[SizedT], seed: int) -> Iterator[SizedT]:
    """One epoch after another, without end."""
    shuffler = random.Random(seed)
    while items:
        yield from shuffler.sample(items, len(items))
