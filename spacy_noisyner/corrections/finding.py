"""Where strings stand in a text. Deriving and applying corrections both look this way."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ..corpus.language import cuts_word
from ..corpus.spelling import FoldedSearch, fold, spelling


class Stretch(NamedTuple):
    """Character offsets, with a label where they are an entity's."""

    start: int
    end: int
    label: str = ""

    def holds(self, other: "Stretch") -> bool:
        return self.start <= other.start and other.end <= self.end


@dataclass(frozen=True)
class SearchedText:
    text: str
    # For each string found, its places in order.
    places: dict[str, list[Stretch]]

    def string_at(self, stretch: Stretch) -> str:
        return spelling(self.text[stretch.start : stretch.end])

    def places_over(self, stretch: Stretch, string: str) -> Sequence[Stretch]:
        """The places of `string` to which an entity at `stretch` could move."""
        if string == self.string_at(stretch):
            return [stretch]
        return overlapping(self.places.get(string, ()), stretch)


class StringFinder:
    """Finds strings on whole tokens and whole words. Unlike terms, they keep their case."""

    def __init__(self, strings: Iterable[str]) -> None:
        self._strings = set(strings) - {""}
        self._search = FoldedSearch(map(fold, self._strings))

    def search(self, doc: Doc) -> SearchedText:
        text = doc.text
        places = defaultdict(list)
        for start, end, _ in self._search.find(doc, text):
            # Where each character is a token, CT would otherwise be found in ACTH.
            if cuts_word(text, start) or cuts_word(text, end):
                continue
            if (string := spelling(text[start:end])) in self._strings:
                places[string].append(Stretch(start, end))
        return SearchedText(text, dict(places))


def stretch_of(span: Span) -> Stretch:
    return Stretch(span.start_char, span.end_char, span.label_)


def entities_of(doc: Doc) -> list[Stretch]:
    return list(map(stretch_of, doc.ents))


def overlapping(ordered: Sequence[Stretch], stretch: Stretch) -> Sequence[Stretch]:
    """Those that share a character with `stretch`. None of `ordered` may lie inside another."""
    first = bisect_right(ordered, stretch.start, key=lambda each: each.end)
    return ordered[first : bisect_left(ordered, stretch.end, key=lambda each: each.start)]


def covering(stretches: Sequence[Stretch]) -> Stretch:
    return Stretch(min(each.start for each in stretches), max(each.end for each in stretches))
