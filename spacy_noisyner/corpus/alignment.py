"""Makes one source's spans fit for a Doc: no blank edges, and no two on the same character."""

from itertools import groupby

from .account import Account, Cause
from .labels import is_blank
from .records import Mark, Record

TRIMMED = Cause("span-trimmed", "repaired", "span", "blank characters at a span's edge")
BLANK = Cause("span-blank", "dropped", "span", "the span is empty or blank")
REPEATED = Cause("span-repeated", "dropped", "span", "the same span is given twice")
TWO_LABELS = Cause(
    "span-two-labels", "made unknown", "span", "one span has several labels, so its type is open"
)
NESTED = Cause("span-nested", "dropped", "span", "the span lies inside a longer one")
OVERLAPPING = Cause(
    "span-overlapping", "made unknown", "span", "the span overlaps a longer or earlier one"
)


def tidy_marks(record: Record, account: Account) -> list[Mark]:
    """Sorted marks in which only unknown stretches may overlap others, and yield to them."""
    text = record.text

    def count(cause: Cause, mark: Mark) -> None:
        account.add(cause, mark.place or record.place, text[mark.start : mark.end])

    result: list[Mark] = []
    trimmed = []
    for mark in record.marks:
        if not mark.labels and mark.start < mark.end:
            result.append(mark)
            continue
        start, end = trim(text, mark.start, mark.end)
        if start == end:
            count(BLANK, mark)
            continue
        if (start, end) != mark[:2]:
            count(TRIMMED, mark)
            mark = mark._replace(start=start, end=end)
        trimmed.append(mark)

    taken = bytearray(len(text))
    for _, same_stretch in groupby(sorted(trimmed, key=longest_first), key=longest_first):
        mark, *others = same_stretch
        for other in others:
            count(REPEATED if set(other.labels) <= set(mark.labels) else TWO_LABELS, other)
            mark = mark._replace(labels=tuple(sorted({*mark.labels, *other.labels})))
        overlap = taken.count(1, mark.start, mark.end)
        if not overlap:
            taken[mark.start : mark.end] = b"\1" * (mark.end - mark.start)
            result.append(mark)
        elif overlap == mark.end - mark.start:
            count(NESTED, mark)
        else:
            count(OVERLAPPING, mark)
            result.append(Mark(mark.start, mark.end))
    return sorted(result, key=lambda mark: mark[:3])


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    while start < end and is_blank(text[start]):
        start += 1
    while start < end and is_blank(text[end - 1]):
        end -= 1
    return start, end


def longest_first(mark: Mark) -> tuple[int, int]:
    return mark.start - mark.end, mark.start
