"""One sentence a line, with its tags on the same line of another file. The tag file is named."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

from ...errors import NoisyNerError
from ..files.input_file import InputFile
from ..files.tables import WORKBOOK_SUFFIXES
from ..records import Record
from ..schemes import TagDecoder, is_tag, name_tags
from . import Format

_WORD = re.compile(r"[^ \t]+")


def detect(file: InputFile) -> bool:
    if file.suffix in WORKBOOK_SUFFIXES:
        return False
    rows = [line[:1000].split()[:50] for line in file.head]
    numbered = file.options.tag_names is not None

    def share(cells: list[str]) -> float:
        tags = sum(is_tag(cell) or (numbered and cell.isdecimal()) for cell in cells)
        return tags / max(1, len(cells))

    # In a column file, it is the first cell of each line that is no tag.
    firsts = [row[0] for row in rows if row]
    cells = [cell for row in rows for cell in row]
    return share(firsts) > 0.8 and share(cells) > 0.8 and (numbered or {*cells} - {"-"} != set())


def read(file: InputFile) -> Iterator[Record]:
    texts = _text_file(file)
    decoder = TagDecoder(file)
    # Blank lines are passed over in each file by itself; a slip shows in the token counts.
    for tagged, text in zip_longest(_rows(file), _rows(texts)):
        if tagged is None or text is None:
            longer, shorter = (texts, file) if tagged is None else (file, texts)
            raise longer.at((tagged or text)[0]).error(
                f"this line has no partner: {shorter.name} has ended. Give both files one line "
                "for each sentence."
            )
        place, tags, words = file.at(tagged[0]), tagged[1], text[1]
        if len(tags) != len(words):
            raise place.error(
                f"{len(tags)} tags, but line {text[0]} of {texts.name} has {len(words)} tokens. "
                "Give each token one tag, or name the right file with --text-file."
            )
        if file.options.tag_names:
            tags = name_tags(tags, file.options.tag_names, place)
        yield decoder.record(words, tags, place)


def _rows(file: InputFile) -> Iterator[tuple[int, list[str]]]:
    return ((number, _WORD.findall(line)) for number, line in file.lines() if line.strip(" \t"))


def _text_file(file: InputFile) -> InputFile:
    if (given := file.options.text_file) is not None:
        if not Path(given).is_file():
            raise NoisyNerError(f"{given}: no such file. Check --text-file.")
        return replace(file, path=Path(given), name=given)
    shape = _shape(file)
    scores = {}
    for path in sorted(file.path.parent.iterdir()):
        if path.is_file() and path != file.path and not path.name.startswith("."):
            other = file.beside(path.name).uncounted()
            try:
                agreeing = sum(a == b for a, b in zip(shape, _shape(other), strict=False))
                if 2 * agreeing >= len(shape) and not detect(other):
                    likeness = SequenceMatcher(None, path.name, file.path.name).ratio()
                    scores[path.name] = agreeing, likeness
            except (NoisyNerError, OSError):
                continue  # A neighbour that is not text is not the text file.
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) != 1:
        found = f"{' and '.join(best)} both fit" if best else "no file beside it has tokens to fit"
        raise file.at().error(f"this file holds tags, and {found}. Pass --text-file.")
    return file.beside(best[0])


def _shape(file: InputFile) -> list[int]:
    return [len(_WORD.findall(line)) for line in file.head]


FORMATS = [
    Format(
        "parallel",
        read,
        detect,
        rank=50,
        suffixes=(".tags", ".labels"),
        companion=lambda file: _text_file(file).path,
    )
]
