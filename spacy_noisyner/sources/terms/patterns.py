"""Matches spaCy's token patterns, as its entity_ruler does."""

import re
from collections.abc import Iterator
from typing import Any

from spacy.language import Language
from spacy.matcher import Matcher, PhraseMatcher
from spacy.tokens import Doc

from ...corpus.alignment import trim
from ...corpus.records import show
from .entries import Entry, Match, Term


def fixed_words(pattern: list[dict[str, Any]]) -> tuple[str, list[str]] | None:
    """The attribute, ORTH or LOWER, and the words of a pattern that asks for nothing else."""
    tests = [(key.upper(), value) for token in pattern for key, value in token.items()]
    names = {"ORTH" if key == "TEXT" else key for key, _ in tests}
    words = [value for _, value in tests if isinstance(value, str) and value.strip()]
    is_fixed = all(len(token) == 1 for token in pattern) and len(words) == len(pattern)
    return (names.pop(), words) if is_fixed and names in ({"ORTH"}, {"LOWER"}) else None


class TokenPatterns:
    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp
        self._general = Matcher(nlp.vocab, validate=True)
        # A Matcher tries each pattern at each token, which is too slow for a long list of words.
        self._fixed = {name: PhraseMatcher(nlp.vocab, attr=name) for name in ("ORTH", "LOWER")}
        self._entries: list[Entry] = []

    def __bool__(self) -> bool:
        return bool(self._entries)

    def add(self, term: Term, entry: Entry) -> None:
        key, pattern = str(len(self._entries)), term.pattern or []
        self._entries.append(entry)
        if fixed := fixed_words(pattern):
            name, words = fixed
            self._fixed[name].add(key, [Doc(self._nlp.vocab, words)])
            return
        try:
            trial = Matcher(self._nlp.vocab, validate=True)
            trial.add(key, [pattern])
            trial(self._nlp.make_doc("a"))
        except (ValueError, TypeError, AttributeError, OverflowError, re.error) as error:
            raise term.place.error(
                f"spaCy cannot match the pattern {show(term.text)} on tokens alone "
                f"({show(' '.join(str(error).split()), 150)}). Use attributes of the text, "
                "such as LOWER, SHAPE or IS_DIGIT."
            ) from None
        self._general.add(key, [pattern])

    def find(self, doc: Doc, text: str) -> Iterator[Match]:
        matchers: list[Matcher | PhraseMatcher] = [self._general, *self._fixed.values()]
        for matcher in matchers:
            for span in matcher(doc, as_spans=True) if len(matcher) else ():
                entry = self._entries[int(span.label_)]
                start, end = trim(text, span.start_char, span.end_char)
                if start < end:
                    yield Match(start, end, entry, entry.labels)
