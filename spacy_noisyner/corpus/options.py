"""Settings for the cases that a file cannot settle by itself."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import NoisyNerError

CODE_POINTS = "codepoints"
UTF16 = "utf16"


def _option(help: str, *, default: Any = None, flag: str | None = None) -> Any:
    """Each field is a flag of the commands that read, named after it unless `flag` is given."""
    return field(default=default, metadata={"help": help, "flag": flag})


@dataclass(frozen=True)
class ReadOptions:
    """How to read input files. `None` means: work it out from the file."""

    format: str | None = _option("Input format, such as conll or label-studio.")
    encoding: str | None = _option("Input encoding, such as cp1251.")
    offsets: str | None = _option("What span offsets count: codepoints or utf16.")
    inclusive_ends: bool | None = _option(
        "Whether a span's end is its last character, or the one after.",
        flag="--inclusive-ends/--exclusive-ends",
    )
    tag_names: Sequence[str] | None = _option("Names of numbered tags, in order: O,B-PER,I-PER.")
    text_column: str | None = _option("Column or JSON key of the texts or tokens.")
    tag_column: str | None = _option("Column or JSON key of the tags.")
    term_column: str | None = _option("A term list's column or JSON key of the terms.")
    label_column: str | None = _option("A term list's column or JSON key of the labels.")
    synonym_column: Sequence[str] | None = _option(
        "A term list's column or JSON key of synonyms. May be repeated."
    )
    id_column: str | None = _option("A term list's column or JSON key of the IDs, for kb_id.")
    text_file: str | None = _option("The sentences that go with a file of tags.")
    empty_is_outside: bool = _option(
        "A doccano text with no spans has no entities, rather than unknown ones.", default=False
    )
    strict: bool = _option("Stop at anything that would be repaired or lost.", default=False)

    def __post_init__(self) -> None:
        if self.offsets not in (None, CODE_POINTS, UTF16):
            raise NoisyNerError(
                f"Unknown offset unit {self.offsets!r}. Use {CODE_POINTS} or {UTF16}."
            )
        for name in ("tag_names", "synonym_column"):
            if isinstance(value := getattr(self, name), str):
                raise NoisyNerError(f"{name} is {value!r}. Give a list of names.")
        if self.encoding is not None:
            try:
                "a".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise NoisyNerError(
                    f"Unknown encoding {self.encoding!r}. Use a name that Python knows, "
                    "such as utf-8, utf-16, gb18030 or cp1252."
                ) from None
