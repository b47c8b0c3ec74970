"""Finds the records and sentences of one corpus in another, whatever their tokens and labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc
from spacy.training import Example

from ..errors import NoisyNerError
from ..log import logger
from .normalization import text_key
from .passages import (
    CONTINUES_RECORD_KEY,
    Passage,
    continuing_tokens,
    piece_of,
    sentence_bounds,
    unlabelled_copy,
)
from .tags import Words, visible_tokens, visible_words

# Fewer words, such as a heading or what an abbreviation cuts off, are in other sentences by chance.
FEWEST_WORDS = 5

Text = TypeVar("Text", Doc, Example)


class Copies:
    """Cuts the texts of a dev set and of a clean set out of training texts.

    With the `corpus` that those come from, in order, it finds a copy across a long record's cuts.
    """

    def __init__(
        self,
        dev: Iterable[Doc | Example] = (),
        clean: Iterable[Passage] = (),
        corpus: Sequence[Doc | Example] = (),
    ) -> None:
        texts = (visible_words(_reference(each)) for each in dev)
        originals = [words[start:end] for words in texts for start, end in _parts(words)]
        parts = (passage.part(*place) for passage in clean for place in _parts(passage.words))
        # A clean text with unknown words cannot stand in for its copy.
        originals += [part.words for part in parts if not part.allowed.all(axis=1).any()]
        self._keys: set[str] = set()
        # Of the keys that count inside a record too, by their first characters.
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for words in filter(None, originals):
            self._keys.add(key := "".join(map(text_key, words)))
            if len(words) >= FEWEST_WORDS:
                self._lengths[key[:FEWEST_WORDS]].add(len(key))
        self._in_piece: dict[Words, NDArray[np.bool_]] = {}
        for pieces in _cut_records(corpus) if self._keys else ():
            copied = self._find(tuple(chain(*pieces)))
            masks = np.split(copied, np.cumsum(list(map(len, pieces)))[:-1])
            self._in_piece |= {p: mask for p, mask in zip(pieces, masks, strict=True) if mask.any()}

    def cut_from(self, passage: Passage) -> list[Passage]:
        """The stretches between the copies."""
        if not self._keys:
            return [passage]
        stretches = _between(self._find(passage.words), passage.continues)
        return [passage.part(start, end) for start, end in stretches]

    def are_in(self, doc: Doc) -> bool:
        return bool(self._keys and self._find(visible_words(doc)).any())

    def cut_from_doc(self, doc: Doc) -> list[Doc]:
        if not (found := self._find(visible_words(doc))).any():
            return [doc]
        copied = np.zeros(len(doc), dtype=bool)
        copied[[token.i for token in visible_tokens(doc)]] = found
        pieces = (piece_of(doc, *place) for place in _between(copied, continuing_tokens(doc)))
        return list(filter(visible_words, pieces))

    def _find(self, words: Words) -> NDArray[np.bool_]:
        if words in self._in_piece:
            return self._in_piece[words]
        keys = list(map(text_key, words))
        text = "".join(keys)
        copied = np.full(len(words), text in self._keys)
        word_at = {offset: i for i, offset in enumerate(accumulate(map(len, keys), initial=0))}
        for start, first in word_at.items():
            for length in self._lengths.get(text[start : start + FEWEST_WORDS], ()):
                if start + length in word_at and text[start : start + length] in self._keys:
                    copied[first : word_at[start + length]] = True
        return copied


def without_dev_copies(
    corpus: Sequence[Text], dev: Sequence[Doc | Example], name: str = "training set"
) -> list[Text]:
    """The corpus with the dev set's records and sentences cut out, which the log counts.

    corpus: Docs or Examples, in the order of their file. A text without a copy is kept as it is.
    dev: The texts that will score the model.
    name: What to call the corpus in messages.
    """
    if not (corpus and dev):
        return list(corpus)
    copies = Copies(dev, corpus=corpus)
    left: list[Text] = []
    n_left_out = []
    for text in corpus:
        pieces = copies.cut_from_doc(doc := _reference(text))
        if pieces and pieces[0] is doc:
            left.append(text)
            continue
        left += [p if isinstance(text, Doc) else Example(unlabelled_copy(p), p) for p in pieces]
        n_left_out.append(len(visible_words(doc)) - sum(len(visible_words(p)) for p in pieces))
    if not left:
        raise NoisyNerError(
            f"The dev set has every text of the {name}, so its scores would mean nothing. Keep "
            "other texts for dev, or leave the dev set out."
        )
    if n_left_out:
        logger.info(
            f"Dev sentences are also in {len(n_left_out):,} of the {name}'s {len(corpus):,} texts. "
            f"Those {sum(n_left_out):,} words are left out of training."
        )
    return left


def _reference(text: Doc | Example) -> Doc:
    return text.reference if isinstance(text, Example) else text


def _parts(words: Words) -> set[tuple[int, int]]:
    return {(0, len(words)), *sentence_bounds(words)}


def _cut_records(corpus: Sequence[Doc | Example]) -> Iterator[list[Words]]:
    records: list[list[Doc]] = []
    for doc in map(_reference, corpus):
        if not (records and doc.user_data.get(CONTINUES_RECORD_KEY)):
            records.append([])
        records[-1].append(doc)
    return (list(map(visible_words, pieces)) for pieces in records if len(pieces) > 1)


def _between(copied: NDArray[np.bool_], continues: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """The stretches that are no copy. An entity that reaches into a copy goes with it."""
    units = np.cumsum(np.logical_not(continues))
    start = 0
    for is_copy, words in groupby(np.isin(units, units[copied]).tolist()):
        end = start + len(list(words))
        if not is_copy:
            yield start, end
        start = end
