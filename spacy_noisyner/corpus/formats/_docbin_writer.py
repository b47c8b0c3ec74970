"""Writes the layout of `DocBin.to_bytes`, which itself holds over 400 bytes a token in memory.

Here the tokens wait on disk.
"""

import pickle
import struct
import zlib
from itertools import groupby, islice
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import numpy
import srsly
from spacy import attrs
from spacy.tokens import Doc, DocBin
from srsly.msgpack import Packer

from ..account import Account, Cause
from ..limits import MAX_UNPACKED_BYTES
from ..records import Place
from . import PlacedDocs

LOST_USER_DATA = Cause(
    "lost-user-data", "not written", "value", "user data that is not plain data", routine=True
)

_BATCH = 256
_ALWAYS = [attrs.ORTH, attrs.ENT_IOB, attrs.ENT_TYPE]
# The other attributes are hashes of strings, or symbols.
_NUMBERS = [attrs.HEAD, attrs.ENT_IOB, attrs.SENT_START]


def write_docbin(docs: PlacedDocs, stream: BinaryIO, account: Account) -> None:
    stock = DocBin()
    columns = numpy.array(stock.attrs)
    in_use = numpy.isin(columns, _ALWAYS)
    string_columns = numpy.flatnonzero(~numpy.isin(columns, _NUMBERS))
    by_doc: dict[str, list] = {"cats": [], "flags": [], "span_groups": [], "user_data": []}
    strings: set[str] = set()
    lengths: list[int] = []
    spaces = bytearray()
    batches = 0
    # `srsly.msgpack_dumps` searches the installed packages at every call.
    packer = Packer(use_bin_type=True)
    docs = iter(docs)
    with TemporaryFile() as spool:
        while batch := list(islice(docs, _BATCH)):
            arrays = [doc.to_array([*stock.attrs, attrs.SPACY]) for _, doc in batch]
            strings |= _strings([doc for _, doc in batch], arrays, string_columns)
            for place, doc in batch:
                lengths.append(len(doc))
                by_doc["cats"].append(doc.cats)
                by_doc["flags"].append({"has_unknown_spaces": doc.has_unknown_spaces})
                by_doc["span_groups"].append(doc.spans.to_bytes())
                plain = _plain_user_data(doc, place, account)
                by_doc["user_data"].append(packer.pack(plain) if plain else None)
            stacked = numpy.vstack(arrays)
            spaces += stacked[:, -1].astype(bool).tobytes()
            filled = stacked[:, :-1].any(axis=0)
            in_use |= filled
            pickle.dump((filled, stacked[:, :-1][:, filled]), spool)
            batches += 1
            if len(spaces) * 8 * int(in_use.sum()) > 0.9 * MAX_UNPACKED_BYTES:
                raise too_large(Place(place.file))
        # `DocBin.merge` needs every attribute. Those that no token has go only to keep the limit.
        in_use |= len(spaces) * 8 * len(columns) < 0.9 * MAX_UNPACKED_BYTES
        header = {
            "version": stock.version,
            "attrs": columns[in_use].tolist(),
            "spaces": bytes(spaces),
            "lengths": numpy.array(lengths, dtype="int32").tobytes(),
            "strings": sorted(strings),
            **by_doc,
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


def too_large(place: Place) -> Exception:
    return place.error(
        f"unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes. "
        "Split the corpus into a folder of .spacy files, or use .jsonl."
    )


def _strings(docs: list[Doc], arrays: list[numpy.ndarray], columns: numpy.ndarray) -> set[str]:
    strings: set[str] = set()
    for vocab, pairs in groupby(zip(docs, arrays, strict=True), key=lambda pair: pair[0].vocab):
        own_docs, own_arrays = zip(*pairs, strict=True)
        values = numpy.vstack(own_arrays)[:, columns]
        hashes = {0, *values[values != 0].tolist()}
        for span in (span for doc in own_docs for group in doc.spans.values() for span in group):
            hashes.update(key for key in (span.label, span.kb_id, span.id) if key in vocab.strings)
        strings.update(map(vocab.strings.__getitem__, hashes))
    return strings


def _plain_user_data(doc: Doc, place: Place, account: Account) -> dict[Any, Any]:
    """A transformer's output, for one, is far too large to keep."""
    plain: dict[Any, Any] = {}
    for key, value in doc.user_data.items():
        if srsly.is_json_serializable(value):
            plain[key] = value
        else:
            account.add(LOST_USER_DATA, place, str(key))
    return plain
