"""Settings for the cases that a file cannot settle by itself."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import NoisyNerError

CODE_POINTS = "codepoints"
UTF16 = "utf16"


@dataclass(frozen=True)
class ReadOptions:
    """How to read input files. `None` means: work it out from the file."""

    format: str | None = None
    encoding: str | None = None
    offsets: str | None = None
    inclusive_ends: bool | None = None
    tag_names: Sequence[str] | None = None
    text_column: str | None = None
    tag_column: str | None = None
    text_file: str | None = None
    empty_is_outside: bool = False
    strict: bool = False

    def __post_init__(self) -> None:
        if self.offsets not in (None, CODE_POINTS, UTF16):
            raise NoisyNerError(
                f"Unknown offset unit {self.offsets!r}. Use {CODE_POINTS} or {UTF16}."
            )
        if isinstance(self.tag_names, str):
            raise NoisyNerError(f"tag_names is {self.tag_names!r}. Give a list of names.")
        if self.encoding is not None:
            try:
                "a".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise NoisyNerError(
                    f"Unknown encoding {self.encoding!r}. Use a name that Python knows, "
                    "such as utf-8, utf-16, gb18030 or cp1252."
                ) from None
