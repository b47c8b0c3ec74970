"""A count of texts on the terminal, for work that takes more than a moment."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm.auto import tqdm

T = TypeVar("T")


def with_progress(texts: Iterable[T], stage: str) -> Iterator[T]:
    yield from tqdm(texts, desc=stage, unit=" texts", delay=2, leave=False, disable=None)
