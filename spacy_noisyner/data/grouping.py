"""Batches by total length."""

from collections.abc import Iterable, Iterator, Sized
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
