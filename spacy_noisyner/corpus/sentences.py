"""The sentences of a record, for a person to read or a test to resample."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from spacy.pipeline import Sentencizer
from spacy.tokens import Doc

from .copies import FEWEST_WORDS
from .passages import cut_words

# Most corpora have a sentence a record, which rules would only split at the wrong full stops.
LONGEST_WHOLE_RECORD = 60
LONGEST_SENTENCE = 100

_SENTENCIZER = Sentencizer()


def sentence_ranges(
    doc: Doc, entities: Iterable[tuple[int, int]], longest_whole: int = LONGEST_WHOLE_RECORD
) -> Iterator[tuple[int, int]]:
    """Token ranges that cover `doc`, and cut none of the ranges in `entities`."""
    if len(doc) <= longest_whole:
        yield 0, len(doc)
        return
    words = [token.text for token in doc]
    continues = [False] * len(doc)
    for start, end in entities:
        continues[start + 1 : end] = [True] * (end - start - 1)
    (begins,) = _SENTENCIZER.predict([doc])
    edges = [0]
    for i in range(1, len(doc) - FEWEST_WORDS + 1):
        is_break = begins[i] or "\n\n" in words[i - 1].replace("\r", "")
        # Text that is split by character has the point of 38.5 as a token.
        is_decimal = words[i].isdigit() and doc[i - 1].text_with_ws == "."
        if is_break and not (continues[i] or is_decimal) and i - edges[-1] >= FEWEST_WORDS:
            edges.append(i)
    for start, end in pairwise([*edges, len(doc)]):
        for first, last in cut_words(words[start:end], continues[start:end], LONGEST_SENTENCE):
            yield start + first, start + last
