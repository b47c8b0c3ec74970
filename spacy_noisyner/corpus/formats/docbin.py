"""spaCy's DocBin, the one format that holds everything."""

import zlib
from collections.abc import Iterator
from itertools import zip_longest

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from srsly.msgpack import Unpacker

from ...errors import NoisyNerError
from ..docs import marks_of, text_of
from ..files.input_file import InputFile
from ..labels import CANDIDATES_KEY
from ..limits import MAX_UNPACKED_BYTES
from ..origin import ORIGIN_KEY, as_origin
from ..records import Place, Record, show
from . import SPAN_GROUPS, Format
from ._docbin_writer import too_large, write_docbin


def read(file: InputFile) -> Iterator[Record]:
    for number, doc in enumerate(_stored_docs(file), 1):
        place = Place(file.name, record=number)
        groups = [key for key, spans in doc.spans.items() if key != CANDIDATES_KEY and spans]
        if groups and not doc.ents:
            file.account.add(SPAN_GROUPS, place, groups[0])
        origin = as_origin(doc.user_data.get(ORIGIN_KEY))
        yield Record(place, text_of(doc), marks_of(doc), origin=origin, doc=doc)


def docs_in(stored: DocBin, vocab: Vocab) -> Iterator[Doc]:
    # `get_docs` would search the installed packages for each Doc that has user data.
    user_data, stored.user_data = stored.user_data, []
    unpacker = Unpacker(raw=False, use_list=False, max_buffer_size=MAX_UNPACKED_BYTES - 1)
    for doc, packed in zip_longest(stored.get_docs(vocab), user_data):
        if packed is not None:
            unpacker.feed(packed)
            doc.user_data.update(unpacker.unpack())
        yield doc


def _stored_docs(file: InputFile) -> Iterator[Doc]:
    try:
        _check_size(file)
        yield from docs_in(DocBin().from_disk(file.path), file.vocab)
    except (NoisyNerError, OSError):
        raise
    except Exception as error:  # DocBin checks nothing, so damage can surface as any error.
        raise file.at().error(
            f"not a whole DocBin ({show(str(error))}). Write it again, or check --format."
        ) from None


def _check_size(file: InputFile) -> None:
    inflater, size = zlib.decompressobj(), 0
    with file.path.open("rb") as stream:
        while chunk := stream.read(1 << 14):
            size += len(inflater.decompress(chunk))
            if size > MAX_UNPACKED_BYTES:
                raise too_large(file.at())


FORMATS = [
    Format(
        "spacy",
        read,
        detect=lambda file: file.suffix == ".spacy",
        rank=10,
        suffixes=(".spacy",),
        write=write_docbin,
    )
]
