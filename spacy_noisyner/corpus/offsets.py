"""From a file's own offsets to code points with exclusive ends."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from .account import Account, Cause
from .language import cuts_word
from .options import CODE_POINTS, UTF16, ReadOptions
from .records import Mark, Place, Record, show

UNIT_ASSUMED = Cause(
    "unit-assumed",
    "noted",
    "span",
    f"the file does not settle whether offsets count {CODE_POINTS} or {UTF16} units, and the "
    "two differ here; --offsets overrides the unit assumed",
)
UNIT_FOUND = Cause(
    "unit-found",
    "noted",
    "span",
    "offsets were read in the one unit that fits the file's words; --offsets overrides it",
)
MOVED = Cause("span-moved", "repaired", "span", "the offsets miss the span's stored text")

_UNITS = (CODE_POINTS, UTF16)
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class OffsetReader:
    """Surveys a whole file first, since one span seldom shows how the file counts."""

    def __init__(self, records: Iterable[Record], options: ReadOptions, account: Account) -> None:
        self._options = options
        self._account = account
        self._fits_only: Counter[str] = Counter()
        ends = _EndSurvey()
        for record in records:
            for mark in (mark for mark in record.marks if mark.labels):
                readings = {unit: self._read(record.text, mark, unit) for unit in _UNITS}
                fitting = [unit for unit in _UNITS if _fits(record, readings[unit])]
                if len(fitting) == 1:
                    self._fits_only[fitting[0]] += 1
                ends.add(record, list(filter(None, readings.values())), bool(fitting))
        if options.inclusive_ends is None:
            ends.refuse_if_inclusive()

    def resolve(self, record: Record) -> list[Mark]:
        return [self._resolve(record, mark) for mark in record.marks]

    def _resolve(self, record: Record, mark: Mark) -> Mark:
        text, place = record.text, mark.place or record.place
        if not 0 <= mark.start <= mark.end:
            raise place.error(
                f"the span [{mark.start}, {mark.end}] starts after its end or before the text. "
                "Mend its offsets."
            )
        unit = self._options.offsets or max(
            _UNITS, key=lambda unit: (self._fits_only[unit], unit == record.unit)
        )
        found = self._read(text, mark, unit)
        other = self._read(text, mark, UTF16 if unit == CODE_POINTS else CODE_POINTS)
        if mark.quote is not None:
            for reading in (found, other):
                if reading and _is_quoted(text, reading):
                    return reading
            return self._move_to_quote(text, mark, place)
        if found is None:
            raise place.error(
                f"the span [{mark.start}, {mark.end}], in {unit}, ends beyond the text or inside "
                f"a character. The text has {len(text)} characters: {show(text)}. "
                "Mend the offsets, or check --offsets and --inclusive-ends."
            )
        if found != other and self._options.offsets is None:
            cause = UNIT_FOUND if len(self._fits_only) == 1 else UNIT_ASSUMED
            self._account.add(cause, place, f"{unit}: {text[found.start : found.end]}")
        return found

    def _read(self, text: str, mark: Mark, unit: str) -> Mark | None:
        """`mark` in code points, or None if in `unit` it is no stretch of the text."""
        start, end = mark.start, mark.end + bool(self._options.inclusive_ends)
        if unit == UTF16 and (pairs := _surrogate_pairs(text)):
            before_start, before_end = bisect_left(pairs, start), bisect_left(pairs, end)
            if before_start != bisect_left(pairs, start - 1):
                return None
            if before_end != bisect_left(pairs, end - 1):
                return None
            start, end = start - before_start, end - before_end
        return Mark(start, end, *mark[2:]) if 0 <= start <= end <= len(text) else None

    def _move_to_quote(self, text: str, mark: Mark, place: Place) -> Mark:
        quote = mark.quote or ""
        # Browsers count CRLF as one character, and brat counts a byte-order mark.
        shift = text.replace("\r\n", "\0").count("\0", 0, mark.start)
        near = [at for at in (mark.start + shift, mark.start - 1) if text.startswith(quote, at)]
        start = near[0] if near else text.find(quote) if text.count(quote) == 1 else -1
        if start < 0:
            raise place.error(
                f"the span [{mark.start}, {mark.end}] is {show(text[mark.start : mark.end])}, "
                f"but the file says that it is {show(quote)}. Mend the offsets, or restore the "
                "text as it was when labelled."
            )
        self._account.add(MOVED, place, quote)
        return mark._replace(start=start, end=start + len(quote))


class _EndSurvey:
    """Looks for signs that each span's end is its last character."""

    def __init__(self) -> None:
        self._spans = 0
        self._before_punctuation = 0
        # How many spans would, if one character longer, fit a "word" or reach "punctuation".
        self._short: Counter[str] = Counter()
        self._examples: dict[str, tuple[Place, str]] = {}

    def add(self, record: Record, readings: list[Mark], fits: bool) -> None:
        self._spans += 1
        text = record.text
        if fits and not all(text[mark.end : mark.end + 1].isalnum() for mark in readings):
            self._before_punctuation += 1
            return
        for mark in readings:
            if not fits and _fits(record, mark._replace(end=mark.end + 1)):
                sign = "word"
            elif mark.quote is None and not text[mark.end + 1 : mark.end + 2].isalnum():
                sign = "punctuation"
            else:
                continue
            self._short[sign] += 1
            longer = text[mark.start : mark.end + 1]
            self._examples.setdefault(sign, (mark.place or record.place, longer))
            return

    def refuse_if_inclusive(self) -> None:
        if self._short["word"] > self._spans / 2:
            sign = "word"
        # Chinese has no word ends, but many of its entities stand right before punctuation.
        elif self._short["punctuation"] >= 10 * (self._before_punctuation + 1):
            sign = "punctuation"
        else:
            return
        place, longer = self._examples[sign]
        raise place.error(
            f"the ends look inclusive: {self._short.total()} of {self._spans} spans stop one "
            f"character short, such as {show(longer[:-1])} for {show(longer)}. Pass "
            "--inclusive-ends, or --exclusive-ends if they are right as they are."
        )


@lru_cache(maxsize=1)
def _surrogate_pairs(text: str) -> list[int]:
    """The UTF-16 offset of each character that takes two units."""
    return [match.start() + number for number, match in enumerate(_ASTRAL.finditer(text))]


def _is_quoted(text: str, mark: Mark) -> bool:
    # Tools store a line end inside the quote as a space, or as a backslash and an n.
    def squeeze(string: str) -> str:
        return "".join(string.replace("\\n", "").replace("\\r", "").split())

    return squeeze(text[mark.start : mark.end]) == squeeze(mark.quote or "")


def _fits(record: Record, mark: Mark | None) -> bool:
    if mark is None or mark.end > len(record.text):
        return False
    if mark.quote is not None:
        return _is_quoted(record.text, mark)
    tokens = record.tokens or []

    def is_edge(offset: int) -> bool:
        index = bisect_left(tokens, (offset, offset))
        starts_token = index < len(tokens) and tokens[index][0] == offset
        return starts_token or not cuts_word(record.text, offset)

    return mark.start < mark.end and is_edge(mark.start) and is_edge(mark.end)
