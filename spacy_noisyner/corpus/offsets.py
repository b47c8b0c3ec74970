"""From a file's own offsets to code points with exclusive ends."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

import regex

from .account import Account, Cause
from .language import cuts_word
from .options import BYTES, CODE_POINTS, GRAPHEMES, TOKENS, UTF16, ReadOptions
from .records import Mark, Place, Record, show

UNIT_ASSUMED = Cause(
    "unit-assumed",
    "noted",
    "span",
    "the file does not settle what its offsets count, and that matters here; "
    "--offsets overrides the unit assumed",
)
UNIT_FOUND = Cause(
    "unit-found",
    "noted",
    "span",
    "offsets were read in the unit that fits the file's words; --offsets overrides it",
)
MOVED = Cause("span-moved", "repaired", "span", "the offsets miss the span's stored text")

_RIVALS = (CODE_POINTS, UTF16, GRAPHEMES, TOKENS)


class _Units:
    """The ways to count along one text."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._edges: dict[str, Sequence[int] | None] = {}

    def read(self, mark: Mark, unit: str, inclusive: bool) -> Mark | None:
        """`mark` in code points, or None if in `unit` it is no stretch of the text."""
        start, end = mark.start, mark.end + inclusive
        if unit == TOKENS:
            tokens = self._record.tokens or ()
            if not 0 <= start < end <= len(tokens):
                return None
            return Mark(tokens[start][0], tokens[end - 1][1], *mark[2:])
        if unit not in self._edges:
            self._edges[unit] = self._find_edges(unit)
        if (edges := self._edges[unit]) and unit == GRAPHEMES:
            if not 0 <= start <= end < len(edges):
                return None
            start, end = edges[start], edges[end]
        elif edges:
            first, last = bisect_left(edges, start), bisect_left(edges, end)
            if [*edges[first : first + 1], *edges[last : last + 1]] != [start, end]:
                return None
            start, end = first, last
        return Mark(start, end, *mark[2:]) if 0 <= start <= end <= len(self._record.text) else None

    def _find_edges(self, unit: str) -> Sequence[int] | None:
        """Where each character starts in `unit`, or each grapheme in code points."""
        text = self._record.text
        if unit == CODE_POINTS or (text.isascii() and "\r" not in text):
            return None
        if unit == GRAPHEMES:
            return [0, *accumulate(map(len, regex.findall(r"\X", text)))]
        if unit == BYTES:
            return [0, *accumulate(len(char.encode(errors="surrogatepass")) for char in text)]
        has_pairs = max(text) > "\uffff"
        return [0, *accumulate(1 + (char > "\uffff") for char in text)] if has_pairs else None


class OffsetReader:
    """Surveys a whole file first, since one span seldom shows how the file counts."""

    def __init__(self, records: Iterable[Record], options: ReadOptions, account: Account) -> None:
        self._options = options
        self._account = account
        # For each unit, the spans that it reads otherwise than the format's own unit does, how
        # many of those fit the words in it alone, and how many in the format's own alone.
        self._differ, self._better, self._worse = (Counter[str]() for _ in range(3))
        self._has_empty_span = False
        surveys = {unit: _EndSurvey() for unit in (*_RIVALS, BYTES)}
        usual = CODE_POINTS
        for record in records:
            if record.unit is None:
                continue
            usual, units = options.offsets or record.unit, _Units(record)
            is_plain = record.text.isascii() and "\r" not in record.text and not record.tokens
            rivals = () if options.offsets or usual == TOKENS else _RIVALS
            for mark in (mark for mark in _without_indent(record) if mark.labels):
                self._has_empty_span |= mark.start == mark.end
                own = units.read(mark, usual, bool(options.inclusive_ends))
                fits = _fits(record, own)
                sign = None if mark.quote else _sign(record, own, fits)
                for unit in dict.fromkeys([usual, *rivals]):
                    other = own
                    if unit == TOKENS != usual:
                        other = units.read(mark, unit, mark.start == mark.end)
                    elif unit != usual and not is_plain:
                        other = units.read(mark, unit, bool(options.inclusive_ends))
                    if other == own:
                        surveys[unit].add(sign, record, own)
                        continue
                    fits_too = _fits(record, other)
                    surveys[unit].add(_sign(record, other, fits_too), record, other)
                    self._differ[unit] += 1
                    self._better[unit] += fits_too and not fits
                    self._worse[unit] += fits and not fits_too
        self._found = max(filter(self._wins, _RIVALS), key=self._lead, default=None)
        if options.inclusive_ends is None and (self._found or usual) != TOKENS:
            surveys[self._found or usual].refuse_misfits()

    def _lead(self, unit: str) -> int:
        return self._better[unit] - self._worse[unit]

    def _wins(self, unit: str) -> bool:
        """A rare unit must do much better, or a few spans could fit it by chance."""
        return self._lead(unit) > (self._differ[unit] / 4 if unit in (GRAPHEMES, TOKENS) else 0)

    def resolve(self, record: Record) -> list[Mark]:
        units = _Units(record)
        return [self._resolve(record, mark, units) for mark in _without_indent(record)]

    def _resolve(self, record: Record, mark: Mark, units: _Units) -> Mark:
        text, place = record.text, mark.place or record.place
        if not 0 <= mark.start <= mark.end:
            raise place.error(
                f"the span [{mark.start}, {mark.end}] starts after its end or before the text. "
                "Mend its offsets."
            )
        unit = self._options.offsets or self._found or record.unit or CODE_POINTS
        inclusive = self._options.inclusive_ends
        if inclusive is None:
            # Nearly every file has an entity of one token, and there the start equals such an end.
            inclusive = unit == TOKENS and self._has_empty_span
        found = units.read(mark, unit, inclusive)
        if mark.quote is not None:
            for each in (unit, *_RIVALS, BYTES):
                for ends in (inclusive, not inclusive):
                    if (reading := units.read(mark, each, ends)) and _is_quoted(text, reading):
                        return reading
            if found and _widens_quote(text, found):
                return found
            return self._move_to_quote(text, mark, place)
        if found is None:
            raise place.error(
                f"the span [{mark.start}, {mark.end}], in {unit}, ends beyond the text or inside "
                f"a character. The text has {len(text)} characters: {show(text)}. "
                "Mend the offsets, or check --offsets and --inclusive-ends."
            )
        if self._options.offsets is None and record.unit != TOKENS:
            rivals = [each for each in (CODE_POINTS, UTF16) if each != unit]
            if any(units.read(mark, each, inclusive) != found for each in rivals):
                is_settled = self._found or any(self._lead(each) for each in rivals)
                cause = UNIT_FOUND if is_settled else UNIT_ASSUMED
                self._account.add(cause, place, f"{unit}: {text[found.start : found.end]}")
        return found

    def _move_to_quote(self, text: str, mark: Mark, place: Place) -> Mark:
        quote = mark.quote or ""
        # brat counts a byte-order mark.
        start = mark.start - 1 if text.startswith(quote, mark.start - 1) else -1
        start = text.find(quote) if start < 0 and text.count(quote) == 1 else start
        if start < 0:
            raise place.error(
                f"the span [{mark.start}, {mark.end}] is {show(text[mark.start : mark.end])}, "
                f"but the file says that it is {show(quote)}. Mend the offsets, restore the "
                "text as it was when labelled, or go by the strings alone with --offsets none."
            )
        self._account.add(MOVED, place, quote)
        return mark._replace(start=start, end=start + len(quote))


