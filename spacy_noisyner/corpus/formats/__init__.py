"""One module a format. A module here that defines `FORMAT` is found with no other change."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO

from spacy.tokens import Doc

from ...errors import NoisyNerError
from ..account import Account, Cause
from ..files.input_file import InputFile
from ..records import Place, Record

PlacedDocs = Iterable[tuple[Place, Doc]]
Writer = Callable[[PlacedDocs, BinaryIO, Account], None]

SKIPPED_FILE = Cause("file-skipped", "dropped", "file", "not a kind of file that holds texts")
UNLABELLED = Cause(
    "never-labelled", "made unknown", "record", "the record was never labelled", routine=True
)
SPAN_GROUPS = Cause(
    "span-groups", "noted", "text", "spans in a span group are not entities; only doc.ents are"
)

_PLAIN_SUFFIXES = ("", ".txt", ".text", ".md")


@dataclass(frozen=True)
class Format:
    name: str
    read: Callable[[InputFile], Iterator[Record]]
    detect: Callable[[InputFile], bool]
    # Detection tries low ranks first: by suffix, by JSON keys, by lines, then the catch-alls.
    rank: int
    # Those that a folder is searched for, and that choose the writer.
    suffixes: tuple[str, ...] = ()
    write: Writer | None = None
    has_labels: bool = True
    # Whether offsets come from the file, and so their unit and ends need checking.
    has_offsets: bool = False
    # Whether one file can hold several sources' labels for one text.
    has_voices: bool = False
    is_one_text: bool = False
    # The other file that a file is read with, which a folder must not offer again.
    companion: Callable[[InputFile], Path | None] = lambda file: None


@cache
def all_formats() -> dict[str, Format]:
    modules = [
        importlib.import_module(f"{__name__}.{module.name}")
        for module in pkgutil.iter_modules(__path__)
    ]
    formats = [module.FORMAT for module in modules if hasattr(module, "FORMAT")]
    return {format.name: format for format in sorted(formats, key=lambda format: format.rank)}


def choose_formats(files: Iterable[InputFile]) -> list[tuple[InputFile, Format]]:
    """Each file that is to be read, with its format."""
    formats = all_formats()
    suffixes = {
        *_PLAIN_SUFFIXES,
        *(each for format in formats.values() for each in format.suffixes),
    }
    chosen, strangers = [], []
    for file in files:
        name = file.options.format
        if name is not None and name not in formats:
            raise NoisyNerError(
                f"Unknown format {name!r}. Use one of: {', '.join(sorted(formats))}."
            )
        if file.in_folder and file.suffix not in suffixes:
            strangers.append(file)
        elif name is None:
            chosen.append((file, next(each for each in formats.values() if each.detect(file))))
        else:
            chosen.append((file, formats[name]))
        file.forget_head()
    # A brat text and its spans name each other, and are read once.
    companions: set[Path | None] = set()
    for file, format in chosen:
        if file.in_folder and file.path not in companions:
            companions.add(format.companion(file))
    for file in strangers:
        if file.path not in companions and file.suffix != ".conf":
            file.account.add(SKIPPED_FILE, file.at())
    return [(file, format) for file, format in chosen if file.path not in companions]


def choose_writer(path: Path, name: str | None) -> Writer:
    writable = [format for format in all_formats().values() if format.write]
    for format in writable:
        if format.write and (
            format.name == name if name else path.suffix.lower() in format.suffixes
        ):
            return format.write
    choices = ", ".join(f"{format.name} ({format.suffixes[0]})" for format in writable)
    asked = f"the format {name!r}" if name else f"the suffix {path.suffix!r}"
    raise Place(str(path)).error(
        f"there is no writer for {asked}. Change the suffix, or pass --to with one of: {choices}."
    )
