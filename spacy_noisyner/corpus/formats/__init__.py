"""The formats. A module here that defines `FORMATS` is found with no other change."""

import importlib
import pkgutil
import re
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
NO_LABELS = Cause("no-labels", "dropped", "file", "plain text, in a folder of labelled files")
ABOUT_THE_DATA = Cause(
    "file-about", "noted", "file", "its name is not that of data, so it is skipped"
)
DISCONTINUOUS = Cause(
    "span-discontinuous", "made unknown", "span", "an entity cannot have a gap in it"
)
OTHER_ANNOTATION = Cause(
    "other-annotation", "dropped", "line", "a relation, event, attribute or note", routine=True
)
UNLABELLED = Cause(
    "never-labelled", "made unknown", "record", "the record was never labelled", routine=True
)
SPAN_GROUPS = Cause(
    "span-groups", "noted", "text", "spans in a span group are not entities; only doc.ents are"
)

NAMES_FILE = "tag_to_id.json"
_PLAIN_SUFFIXES = ("", ".txt", ".text", ".md")
_ABOUT_THE_DATA = re.compile(
    r"readme|licen[cs]e|copying|notice|citation|changelog|authors|dataset_infos?|dataset_dict"
)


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
    # Whether one file can hold several sources' labels for one text.
    has_voices: bool = False
    is_one_text: bool = False
    # Whether its records are sentences, so that each file of a folder is a document.
    has_sentences: bool = False
    # The other file that a file is read with, which a folder must not offer again.
    companion: Callable[[InputFile], Path | None] = lambda file: None


@cache
def all_formats() -> dict[str, Format]:
    modules = [
        importlib.import_module(f"{__name__}.{module.name}")
        for module in pkgutil.iter_modules(__path__)
    ]
    formats = [format for module in modules for format in getattr(module, "FORMATS", ())]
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
        if file.in_folder and _ABOUT_THE_DATA.fullmatch(file.path.stem.lower()):
            file.account.add(ABOUT_THE_DATA, file.at())
        elif file.in_folder and file.suffix not in suffixes:
            strangers.append(file)
        elif name is None and file.in_folder and file.path.name == NAMES_FILE:
            continue
        elif name is None:
            format = next(each for each in formats.values() if each.detect(file))
            if file.in_folder and format.name == "text" and file.suffix == ".xml":
                strangers.append(file)
            else:
                chosen.append((file, format))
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
    return _without_plain_text([pair for pair in chosen if pair[0].path not in companions])


def _without_plain_text(chosen: list[tuple[InputFile, Format]]) -> list[tuple[InputFile, Format]]:
    """Among labelled files it is no data, but for a brat text that nobody has opened."""
    names = {format.name for _, format in chosen}
    kept = []
    for file, format in chosen:
        if format.name != "text" or len(names) == 1 or not file.wants_labels:
            kept.append((file, format))
        elif "brat" in names and file.suffix == ".txt":
            kept.append((file, all_formats()["brat"]))
        else:
            file.account.add(NO_LABELS, file.at())
    return kept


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
