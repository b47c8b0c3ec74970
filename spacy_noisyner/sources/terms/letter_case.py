"""When a difference in case makes another word of a term."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from .entries import Entry, Match, Term

# Under these labels a capital belongs to the name, however the list was typed.
_PROPER_NAMES = re.compile(
    r"per|pers|person(a|ne)?|org|organi[sz]a\w+|company|loc|location|gpe|place|city|country", re.I
)
# How many terms with a capital in the text the list's own evidence is worth.
_WEIGHT_OF_LIST = 20
_AFTER_A_WORD = re.compile(r"(?<=[\w,] )")
_LETTER_I = re.compile("[iıİI]")


def needs_its_case(written: str) -> bool:
    """Whether the term is an abbreviation or symbol (US, AIDS, Mg), and in lower case a word."""
    if written.islower():
        return False
    letters = [char for char in written if char.isupper() or char.islower()]
    if len(letters) > 4:
        return False
    # A first capital says nothing in a list typed in title case (Pain), except of a symbol.
    return any(char.isupper() for char in (letters if len(letters) <= 2 else letters[1:]))


def dots_agree(first: str, second: str) -> bool:
    """Turkish kır and kir are two words, though a capital I may stand for either letter."""
    if "ı" not in first and "ı" not in second:
        return True
    pairs = zip(_LETTER_I.findall(first), _LETTER_I.findall(second), strict=False)
    return all(one == other or "I" in one + other or "ı" not in one + other for one, other in pairs)


def lists_that_use_case(terms: Sequence[Term]) -> set[str]:
    """The files in which some names start in lower case, so that a capital is a choice."""
    initials = Counter(
        (term.place.file, term.text[:1].islower()) for term in terms if not term.is_synonym
    )
    return {
        file for file, _ in initials if 10 * initials[file, True] >= max(1, initials[file, False])
    }


class Capitals:
    """Tells the capital of a name (Sala, but sala is a room) from a typist's habit (Aspirin).

    The terms of one list and label are judged together. They are names if the text, away from
    the start of a sentence, gives a capital to over twice as many as it has only in lower case.
    """

    def __init__(self, cased_lists: set[str]) -> None:
        self._cased_lists = cased_lists
        self._text_has_capitals = False
        self._with_capital: dict[object, set[Entry]] = defaultdict(set)
        self._only_lower: dict[object, set[Entry]] = defaultdict(set)

    def observe(self, text: str, matches: Sequence[Match]) -> None:
        self._text_has_capitals = self._text_has_capitals or text != text.lower()
        for start, end, entry, _ in matches:
            if not entry.is_capitalised:
                continue
            group = entry.place.file, entry.labels
            if text[start:end].islower():
                if entry not in self._with_capital[group]:
                    self._only_lower[group].add(entry)
            elif _AFTER_A_WORD.match(text, start):
                self._with_capital[group].add(entry)
                self._only_lower[group].discard(entry)

    def judge(self, text: str, matches: Sequence[Match]) -> list[Match]:
        """The matches, with no label on a lower-case word that the list has as a name."""
        return [
            match._replace(labels=())
            if match.entry.is_capitalised
            and text[match.start : match.end].islower()
            and self._is_name(match.entry)
            else match
            for match in matches
        ]

    def _is_name(self, entry: Entry) -> bool:
        group = entry.place.file, entry.labels
        evidence = len(self._with_capital[group])
        if entry.place.file in self._cased_lists or any(map(_PROPER_NAMES.fullmatch, entry.labels)):
            evidence += _WEIGHT_OF_LIST * self._text_has_capitals
        return evidence > 2 * len(self._only_lower[group])
