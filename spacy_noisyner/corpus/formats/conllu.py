"""CoNLL-U, with each word's tag in its last column, as in `name=B-LOC`."""

from collections import deque
from collections.abc import Iterator
from itertools import groupby

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_line

from ..files.input_file import InputFile
from ..files.tables import WORKBOOK_SUFFIXES
from ..records import Record, show
from ..schemes import UNKNOWN_TAG, TagDecoder, is_tag
from . import Format

# A word's line, its form, and its MISC attributes.
Word = tuple[int, str, dict[str, str]]


def detect(file: InputFile) -> bool:
    if file.suffix in WORKBOOK_SUFFIXES or (file.options.tag_column or "").isdecimal():
        return False
    rows = [line.split("\t") for line in file.head if not line.startswith("#")]
    is_conllu = bool(rows) and all(len(row) == 10 and row[0][:1].isdecimal() for row in rows)
    # With whole columns of tags, it is a column file like any other.
    return is_conllu and not any(cell == "O" for row in rows for cell in row[3:])


def read(file: InputFile) -> Iterator[Record]:
    key = _find_key(file)
    decoder = TagDecoder(file)
    boundaries = deque(number for number, line in file.lines() if line.startswith("# newdoc"))
    for sentence in _sentences(file):
        lines, words, attributes = zip(*sentence, strict=True)
        tags = [misc.get(key) or "O" if key else UNKNOWN_TAG for misc in attributes]
        record = decoder.record(words, tags, file.at(lines[0]), lines)
        while boundaries and boundaries[0] < lines[0]:
            boundaries.popleft()
            record.starts_document = True
        yield record


def _find_key(file: InputFile) -> str | None:
    for sentence in _sentences(file) if file.wants_labels else ():
        for _, _, misc in sentence:
            keys = [key for key, tag in misc.items() if tag and is_tag(tag) and tag not in "BI-"]
            if asked := file.options.tag_column:
                keys = [asked] * (asked in misc)
            if len(keys) == 1:
                return keys[0]
    if file.wants_labels:
        first = next((line for line in file.head if not line.startswith("#")), "")
        raise file.at().error(
            f"no one attribute of the last column holds tags, in rows such as {show(first, 100)}. "
            "Name it with --tag-column."
        )
    return None


def _sentences(file: InputFile) -> Iterator[list[Word]]:
    for is_blank, lines in groupby(file.lines(), key=lambda line: not line[1].strip()):
        words = []
        for number, line in (each for each in lines if not (is_blank or each[1][0] == "#")):
            try:
                word = parse_line(line, DEFAULT_FIELDS)
            except ParseException as error:
                raise file.at(number).error(f"{show(line)} is not CoNLL-U. {error}") from None
            # The others are contractions, whose words follow, and empty nodes.
            if isinstance(word["id"], int):
                words.append((number, word["form"], word.get("misc") or {}))
        if words:
            yield words


FORMATS = [Format("conllu", read, detect, rank=45, suffixes=(".conllu",), has_sentences=True)]
