"""brat standoff: the text in x.txt, and its spans in x.ann."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..files.input_file import InputFile
from ..options import CODE_POINTS
from ..records import Mark, Place, Record, show
from . import DISCONTINUOUS, OTHER_ANNOTATION, UNLABELLED, Format

_ENTITY = re.compile(r"T\S*\s+(\S+) +(\d{1,9} +\d{1,9}(?: *; *\d{1,9} +\d{1,9})*)(?:\s(.*))?")
_REFERENCE = re.compile(r"^N\d+\tReference (T\S+) (\S+)", re.MULTILINE)


def detect(file: InputFile) -> bool:
    has_spans = file.suffix == ".txt" and file.path.with_suffix(".ann").is_file()
    return file.suffix == ".ann" or has_spans


def read(file: InputFile) -> Iterator[Record]:
    texts, spans = (file.beside(file.path.stem + suffix) for suffix in (".txt", ".ann"))
    if not texts.path.is_file():
        raise file.at().error(f"its text, {texts.name}, is missing. Put the two side by side.")
    text = texts.read()
    meta = {"file": file.member.with_suffix(".txt").as_posix()} if file.member else {}
    if not spans.path.is_file():
        file.account.add(UNLABELLED, texts.at())
        yield Record(texts.at(), text, complete=False, meta=meta)
        return
    marks = []
    ids = dict(_REFERENCE.findall(spans.read()))
    for number, line in spans.lines():
        if match := _ENTITY.fullmatch(line.strip()):
            kb_id = ids.get(line.split()[0], "")
            marks += [m._replace(kb_id=kb_id) for m in _marks(match, text, spans.at(number), file)]
        elif _REFERENCE.match(line):
            continue
        elif re.match(r"([REAMN#]\d*|\*)\s", line.lstrip()):
            file.account.add(OTHER_ANNOTATION, spans.at(number), line)
        elif line.strip():
            raise spans.at(number).error(
                f"{show(line)} is not a brat line. "
                "Write an entity as 'T1<TAB>DRUG 5 12<TAB>aspirin'."
            )
    yield Record(spans.at(), text, marks, unit=CODE_POINTS, meta=meta)


def _marks(match: re.Match[str], text: str, place: Place, file: InputFile) -> list[Mark]:
    parts = sorted(tuple(map(int, part.split())) for part in match[2].split(";"))
    # brat also cuts a span in two at a line end, which leaves no real gap.
    if any(text[end:start].strip() for (_, end), (start, _) in pairwise(parts)):
        file.account.add(DISCONTINUOUS, place, match[3])
        return [Mark(start, end, place=place) for start, end in parts]
    return [Mark(parts[0][0], parts[-1][1], (match[1],), match[3], place=place)]


FORMATS = [
    Format(
        "brat",
        read,
        detect,
        rank=11,
        suffixes=(".ann",),
        is_one_text=True,
        companion=lambda file: file.path.with_suffix(".txt" if file.suffix == ".ann" else ".ann"),
    )
]
