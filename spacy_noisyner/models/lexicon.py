"""The training set's names, as features for a head: how each string in a text is usually labelled.

A network that was shown a text's own labels this way would learn only to copy them. So the
training set is cut into blocks, and a text of one block is described by the labels of the others.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..corpus.passages import Passage
from ..corpus.spelling import spelling
from ..corpus.tags import OUTSIDE, Words, is_inside, tag_runs
from ..errors import NoisyNerError

# Each is a run of neighbours, since the passages of one document share their rare names.
N_BLOCKS = 10
MAX_WORDS_IN_NAME = 32
FIRST, MIDDLE, LAST, ALONE = PLACES = range(4)
# A name labelled once in one mention has a share of 2/3, and a common one nearly 1.
SMOOTHING = 0.5
# Brings a few sparse features up to the weight of an encoder's hundreds.
SCALE = 3.0
# For each name, how many of its mentions have each label, counted from 1, or have none (0).
Usage = dict[Words, Counter[int]]


class _Match(NamedTuple):
    start: int
    end: int
    labels: Counter[int]


class Lexicon:
    def __init__(self, n_labels: int) -> None:
        self._shape = (2, n_labels + 1, len(PLACES))
        self.width = int(np.prod(self._shape))
        self.is_loaded = False
        self._hold({})

    def fit(self, corpus: Sequence[Passage], uncounted: Iterable[Words] = ()) -> None:
        """The network will learn the `uncounted` texts too, whose labels stay out of this."""
        corpus = [Passage(_spelled(passage.words), passage.allowed) for passage in corpus]
        names = (p.words[start:end] for p in corpus for start, end in _entities(p))
        self._hold({name: Counter() for name in names if len(name) <= MAX_WORDS_IN_NAME})
        for i, passage in enumerate(corpus):
            block = self._block_of.setdefault(passage.words, i * N_BLOCKS // len(corpus))
            for name, label in self._mentions(passage):
                self._usage[name][label] += 1
                self._in_block[block, name][label] += 1
        for words in uncounted:
            self._block_of.setdefault(_spelled(words), N_BLOCKS)

    def expects(self, words: Words) -> bool:
        return _spelled(words) in self._block_of

    def features(self, words: Words, hold_out: bool) -> NDArray[np.float32]:
        """For each word, label and place in a name, the share of its mentions with that label.

        They are given twice: for all the names in the text, and for the longest without overlap.
        """
        words = _spelled(words)
        block = self._block_of.get(words) if hold_out else None
        matches = []
        for start, end in self._find(words):
            name = words[start:end]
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

    def to_disk(self, file: Path) -> None:
        """The blocks are not saved, since they hold the training set's text."""
        labels = range(self._shape[1])
        rows = [[name, [counts[i] for i in labels]] for name, counts in self._usage.items()]
        file.write_text(json.dumps(rows, ensure_ascii=False), encoding="utf-8")

    def from_disk(self, file: Path) -> None:
        labels = range(self._shape[1])
        try:
            usage = {
                tuple(name): Counter(dict(zip(labels, map(int, counts), strict=True)))
                for name, counts in json.loads(file.read_bytes())
            }
        except (FileNotFoundError, ValueError, TypeError) as error:
            raise NoisyNerError(
                f"{file} is missing or damaged ({error}). Copy the pipeline again."
            ) from error
        self._hold(usage)
        self.is_loaded = True

    def _hold(self, usage: Usage) -> None:
        self._usage = usage
        self._beginnings = {name[:n] for name in usage for n in range(1, len(name) + 1)}
        self._block_of: dict[Words, int] = {}
        self._in_block: dict[tuple[int | None, Words], Counter[int]] = defaultdict(Counter)

    def _find(self, words: Words) -> Iterator[tuple[int, int]]:
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                if (string := words[start:end]) not in self._beginnings:
                    break
                if string in self._usage:
                    yield start, end

    def _mentions(self, passage: Passage) -> Iterator[tuple[Words, int]]:
        """Each name that the labels judge by itself: it is known, and no part of an entity."""
        entities = _entities(passage)
        is_known = passage.allowed.sum(axis=1) == 1
        continues = [*is_inside(passage.certain_tags).tolist(), False]
        for start, end in self._find(passage.words):
            if is_known[start:end].all() and not (continues[start] or continues[end]):
                yield passage.words[start:end], entities.get((start, end), OUTSIDE)


def _spelled(words: Words) -> Words:
    return tuple(map(spelling, words))


def _entities(passage: Passage) -> dict[tuple[int, int], int]:
    tags = passage.certain_tags
    return {(start, end): int(tags[start] + 1) // 2 for start, end in tag_runs(tags)}


def _longest(matches: Iterable[_Match]) -> Iterator[_Match]:
    taken: set[int] = set()
    for match in sorted(matches, key=lambda match: (match.start - match.end, match.start)):
        if taken.isdisjoint(span := range(match.start, match.end)):
            taken.update(span)
            yield match
