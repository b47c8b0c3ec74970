"""Raw text: one text a line, or in a folder one text a file."""

from collections.abc import Iterator

from ..files.input_file import InputFile
from ..records import Record, show
from . import Format


def read(file: InputFile) -> Iterator[Record]:
    if file.wants_labels and file.head and not file.options.format:
        raise file.at().error(
            f"has no labels in a known shape, in lines such as {show(file.head[0], 150)}. Name "
            "its --format, with --tag-column or --tag-names if it has tags. Label raw text with "
            "`noisyner label`, or pass --format text to read it as unlabelled."
        )
    texts = [(1, file.read())] if file.in_folder else ((n, t.strip()) for n, t in file.lines())
    meta = {"file": file.member.as_posix()} if file.member else {}
    for line, text in texts:
        if text.strip():
            yield Record(file.at(line), text, complete=False, meta=meta)


FORMATS = [Format("text", read, detect=lambda file: True, rank=99)]
