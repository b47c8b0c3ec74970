"""One file being read, with all that a reader needs to read it and to report on it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from spacy.vocab import Vocab

from ..account import Account
from ..limits import MAX_RECORD_CHARS
from ..options import ReadOptions
from ..records import SURROGATE, Place

HEAD_LINES = 500


class Row(NamedTuple):
    place: Place
    cells: list[str]
    # The cells with the white space at their edges, if any may start with some.
    unstripped: Sequence[str] = ()

    def cell(self, index: int | None) -> str:
        return self.cells[index] if index is not None and index < len(self.cells) else ""


@dataclass
class InputFile:
    path: Path
    # As the user knows it: a member of an archive is not called by its unpacked path.
    name: str
    vocab: Vocab
    options: ReadOptions = field(default_factory=ReadOptions)
    account: Account = field(default_factory=Account)
    # Its path within the folder or archive that was named, if one was.
    member: Path | None = None
    # If not, the labels will be replaced, and a reader need not understand them.
    wants_labels: bool = True
    # The first records of a JSON file or a table, while its format is being detected.
    first_rows: list[dict[str, Any]] | None = None

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def in_folder(self) -> bool:
        return self.member is not None

    def at(self, line: int | None = None) -> Place:
        return Place(self.name, line)

    def uncounted(self) -> "InputFile":
        """The same file, to look at without adding to the account."""
        return replace(self, account=Account())

    def beside(self, file_name: str) -> "InputFile":
        name = self.name.removesuffix(self.path.name) + file_name
        return InputFile(self.path.parent / file_name, name, self.vocab, self.options, self.account)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The text after any byte-order mark, with its line ends as they are."""
        encoding = self.options.encoding or "utf-8"
        try:
            with self.path.open(encoding=encoding, newline="") as stream:
                start = stream.read(1000)
                # Zero bytes are valid UTF-8, so UTF-16 and binary files can pass for it.
                if start.count("\0") > len(start) / 100 + 1:
                    raise UnicodeError
                stream.seek(0)
                stream.read(int(start.startswith("\ufeff")))
                yield stream
        except UnicodeError:
            raise self.at(undecodable_line(self.path, encoding) or 1).error(
                f"this is not text in {encoding}. Save it as UTF-8, or name its encoding with "
                "--encoding, such as cp1252 (Western Europe), cp1250 (Central Europe), cp1251 "
                "(Cyrillic), gb18030 (Chinese), cp932 (Japanese), cp949 (Korean) or utf-16."
            ) from None

    def lines(self, keep_ends: bool = False) -> Iterator[tuple[int, str]]:
        """Numbered lines. Only CR and LF end one, so U+2028 and its kind stay text."""
        with self.open() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_RECORD_CHARS), ""), 1):
                if len(line) == MAX_RECORD_CHARS:
                    raise too_long(self.at(number))
                # Files joined with `cat` have a byte-order mark at each join.
                if line[0] == "\ufeff" and line[1:2] not in ("\t", " "):
                    line = line[1:]
                yield number, line if keep_ends else line.rstrip("\r\n")

    def read(self) -> str:
        with self.open() as stream:
            text = stream.read(MAX_RECORD_CHARS)
        if len(text) == MAX_RECORD_CHARS:
            raise too_long(self.at())
        return text

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not empty, for detecting the format."""
        return list(islice((line for _, line in self.lines() if line.strip()), HEAD_LINES))

    def forget_head(self) -> None:
        """Free the cached lines: a folder may hold very many files."""
        vars(self).pop("head", None)
        self.first_rows = None


def undecodable_line(path: Path, encoding: str) -> int | None:
    """The first line that is not in `encoding`, if there is one."""
    with suppress(UnicodeError), path.open(encoding=encoding, errors="surrogateescape") as stream:
        return next((n for n, line in enumerate(stream, 1) if SURROGATE.search(line)), None)
    return 1


def too_long(place: Place) -> Exception:
    return place.error(
        f"one record is longer than the limit of {MAX_RECORD_CHARS:,} characters. "
        "Split it into shorter records."
    )
