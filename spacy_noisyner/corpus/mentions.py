"""Finds entities that are given as strings, with no offsets."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from .account import Account, Cause
from .language import WORD_CHAR, cuts_word
from .records import Mark, Record

NOT_IN_TEXT = Cause("string-absent", "dropped", "span", "the string is no whole word of the text")
LOWER_CASE = Cause(
    "string-lower-case",
    "made unknown",
    "span",
    "the string also stands with fewer capitals, where it may be an everyday word",
    routine=True,
)

_PLAIN = str.maketrans("‘’ʼ“”‐‑‒–—−İ", "'''\"\"------i")
_WORD = re.compile(f"{WORD_CHAR}+")


def find_mentions(record: Record, account: Account) -> list[Mark]:
    """The record's marks, and one for every whole-word mention of its strings, longest first."""
    text, marks = record.text, list(record.marks)
    visible = [index for index, char in enumerate(text) if not char.isspace()]
    folded = _fold(text)
    taken = bytearray(len(text))
    for mark in (mark for mark in marks if mark.labels):
        taken[mark.start : mark.end] = b"\1" * (mark.end - mark.start)
    by_string: dict[str, list[Mark]] = defaultdict(list)
    for mention in dict.fromkeys(record.mentions):
        by_string[_fold(mention.quote or "")].append(mention)
    for key in sorted(by_string, key=len, reverse=True):
        places = [(visible[at], visible[at + len(key) - 1] + 1) for at in _places(key, folded)]
        found: list[Mark] = []
        for mention in by_string[key]:
            string = (mention.quote or "").strip()
            whole = [place for place in places if _is_whole(string, text, *place)]
            if not whole:
                account.add(NOT_IN_TEXT, record.place, string)
            free = [place for place in whole if not taken.count(1, *place)]
            # A string that is only ever part of another is counted with the nested spans.
            found += _with_case(mention, string, text, free or whole[:1])
        named = {mark[:2] for mark in found if mark.labels}
        for mark in dict.fromkeys(mark._replace(quote=None) for mark in found):
            if mark.labels:
                taken[mark.start : mark.end] = b"\1" * (mark.end - mark.start)
            elif mark[:2] not in named:
                account.add(LOWER_CASE, record.place, text[mark.start : mark.end])
            marks.append(mark)
    return marks


def _fold(text: str) -> str:
    """One character for each that is not white space."""
    return "".join(text.split()).translate(_PLAIN).lower().replace("ς", "σ")


def _places(key: str, folded: str) -> Iterator[int]:
    at = folded.find(key) if key else -1
    while at >= 0:
        yield at
        at = folded.find(key, at + 1)


def _is_whole(string: str, text: str, start: int, end: int) -> bool:
    def is_mark(offset: int) -> bool:
        return 0 <= offset < len(text) and unicodedata.category(text[offset]) in ("Mn", "Mc")

    # A Korean name takes its particle with no space between.
    cuts_end = cuts_word(text, end) and not "가" <= text[end - 1] <= "힣"
    if cuts_word(text, start) or cuts_end or is_mark(end) or is_mark(start - 1):
        return False
    # "no table" is not in "notable".
    return len(_WORD.findall(string)) == len(_WORD.findall(text[start:end]))


def _with_case(mention: Mark, string: str, text: str, places: list[tuple[int, int]]) -> list[Mark]:
    """Beside "Apple", "apple" is unknown. If no mention has the capitals, the model added them."""

    def has_capitals(start: int, end: int) -> bool:
        return sum(map(str.isupper, text[start:end])) >= sum(map(str.isupper, string))

    fitting = {place for place in places if has_capitals(*place)} or set(places)
    return [
        mention._replace(start=start, end=end) if (start, end) in fitting else Mark(start, end)
        for start, end in places
    ]
