"""Raw text: one text a line, or in a folder one text a file."""

from collections.abc import Iterator

from ..files.input_file import InputFile
from ..records import Record
from . import Format


def read(file: InputFile) -> Iterator[Record]:
    texts = [(1, file.read())] if file.in_folder else ((n, t.strip()) for n, t in file.lines())
    meta = {"file": file.member.as_posix()} if file.member else {}
    for line, text in texts:
        if text.strip():
            yield Record(file.at(line), text, complete=False, meta=meta)


FORMAT = Format("text", read, detect=lambda file: True, rank=99, has_labels=False)
