"""Settings for the cases that a file cannot settle by itself."""

import codecs
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ..errors import NoisyNerError

CODE_POINTS = "codepoints"
UTF16 = "utf16"
GRAPHEMES = "graphemes"
BYTES = "utf8"
TOKENS = "tokens"
NO_OFFSETS = "none"
_OFFSETS = (CODE_POINTS, UTF16, GRAPHEMES, BYTES, TOKENS, NO_OFFSETS)


def _option(help: str, *, default: Any = None, flag: str | None = None) -> Any:
    """Each field is a flag of the commands that read, named after it unless `flag` is given."""
    return field(default=default, metadata={"help": help, "flag": flag})


@dataclass(frozen=True)
class ReadOptions:
    """How to read input files. `None` means: work it out from the file."""

    format: str | None = _option("Input format, such as conll or label-studio.")
    encoding: str | None = _option("Input encoding, such as cp1252, if it is not UTF-8.")
    offsets: str | None = _option(f"What span offsets count: {', '.join(_OFFSETS)}.")
    inclusive_ends: bool | None = _option(
        "Whether a span's end is its last character, or the one after.",
        flag="--inclusive-ends/--exclusive-ends",
    )
    tag_names: Sequence[str] | None = _option("Names of numbered tags, in order: O,B-PER,I-PER.")
    text_column: str | None = _option("Column or JSON key of the texts or tokens.")
    tag_column: str | None = _option("Column or JSON key of the tags.")
    outside_tag: str | None = _option("The tag of words outside any entity, if it is not O.")
    token_column: str | None = _option("Column or JSON key of the tokens, beside a text.")
    sentence_column: str | None = _option("Column that tells which sentence a token is in.")
    spans_column: str | None = _option("Column or JSON key of a text's entities: gold.entities.")
    start_column: str | None = _option("Column or JSON key of a span's start.")
    end_column: str | None = _option("Column or JSON key of a span's end.")
    mention_column: str | None = _option("Column or JSON key of a span's string.")
    score_column: str | None = _option("JSON key of a span's confidence.")
    text_id_column: str | None = _option("Column or JSON key of a text's ID.")
    annotator_column: str | None = _option("Column or JSON key of who gave the labels.")
    term_column: str | None = _option("A term list's column or JSON key of the terms.")
    label_column: str | None = _option("Column or JSON key of a term's or a span's label.")
    synonym_column: Sequence[str] | None = _option(
        "A term list's column or JSON key of synonyms. May be repeated."
    )
    id_column: str | None = _option("Column or JSON key of a term's or a span's ID, for kb_id.")
    text_file: str | None = _option("The sentences that go with a file of tags.")
    empty_is_outside: bool = _option(
        "A doccano text with no spans has no entities, rather than unknown ones.", default=False
    )
    strict: bool = _option("Stop at anything that would be repaired or lost.", default=False)

    def for_second_file(self, name: str) -> "ReadOptions":
        """A DocBin needs no options, and those meant for another file would misread it."""
        return ReadOptions(strict=self.strict) if name.endswith(".spacy") else self

    def __post_init__(self) -> None:
        if self.offsets not in (None, *_OFFSETS):
            raise NoisyNerError(
                f"Unknown offset unit {self.offsets!r}. Use one of: {', '.join(_OFFSETS)}."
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

    def given(self) -> dict[str, Any]:
        """Those that are not at their defaults."""
        return {k: v for k, v in asdict(self).items() if v != getattr(ReadOptions, k)}


NO_OPTIONS = ReadOptions()
