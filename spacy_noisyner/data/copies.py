"""Finds in one corpus the sentences of another, however either is cut into records."""

from collections.abc import Iterable, Iterator

from .normalization import text_key
from .passages import Passage


class Copies:
    def __init__(self, originals: Iterable[Passage]) -> None:
        keys = {
            _key(passage, start, end)
            for passage in originals
            for start, end in [(0, len(passage)), *passage.sentences()]
        }
        # A closing quote after a full stop is no sentence.
        self._keys = {key for key in keys if any(map(str.isalnum, key))}

    def places_in(self, passage: Passage) -> list[tuple[int, int]]:
        if not self._keys:
            return []
        if _key(passage, 0, len(passage)) in self._keys:
            return [(0, len(passage))]
        return [place for place in passage.sentences() if _key(passage, *place) in self._keys]

    def cut_from(self, passage: Passage) -> Iterator[Passage]:
        """The stretches between the copies."""
        kept_from = 0
        for start, end in [*self.places_in(passage), (len(passage), len(passage))]:
            if kept_from < start:
                yield passage.part(kept_from, start)
            kept_from = end


def _key(passage: Passage, start: int, end: int) -> str:
    return text_key("".join(passage.words[start:end]))