def _without_indent(record: Record) -> list[Mark]:
    """The offsets count a cell's indent, unless they fit the words better without."""
    if not record.indent or any(mark.start < record.indent for mark in record.marks):
        return record.marks
    moved = [
        m._replace(start=m.start - record.indent, end=m.end - record.indent) for m in record.marks
    ]
    return max(moved, record.marks, key=lambda marks: sum(_fits(record, mark) for mark in marks))


def _sign(record: Record, mark: Mark | None, fits: bool) -> str | None:
    """What one span shows of how the file counts."""
    if mark is None or mark.quote:
        return None
    text = record.text
    if fits and not text[mark.end : mark.end + 1].isalnum():
        return "sound"
    if not fits and _fits(record, mark._replace(end=mark.end + 1)):
        return "short of a word"
    # Korean and Turkish names do end inside words, before a particle or suffix.
    if not fits and (cuts_word(text, mark.start) or mark.end - mark.start < 3):
        return "scrap"
    return None if text[mark.end + 1 : mark.end + 2].isalnum() else "short of punctuation"


class _EndSurvey:
    def __init__(self) -> None:
        self._signs: Counter[str | None] = Counter()
        self._examples: dict[str, tuple[Place, str]] = {}

    def add(self, sign: str | None, record: Record, mark: Mark | None) -> None:
        self._signs[sign] += 1
        if sign and mark and sign not in self._examples:
            longer = record.text[mark.start : mark.end + 1]
            self._examples[sign] = mark.place or record.place, longer

    def refuse_misfits(self) -> None:
        signs, total = self._signs, self._signs.total()
        if signs["short of a word"] > total / 2:
            sign = "short of a word"
        # Chinese has no word ends, but many of its entities stand right before punctuation.
        elif signs["short of punctuation"] >= 10 * (signs["sound"] + 1):
            sign = "short of punctuation"
        elif signs["scrap"] and signs["scrap"] + signs["short of a word"] > max(1, total / 2):
            place, longer = self._examples["scrap"]
            raise place.error(
                f"most spans are scraps of words, such as {show(longer[:-1])}. Say what the "
                "offsets count with --offsets, or pass --exclusive-ends if they are right."
            )
        else:
            return
        place, longer = self._examples[sign]
        raise place.error(
            f"the ends look inclusive: {signs[sign]} of {total} spans stop one "
            f"character short, such as {show(longer[:-1])} for {show(longer)}. Pass "
            "--inclusive-ends, or --exclusive-ends if they are right as they are."
        )


def _is_quoted(text: str, mark: Mark) -> bool:
    # Tools store a line end inside the quote as a space, or as a backslash and an n.
    def squeeze(string: str) -> str:
        return "".join(string.replace("\\n", "").replace("\\r", "").split()).casefold()

    found = text[mark.start : mark.end]
    return found == mark.quote or squeeze(found) == squeeze(mark.quote or "")


def _widens_quote(text: str, mark: Mark) -> bool:
    """Label Studio snaps a selection to whole words, and stores the text that was dragged over."""
    before, quote, after = text[mark.start : mark.end].partition(mark.quote or "")
    is_whole = not (cuts_word(text, mark.start) or cuts_word(text, mark.end))
    inner = mark.start + len(before), mark.end - len(after)
    return (
        bool(quote)
        and is_whole
        and (before + after).isalnum()
        and any(cuts_word(text, edge) for edge in inner)
    )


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

    is_shown = bool(record.text[mark.start : mark.end].strip())
    return is_shown and is_edge(mark.start) and is_edge(mark.end)
