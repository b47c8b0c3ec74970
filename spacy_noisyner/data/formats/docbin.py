"""spaCy's DocBin, the one format that holds everything."""

import pickle
import struct
import zlib
from collections.abc import Iterator
from itertools import islice
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import numpy
import srsly
from spacy.tokens import Doc, DocBin

from ...errors import NoisyNerError
from ..account import Account, Cause
from ..docs import marks_of
from ..files.input_file import InputFile
from ..labels import CANDIDATES_KEY
from ..limits import MAX_UNPACKED_BYTES
from ..records import Place, Record, show
from . import Format, PlacedDocs

SPAN_GROUPS = Cause(
    "span-groups", "noted", "text", "spans in a span group are not entities; only doc.ents are"
)
LOST_USER_DATA = Cause(
    "lost-user-data", "not written", "value", "user data that is not plain data", routine=True
)

_BATCH = 256


def read(file: InputFile) -> Iterator[Record]:
    for number, doc in enumerate(_stored_docs(file), 1):
        place = Place(file.name, record=number)
        groups = [key for key, spans in doc.spans.items() if key != CANDIDATES_KEY and spans]
        if groups and not doc.ents:
            file.account.add(SPAN_GROUPS, place, groups[0])
        yield Record(place, doc.text, marks_of(doc), doc=doc)


def _stored_docs(file: InputFile) -> Iterator[Doc]:
    try:
        _check_size(file)
        yield from DocBin().from_disk(file.path).get_docs(file.vocab)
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
                raise _too_large(file.at())


def _too_large(place: Place) -> Exception:
    return place.error(
        f"unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes. "
        "Split the corpus into a folder of .spacy files, or use .jsonl."
    )


def write(docs: PlacedDocs, stream: BinaryIO, account: Account) -> None:
    """The layout of `DocBin.to_bytes`, which itself needs over 400 bytes of memory a token.

    Here the tokens wait on disk, and attributes that no token has are left out.
    """
    whole = DocBin()
    in_use = numpy.isin(whole.attrs, DocBin(["ENT_IOB", "ENT_TYPE"]).attrs)
    lengths: list[int] = []
    spaces = bytearray()
    batches = 0
    docs = iter(docs)
    with TemporaryFile() as spool:
        while batch := list(islice(docs, _BATCH)):
            for place, doc in batch:
                whole.add(doc)
                whole.user_data.append(_plain_user_data(doc, place, account))
                lengths.append(len(doc))
            tokens = numpy.vstack(whole.tokens)
            filled = tokens.any(axis=0)
            in_use |= filled
            pickle.dump((filled, tokens[:, filled]), spool)
            spaces += numpy.vstack(whole.spaces).tobytes()
            whole.tokens, whole.spaces = [], []
            batches += 1
            if len(spaces) * 8 * int(in_use.sum()) > 0.9 * MAX_UNPACKED_BYTES:
                raise _too_large(Place(place.file))
        header = {
            "version": whole.version,
            "attrs": numpy.array(whole.attrs)[in_use].tolist(),
            "spaces": bytes(spaces),
            "lengths": numpy.array(lengths, dtype="int32").tobytes(),
            "strings": sorted(whole.strings),
            "cats": whole.cats,
            "flags": whole.flags,
            "span_groups": whole.span_groups,
            "user_data": whole.user_data,
            "tokens": b"",
        }
        deflater = zlib.compressobj(level=3)
        # In msgpack the empty last value is two bytes. A bin 32 of the real length replaces it.
        size = struct.pack(">BI", 0xC6, len(spaces) * 8 * int(in_use.sum()))
        stream.write(deflater.compress(srsly.msgpack_dumps(header)[:-2] + size))
        spool.seek(0)
        for _ in range(batches):
            filled, values = pickle.load(spool)
            tokens = numpy.zeros((len(values), len(filled)), dtype="uint64")
            tokens[:, filled] = values
            stream.write(deflater.compress(tokens[:, in_use].tobytes()))
        stream.write(deflater.flush())


def _plain_user_data(doc: Doc, place: Place, account: Account) -> bytes | None:
    """A transformer's output, for one, is far too large to keep."""
    plain: dict[Any, Any] = {}
    for key, value in doc.user_data.items():
        if srsly.is_json_serializable(value):
            plain[key] = value
        else:
            account.add(LOST_USER_DATA, place, str(key))
    return srsly.msgpack_dumps(plain) if plain else None


FORMAT = Format(
    "spacy",
    read,
    detect=lambda file: file.suffix == ".spacy",
    rank=10,
    suffixes=(".spacy",),
    write=write,
)
