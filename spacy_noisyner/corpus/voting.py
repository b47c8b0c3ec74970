"""Merges what several sources say of one text. They are compared apart from white space."""

import hashlib
import pickle
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby

import numpy
from spacy.tokens import Doc
from spacy.vocab import Vocab

from .account import Account, Cause
from .alignment import tidy_marks
from .docs import runs
from .records import Mark, Record, only_id

MERGED = Cause("voted", "noted", "text", "several sources have this text, and were put to the vote")
NO_MAJORITY = Cause(
    "vote-no-majority", "made unknown", "span", "no majority for the span", routine=True
)
OPEN_TYPE = Cause(
    "vote-open-type",
    "made unknown",
    "span",
    "sources agree on the span but not on its type, so the type is open",
    routine=True,
)

# The voice of a record that is merged with no other.
ALONE = "alone"


def merge_sources(records: Iterable[Record], vocab: Vocab, account: Account) -> Iterator[Record]:
    """One record for each text, in the order of first appearance."""
    # The empty name makes a temporary database on disk, so that memory stays flat.
    with closing(sqlite3.connect("")) as store:
        store.execute(
            "CREATE TABLE seen (key BLOB, voice TEXT, times INT, PRIMARY KEY (key, voice))"
        )
        store.execute("CREATE TABLE texts (key BLOB, time INT, PRIMARY KEY (key, time))")
        store.execute("CREATE TABLE records (text INT, record BLOB)")
        types: dict[str, set[str]] = defaultdict(set)
        for record in records:
            types[record.annotator].update(label for mark in record.marks for label in mark.labels)
            doc = None if record.doc is None else record.doc.to_bytes()
            blob = pickle.dumps((replace(record, doc=None), doc))
            store.execute("INSERT INTO records VALUES (?, ?)", (_text_number(store, record), blob))
        store.execute("CREATE INDEX by_text ON records (text)")
        rows = store.execute("SELECT text, record FROM records ORDER BY text, rowid")
        for _, group in groupby(rows, key=lambda row: row[0]):
            sources, docs = zip(*(pickle.loads(blob) for _, blob in group), strict=True)
            if docs[0] is not None:
                sources[0].doc = Doc(vocab).from_bytes(docs[0])
            yield sources[0] if len(sources) == 1 else vote(sources, types, account)


def _text_number(store: sqlite3.Connection, record: Record) -> int:
    key = b""
    if record.voice != ALONE:
        key = hashlib.blake2b("".join(record.text.split()).encode(), digest_size=16).digest()
    time = 1
    if record.voice is not None:
        seen = (key, ascii(record.voice))
        store.execute(
            "INSERT INTO seen VALUES (?, ?, 1) "
            "ON CONFLICT (key, voice) DO UPDATE SET times = times + 1",
            seen,
        )
        [time] = store.execute(
            "SELECT times FROM seen WHERE key = ? AND voice = ?", seen
        ).fetchone()
    store.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", (key, time))
    query = "SELECT rowid FROM texts WHERE key = ? AND time = ?"
    return int(store.execute(query, (key, time)).fetchone()[0])


def vote(sources: Sequence[Record], types: Mapping[str, set[str]], account: Account) -> Record:
    """A span needs more than half of the sources that know its text and use its type.

    O needs all of them. `types` has the labels that each annotator uses anywhere.
    """
    base = sources[0]
    # An annotator who labelled nothing may never have looked.
    sources = [source for source in sources if types[source.annotator]] or sources
    account.add(MERGED, base.place)
    visible = _visible_offsets(base.text)
    knows = []
    support: dict[tuple[int, int], list[Mark]] = defaultdict(list)
    for source in sources:
        own = visible if source.text == base.text else _visible_offsets(source.text)
        known = numpy.full(len(visible), source.complete)
        # Unknown stretches first, since they yield to entities.
        for mark in sorted(source.marks, key=lambda mark: bool(mark.labels)):
            first, last = numpy.searchsorted(own, mark[:2]).tolist()
            known[first:last] = bool(mark.labels)
            if mark.labels:
                support[first, last].append(mark)
        knows.append(known)

    unknown = ~numpy.any(knows, axis=0)
    marks = []
    for (first, last), backers in sorted(support.items()):
        start, end = int(visible[first]), int(visible[last - 1]) + 1
        votes = Counter(label for mark in backers for label in mark.labels)
        voters = sum(
            known[first:last].any() and not types[source.annotator].isdisjoint(votes)
            for source, known in zip(sources, knows, strict=True)
        )
        if 2 * len(backers) <= voters:
            account.add(NO_MAJORITY, base.place, base.text[start:end])
            unknown[first:last] = True
            continue
        most = max(votes.values())
        has_majority = 2 * most > len(backers)
        labels = [label for label in sorted(votes) if votes[label] == most or not has_majority]
        if len(labels) > 1:
            account.add(OPEN_TYPE, base.place, base.text[start:end])
        kb_id = only_id(mark for mark in backers if {*mark.labels} & {*labels})
        marks.append(Mark(start, end, tuple(labels), kb_id=kb_id))
    marks += [
        Mark(int(visible[first]), int(visible[last - 1]) + 1) for first, last in runs(unknown)
    ]
    complete = any(source.complete for source in sources)
    origins = {source.origin for source in sources}
    origin = origins.pop() if len(origins) == 1 else None
    voted = replace(base, marks=marks, complete=complete, origin=origin)
    # Spans of different types, which different sources vote on, can overlap.
    return replace(voted, marks=tidy_marks(voted, account))


def _visible_offsets(text: str) -> numpy.ndarray:
    return numpy.array([index for index, char in enumerate(text) if not char.isspace()], dtype=int)
