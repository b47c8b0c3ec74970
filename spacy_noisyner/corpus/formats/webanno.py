"""WebAnno TSV 3, as INCEpTION exports it."""

import re
from collections.abc import Iterator
from itertools import groupby

from ..files.input_file import InputFile
from ..files.tables import WORKBOOK_SUFFIXES
from ..options import UTF16
from ..records import Mark, Record, show
from . import Format

_ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,9})-(\d{1,9})\t(.*)")
# One of a cell's values, and the number that joins the tokens of a span.
_VALUE = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
_ESCAPE = re.compile(r"\\(.)")


def read(file: InputFile) -> Iterator[Record]:
    column = _label_column(file)
    for is_blank, group in groupby(file.lines(), key=lambda line: not line[1].strip()):
        lines = [] if is_blank else [line for line in group if not line[1].startswith("#")]
        if lines:
            yield _sentence(lines, column, file)


def _label_column(file: InputFile) -> int:
    """Counted from the token's own. The header lists each layer with its features."""
    features = [
        (line[:5], layer.rpartition(".")[2], feature)
        for line in file.head
        if line.startswith(("#T_SP=", "#T_CH=", "#T_RL="))
        for layer, *names in [line[6:].strip().split("|")]
        for feature in names or [""]
    ]
    spans = {f"{x[1]}.{x[2]}": i for i, x in enumerate(features, 1) if x[0] == "#T_SP"}
    name = file.options.tag_column or (
        next(iter(spans)) if len(spans) == 1 else "NamedEntity.value"
    )
    if name not in spans and file.wants_labels:
        raise file.at().error(
            f"no feature is {name!r}, among {show(list(spans), 200)}. "
            "Name the one that holds the labels with --tag-column."
        )
    return spans.get(name, 0)


def _sentence(lines: list[tuple[int, str]], column: int, file: InputFile) -> Record:
    text, first, position = "", None, 0
    spans: dict[object, Mark] = {}
    for number, line in lines:
        if not (row := _ROW.fullmatch(line)) or len(cells := row[4].split("\t")) <= column:
            raise file.at(number).error(f"{show(line)} is not a token's row. Export it again.")
        first = int(row[2]) if first is None else first
        start, end = int(row[2]) - first, int(row[3]) - first
        # A row such as 1-2.1 is for a part of the token above it.
        if not row[1]:
            text += " " * min(start - position, 1000) + _ESCAPE.sub(r"\1", cells[0])
            position = end
        for value, joint in _VALUE.findall(cells[column]) if column else ():
            if value != "_":
                labels = () if value == "*" else (_ESCAPE.sub(r"\1", value),)
                key = joint or (number, value)
                begun = spans.get(key, Mark(start, end, labels, place=file.at(number)))
                spans[key] = begun._replace(end=max(end, begun.end))
    return Record(file.at(lines[0][0]), text, list(spans.values()), unit=UTF16)


def detect(file: InputFile) -> bool:
    is_text = file.suffix not in WORKBOOK_SUFFIXES
    return is_text and "".join(file.head[:1]).startswith("#FORMAT=WebAnno TSV 3")


FORMATS = [Format("webanno", read, detect, rank=44, is_one_text=True, has_sentences=True)]
