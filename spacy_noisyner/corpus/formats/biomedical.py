"""The exchange formats of biomedical corpora: PubTator, and BioC as XML or JSON."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ...errors import NoisyNerError
from ..files.fields import label_name
from ..files.input_file import InputFile
from ..files.json_rows import is_json, json_rows
from ..files.tables import WORKBOOK_SUFFIXES
from ..options import CODE_POINTS
from ..records import Mark, Place, Record, show
from . import DISCONTINUOUS, OTHER_ANNOTATION, Format

_PART = re.compile(r"([^|\t]+)\|([ta])\|(.*)")
_MENTION = re.compile(r"[^\t]+\t(\d{1,9})\t(\d{1,9})\t([^\t]*)\t([^\t]+)\t?([^\t]*).*")
_ID_NAMES = ("identifier", "Identifier", "MESH", "concept_id", "cui")


def read_pubtator(file: InputFile) -> Iterator[Record]:
    lines = (line for line in file.lines() if line[1].strip())
    for name, own in groupby(lines, key=lambda line: re.split(r"[|\t]", line[1], maxsplit=1)[0]):
        parts, marks, first = [], [], None
        for number, line in own:
            first, place = first or number, file.at(number)
            if part := _PART.fullmatch(line):
                parts.append(part[3])
            elif span := _MENTION.fullmatch(line):
                start, end, quote, label, kb_id = span.groups()
                labels = (label_name(label, place),)
                marks.append(
                    Mark(int(start), int(end), labels, quote or None, None, place, _id(kb_id))
                )
            elif re.match(r"[^\t]+\t\D[^\t]*\t", line):
                file.account.add(OTHER_ANNOTATION, place, line)
            else:
                raise place.error(
                    f"{show(line)} is not a PubTator line. Part an entity's six fields with tabs."
                )
        yield Record(file.at(first), " ".join(parts), marks, unit=CODE_POINTS, meta={"id": name})


def read_bioc(file: InputFile) -> Iterator[Record]:
    """Each passage is a text, or each sentence where passages have none."""
    try:
        for number, document in enumerate(_documents(file), 1):
            place = Place(file.name, record=number)
            for passage in document.passages:
                inherited = [*document.annotations, *passage.annotations]
                for part in [passage] if passage.text else passage.sentences:
                    own = [*inherited, *(each for x in passage.sentences for each in x.annotations)]
                    yield _bioc_record(part, own, place, document.id, file)
    except (NoisyNerError, OSError):
        raise
    except Exception as error:  # The library checks nothing, so a fault can be any error.
        raise file.at().error(f"not valid BioC ({show(error, 150)}). Export it again.") from None


def _documents(file: InputFile) -> Iterator[Any]:
    from bioc import biocjson, biocxml  # Most runs need no XML parser.

    if file.suffix == ".xml" or not is_json(file):
        with file.path.open("rb") as stream:
            yield from biocxml.BioCXMLDocumentReader(stream)
        return
    for _, row in json_rows(file):
        yield from map(biocjson.decoder.parse_doc, row.get("documents", [row]))


def _bioc_record(
    part: Any, annotations: list[Any], place: Place, name: str, file: InputFile
) -> Record:
    text, marks = part.text or "", []
    for each in annotations:
        ranges = [(at.offset - part.offset, at.end - part.offset) for at in each.locations]
        if not ranges or not (0 <= ranges[0][0] < len(text) or each in part.annotations):
            continue
        if len(ranges) > 1:
            file.account.add(DISCONTINUOUS, place, each.text)
            marks += [Mark(*edges) for edges in ranges]
            continue
        labels = (label_name(each.infons.get("type"), place),)
        kb_id = _id(next(filter(None, map(each.infons.get, _ID_NAMES)), ""))
        marks.append(Mark(*ranges[0], labels, each.text or None, kb_id=kb_id))
    return Record(place, text, marks, unit=CODE_POINTS, meta={"id": name})


def _id(value: object) -> str:
    return "" if value in ("-", "-1") else str(value).strip()


def _is_pubtator(file: InputFile) -> bool:
    first = "" if file.suffix in WORKBOOK_SUFFIXES else "".join(file.head[:1])
    return re.match(r"[^|\s]+\|t\|", first) is not None


def _is_bioc(file: InputFile) -> bool:
    if file.suffix not in (".xml", ".bioc", ".json", ".jsonl"):
        return False
    if file.suffix == ".xml":
        with file.path.open("rb") as stream:
            return b"<collection" in stream.read(2000)
    with file.open() as stream:
        start = stream.read(10_000)
    return "<collection" in start[:2000] or ('"passages"' in start and '"infons"' in start)


FORMATS = [
    Format("bioc", read_bioc, _is_bioc, rank=12, suffixes=(".xml", ".bioc")),
    Format("pubtator", read_pubtator, _is_pubtator, rank=43, suffixes=(".pubtator",)),
]
