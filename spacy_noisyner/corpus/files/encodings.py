"""Which encoding a text file has. One that stays in doubt is refused, not guessed."""

import codecs
import re
from pathlib import Path

import charset_normalizer

from ..account import Account, Cause
from ..records import Place

GUESSED = Cause(
    "encoding-guessed", "noted", "file", "not UTF-8; --encoding overrides the encoding chosen"
)

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
# These can pass for GB18030, byte by byte.
_OTHER_EAST_ASIAN = ("big5", "cp932", "cp949", "cp950", "euc_j", "euc_kr", "shift_jis")
_CHUNK = 1 << 16
_ENOUGH_TO_TELL = 200
_NON_ASCII = re.compile(r"[^\x00-\x7f]")


def choose_encoding(path: Path, name: str, given: str | None, account: Account) -> str:
    """By the byte-order mark, else as `given`, else by the content."""
    with path.open("rb") as stream:
        head = stream.read(_CHUNK)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if given:
        return given
    has_many_zeros = head.count(0) > len(head) / 100 + 1
    fault = first_fault(path, "utf-8")
    if fault is None and not has_many_zeros:
        return "utf-8"
    # UTF-16 has a zero byte in every space and line end.
    if 0 in head and (wide := _utf16_without_mark(head)):
        account.add(GUESSED, Place(name), wide)
        return wide
    if fault is None or has_many_zeros:
        raise Place(name).error(
            "this is not a text file. Export it as plain text, CSV or JSON, "
            "or pass --encoding if it is text."
        )
    line, sample = fault
    guess = None if _is_damaged_utf8(head) or _is_damaged_utf8(sample) else _legacy_encoding(sample)
    if guess is None:
        raise undecodable(path, name, "utf-8")
    account.add(GUESSED, Place(name, line), guess)
    return guess


def first_fault(path: Path, encoding: str) -> tuple[int, bytes] | None:
    """The line where `encoding` first fails, and the bytes from there on."""
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    with path.open("rb") as stream:
        while True:
            chunk = stream.read(_CHUNK)
            try:
                line += decoder.decode(chunk, final=not chunk).count("\n")
            except UnicodeDecodeError as error:
                before = error.object[: error.start]
                # The sample starts with a whole character, and shows if that is inside a word.
                start = len(before.rstrip(bytes(range(128, 256))))
                start = max(0, start - 1) if before[start - 1 : start].isalpha() else start
                return line + before.count(b"\n"), error.object[start:] + stream.read(_CHUNK)
            except UnicodeError:
                return line, chunk
            if not chunk:
                return None


def undecodable(path: Path, name: str, encoding: str) -> Exception:
    line, sample = first_fault(path, encoding) or (None, b"")
    return Place(name, line).error(
        f"the bytes {sample[:12]!r} are not {encoding}, and the right encoding is in doubt. "
        "Save the file as UTF-8, or name its encoding with --encoding."
    )


def _utf16_without_mark(head: bytes) -> str | None:
    best = charset_normalizer.from_bytes(head, cp_isolation=["utf_16_le", "utf_16_be"]).best()
    return None if best is None or "\0" in str(best) else best.encoding.replace("_", "-")


def _is_damaged_utf8(sample: bytes) -> bool:
    text = sample.decode("utf-8", errors="replace")
    # Legacy bytes often pass for UTF-8 by chance, but hardly as often as they fail.
    faults = text.count("\ufffd")
    return len(_NON_ASCII.findall(text)) - faults >= max(1, faults) and not _is_chinese(sample)


def _legacy_encoding(sample: bytes) -> str | None:
    high = sum(byte > 127 for byte in sample)
    if high >= _ENOUGH_TO_TELL:
        best = charset_normalizer.from_bytes(sample.rpartition(b"\n")[0] or sample).best()
        if best is not None and best.encoding.startswith(_OTHER_EAST_ASIAN):
            return None
    if _is_chinese(sample):
        return "gb18030"
    # Western text has its accents one or two at a time; Cyrillic or Greek fills whole words.
    in_runs = sum(len(run) for run in re.findall(rb"[\xc0-\xff]{3,}", sample))
    return "cp1252" if in_runs <= high / 4 else None


def _is_chinese(sample: bytes) -> bool:
    """charset_normalizer takes a lone "Sjögren" in Windows-1252 for GB18030."""
    try:
        text = codecs.getincrementaldecoder("gb18030")().decode(sample)
    except UnicodeDecodeError:
        return False
    wide = _NON_ASCII.findall(text)
    common = len("".join(wide).encode("gb2312", errors="ignore")) // 2
    # Two accented letters in a row, as in "informação", also decode as one Chinese character.
    inside_words = len(re.findall(r"[a-z][^\x00-\x7f][a-z]", text))
    return common - inside_words > 0.6 * len(wide)
