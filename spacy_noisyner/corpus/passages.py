"""Cutting long documents into passages to train on, never inside an entity."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab

from .docs import STARTS_DOCUMENT_KEY, record_starts
from .labels import CANDIDATES_KEY
from .origin import ORIGIN_KEY, set_origin
from .tags import OUTSIDE, Allowed, Tags, TagSet, Words, visible_words

SENTENCE_ENDS = tuple(".!?。！？\n")
CLAUSE_ENDS = tuple(",;:，；：、")
SENTENCE_BREAK = 3
# In `doc.user_data`: true for each piece of a long record but its first.
CONTINUES_RECORD_KEY = "noisyner_continues_record"


@dataclass(frozen=True, eq=False)
class Passage:
    """Visible words and their labels, as the trainers take them."""

    words: Words
    allowed: Allowed

    def __len__(self) -> int:
        return len(self.words)

    @property
    def certain_tags(self) -> Tags:
        """Each word's tag where its label allows just one, and otherwise O."""
        return np.where(self.allowed.sum(axis=1) == 1, self.allowed.argmax(axis=1), OUTSIDE)

    @property
    def is_outside(self) -> NDArray[np.bool_]:
        """For each word, whether its label is O and nothing else."""
        return self.allowed[:, OUTSIDE] & (self.allowed.sum(axis=1) == 1)

    @property
    def continues(self) -> list[bool]:
        """For each word, whether it can only be inside an entity that began before it."""
        return (~(self.allowed[:, OUTSIDE] | self.allowed[:, 1::2].any(axis=1))).tolist()

    def part(self, start: int, end: int) -> "Passage":
        return Passage(self.words[start:end], self.allowed[start:end])


def sentence_bounds(words: Words) -> list[tuple[int, int]]:
    starts = [i for i in range(1, len(words)) if _strength_of_break(words, i) == SENTENCE_BREAK]
    return list(pairwise([0, *starts, len(words)]))


def to_passages(example: Example, tag_set: TagSet, max_length: int) -> Iterator[Passage]:
    whole = Passage(visible_words(example.predicted), tag_set.allowed(example))
    for start, end in cut_words(whole.words, whole.continues, max_length):
        yield whole.part(start, end)


def split_doc(doc: Doc, max_length: int) -> Iterator[Doc]:
    """The doc in pieces of up to `max_length` tokens, with its labels."""
    if len(doc) <= max_length:
        yield doc
        return
    for start, end in cut_words([token.text for token in doc], continuing_tokens(doc), max_length):
        yield piece_of(doc, start, end)


def continuing_tokens(doc: Doc) -> list[bool]:
    """For each token, whether it is in an entity, or a candidate for one, that began before it."""
    continues = [token.ent_iob_ == "I" for token in doc]
    for span in doc.spans.get(CANDIDATES_KEY, ()):
        continues[span.start + 1 : span.end] = [True] * (len(span) - 1)
    return continues


def piece_of(doc: Doc, start: int, end: int) -> Doc:
    """These tokens with their labels, and the marks that let `whole_records` join them again."""
    labels = [(token.ent_iob, token.ent_type) for token in doc[start:end]]
    piece = unlabelled_copy(doc, start, end)
    piece.from_array(["ENT_IOB", "ENT_TYPE"], cast(Any, np.array(labels, dtype=np.uint64)))
    piece.spans[CANDIDATES_KEY] = [
        Span(piece, span.start - start, span.end - start, span.label_)
        for span in doc.spans.get(CANDIDATES_KEY, ())
        if start <= span.start < end
    ]
    marks = doc.user_data
    piece.user_data[CONTINUES_RECORD_KEY] = start > 0 or marks.get(CONTINUES_RECORD_KEY, False)
    piece.user_data[STARTS_DOCUMENT_KEY] = not start and marks.get(STARTS_DOCUMENT_KEY)
    set_origin(piece, marks.get(ORIGIN_KEY))
    return piece


def whole_records(examples: Iterable[Example]) -> list[Words]:
    """The words of each record, with its pieces joined. A marked document is one record."""
    examples = list(examples)
    starts = record_starts([example.reference for example in examples])
    records: list[list[str]] = []
    for example, is_start in zip(examples, starts, strict=True):
        if not records or (is_start and not example.reference.user_data.get(CONTINUES_RECORD_KEY)):
            records.append([])
        records[-1] += visible_words(example.predicted)
    return list(map(tuple, records))


def unlabelled_copy(
    doc: Doc, start: int = 0, end: int | None = None, vocab: Vocab | None = None
) -> Doc:
    tokens = doc[start : len(doc) if end is None else end]
    vocab = doc.vocab if vocab is None else vocab
    return Doc(vocab, [t.text for t in tokens], [bool(t.whitespace_) for t in tokens])


def cut_words(
    words: Sequence[str], continues: Sequence[bool], max_length: int
) -> Iterator[tuple[int, int]]:
    start = 0
    while len(words) - start > max_length:
        places = range(start + max_length // 4 + 1, start + max_length + 1)
        free = [i for i in places if not continues[i]]
        if free:
            end = max(free, key=lambda i: (_strength_of_break(words, i), i))
        else:
            end = next((i for i in range(places.stop, len(words)) if not continues[i]), len(words))
        yield start, end
        start = end
    if start < len(words):
        yield start, len(words)


def _strength_of_break(words: Sequence[str], place: int) -> int:
    before = words[place - 1]
    # Text that is split by character has the point of 38.5 as a token.
    if before in ".,:" and place > 1 and words[place - 2].isdigit() and words[place].isdigit():
        return 0
    if before.rstrip(" ").endswith(SENTENCE_ENDS):
        return SENTENCE_BREAK
    return 2 if before.endswith(CLAUSE_ENDS) else 1
