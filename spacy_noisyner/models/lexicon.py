"""The training set's names, as features for a head: how each string in a text is usually labelled.

A network that was shown a text's own labels this way would learn only to copy them. So the
training set is cut into blocks, and a text of one block is described by the labels of the others.

The lexicon ships with the pipeline, so it holds digests and no text. A digest still confirms a
guess, so a name that occurs in too few records is left out.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..corpus.passages import Passage
from ..corpus.spelling import spelling
from ..corpus.tags import OUTSIDE, Words, is_inside, tag_runs
from ..corrections.entries import FEWEST_RECORDS
from ..errors import NoisyNerError

# Each is a run of neighbours, since the passages of one document share their rare names.
N_BLOCKS = 10
MAX_WORDS_IN_NAME = 32
FIRST, MIDDLE, LAST, ALONE = PLACES = range(4)
# A name labelled once in one mention has a share of 2/3, and a common one nearly 1.
SMOOTHING = 0.5
# Brings a few sparse features up to the weight of an encoder's hundreds.
SCALE = 3.0
Digest = str
# For each name, how many of its mentions have each label, counted from 1, or have none (0).
Usage = dict[Digest, Counter[int]]


class _Match(NamedTuple):
    start: int
    end: int
    labels: Counter[int]


class Lexicon:
    def __init__(self, n_labels: int) -> None:
        self._shape = (2, n_labels + 1, len(PLACES))
        self.width = int(np.prod(self._shape))
        self._has_rare_names = False
        self._hold({}, [])

    def __getstate__(self) -> dict[str, Any]:
        """As on disk, nothing that describes a single text is kept."""
        return vars(self) | {"_block_of": {}, "_in_block": {}, "_n_records": {}, "is_loaded": True}

    def __contains__(self, name: Words) -> bool:
        return _digest(_spelled(name)) in self._usage

    def fit(
        self, corpus: Sequence[Passage], records: Iterable[Words], uncounted: Iterable[Words] = ()
    ) -> None:
        """Count how the names of a corpus are labelled.

        corpus: The passages that the network will learn, in the order of their file.
        records: The whole texts that they were cut from. Copies of one count once.
        uncounted: Other texts that the network will learn, whose labels stay out of the counts.
        """
        names = (p.words[start:end] for p in corpus for start, end in _entities(p))
        sizes = {_digest(_spelled(n)): len(n) for n in names if len(n) <= MAX_WORDS_IN_NAME}
        self._hold({name: Counter() for name in sizes}, sizes.values())
        n_records = Counter(
            name
            for record in set(map(_spelled, records))
            for name in {name for _, _, name in self._find(record)}
        )
        common = [name for name in sizes if n_records[name] >= FEWEST_RECORDS]
        self._hold({name: Counter() for name in common}, map(sizes.__getitem__, common))
        self._n_records = {name: n_records[name] for name in common}
        for i, passage in enumerate(corpus):
            text = _digest(_spelled(passage.words))
            block = self._block_of.setdefault(text, i * N_BLOCKS // len(corpus))
            for name, label in self._mentions(passage):
                self._usage[name][label] += 1
                self._in_block[block, name][label] += 1
        for words in uncounted:
            self._block_of.setdefault(_digest(_spelled(words)), N_BLOCKS)

    def expects(self, words: Words) -> bool:
        return _digest(_spelled(words)) in self._block_of

    def features(self, words: Words, hold_out: bool) -> NDArray[np.float32]:
        """For each word, label and place in a name, the share of its mentions with that label.

        They are given twice: for all the names in the text, and for the longest without overlap.
        """
        words = _spelled(words)
        block = self._block_of.get(_digest(words), N_BLOCKS) if hold_out else N_BLOCKS
        matches = []
        for start, end, name in self._find(words):
            # A new text cannot be one of the records that let a name in, so nor may this one.
            if block < N_BLOCKS and self._n_records[name] == FEWEST_RECORDS:
                continue
            labels = self._usage[name] - self._in_block.get((block, name), Counter())
            # A name that only the held-out block labels would give that label away.
            if labels.keys() - {OUTSIDE}:
                matches.append(_Match(start, end, labels))
        shares = np.zeros((len(words), *self._shape), dtype=np.float32)
        for view, chosen in enumerate((matches, _longest(matches))):
            for start, end, labels in chosen:
                places = [FIRST, *[MIDDLE] * (end - start - 2), LAST] if end > start + 1 else ALONE
                for label, count in labels.items():
                    cells = (np.arange(start, end), view, label, places)
                    shares[cells] = shares[cells].clip(min=count / (labels.total() + SMOOTHING))
        return SCALE * shares.reshape(len(words), self.width)

    def drop_rare_names(self) -> int:
        """For a lexicon that was stored with all its names. Returns how many have gone.

        It has no count of records, so the count of mentions stands in.
        """
        if not self._has_rare_names:
            return 0
        rare = [name for name, labels in self._usage.items() if labels.total() < FEWEST_RECORDS]
        for name in rare:
            del self._usage[name]
        self._has_rare_names = False
        return len(rare)

    def to_disk(self, file: Path) -> None:
        labels = range(self._shape[1])
        saved = {
            "lengths": self._lengths,
            "has_rare_names": self._has_rare_names,
            "names": {name: [self._usage[name][i] for i in labels] for name in sorted(self._usage)},
        }
        file.write_text(json.dumps(saved), encoding="utf-8")

    def from_disk(self, file: Path) -> None:
        labels = range(self._shape[1])
        try:
            saved = json.loads(file.read_bytes())
            if isinstance(saved, list):
                saved = _from_readable_names(saved)
            usage = {
                name: Counter(dict(zip(labels, map(int, counts), strict=True)))
                for name, counts in saved["names"].items()
            }
            self._hold(usage, saved["lengths"])
            self._has_rare_names = saved["has_rare_names"]
        except (FileNotFoundError, ValueError, TypeError, KeyError) as error:
            raise NoisyNerError(
                f"{file} is missing or damaged ({error}). Copy the pipeline again."
            ) from error
        self.is_loaded = True

    def _hold(self, usage: Usage, lengths: Iterable[int]) -> None:
        self._usage = usage
        # Not the digests of the names' beginnings, which would give a name away word by word.
        self._lengths = sorted(set(lengths))
        self._block_of: dict[Digest, int] = {}
        self._in_block: dict[tuple[int, Digest], Counter[int]] = defaultdict(Counter)
        self.is_loaded = self._has_rare_names = False

    def _find(self, spelled: Words) -> Iterator[tuple[int, int, Digest]]:
        for length in self._lengths:
            for start in range(len(spelled) - length + 1):
                if (name := _digest(spelled[start : start + length])) in self._usage:
                    yield start, start + length, name

    def _mentions(self, passage: Passage) -> Iterator[tuple[Digest, int]]:
        """Each name that the labels judge by itself: it is known, and no part of an entity."""
        entities = _entities(passage)
        is_known = passage.allowed.sum(axis=1) == 1
        continues = [*is_inside(passage.certain_tags).tolist(), False]
        for start, end, name in self._find(_spelled(passage.words)):
            if is_known[start:end].all() and not (continues[start] or continues[end]):
                yield name, entities.get((start, end), OUTSIDE)


def _from_readable_names(rows: list[tuple[Words, list[int]]]) -> dict[str, Any]:
    """The first release stored each name's words, and left no name out."""
    return {
        "lengths": [len(name) for name, _ in rows],
        "has_rare_names": True,
        "names": {_digest(name): counts for name, counts in rows},
    }


def _spelled(words: Words) -> Words:
    return tuple(map(spelling, words))


def _digest(spelled: Words) -> Digest:
    # No spelled word holds a line break.
    return blake2b("\n".join(spelled).encode(), digest_size=8).hexdigest()


def _entities(passage: Passage) -> dict[tuple[int, int], int]:
    tags = passage.certain_tags
    return {(start, end): int(tags[start] + 1) // 2 for start, end in tag_runs(tags)}


def _longest(matches: Iterable[_Match]) -> Iterator[_Match]:
    taken: set[int] = set()
    for match in sorted(matches, key=lambda match: (match.start - match.end, match.start)):
        if taken.isdisjoint(span := range(match.start, match.end)):
            taken.update(span)
            yield match
