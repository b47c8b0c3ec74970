"""Between marks on characters and labels on a Doc's tokens."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import cast

import numpy
from spacy.attrs import ENT_IOB, IDX, LENGTH, ORTH, SPACY
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import get_words_and_spaces
from spacy.vocab import Vocab

from .account import Account, Cause
from .confidence import forget_confidences
from .labels import CANDIDATES_KEY
from .origin import set_origin
from .records import Mark, Place, Record, show

# In `doc.user_data`: true for the first sentence after a document boundary.
STARTS_DOCUMENT_KEY = "noisyner_starts_document"
# In `doc.user_data`: the record's meta, as a JSON string, since msgpack cannot hold all of JSON.
META_KEY = "noisyner_meta"
# In `doc.user_data`: the offsets at which tokens were split to fit the labels.
CUTS_KEY = "noisyner_cuts"

TOKEN_SPLIT = Cause(
    "token-split", "repaired", "span", "a span's edge is inside a token, so the token is split"
)


def tokenise(record: Record, nlp: Language) -> Doc:
    """The record's text on its own tokens, or else on those of `nlp`."""
    if record.doc is not None:
        return record.doc
    if record.tokens is None:
        doc = _doc_of_whole_text(record, nlp)
    else:
        doc = _doc_from_tokens(nlp.vocab, record.text, record.tokens)
    if record.meta:
        doc.user_data[META_KEY] = json.dumps(record.meta)
    if record.cuts:
        doc.user_data[CUTS_KEY] = record.cuts
    if record.starts_document:
        doc.user_data[STARTS_DOCUMENT_KEY] = True
    return doc


def record_starts(docs: Sequence[Doc]) -> list[bool]:
    """Which docs begin a record: every one, unless some are marked as beginning a document."""
    # A mark at the top of a file is only its header.
    marks = [bool(doc.user_data.get(STARTS_DOCUMENT_KEY)) for doc in docs[1:]]
    return [True, *marks] if any(marks) else [True] * len(docs)


def build_doc(record: Record, nlp: Language, account: Account) -> Doc:
    doc = tokenise(record, nlp)
    set_origin(doc, record.origin)
    # Left alone, a stored Doc keeps its entity IDs and blocked tokens.
    if record.doc is not None and record.complete and record.marks == marks_of(doc):
        return doc
    doc = split_tokens(doc, record.marks, record.place, account)
    set_marks(doc, record.marks, record.complete)
    return doc


def split_tokens(doc: Doc, marks: Sequence[Mark], place: Place, account: Account) -> Doc:
    """`doc`, or a copy of its text with more tokens, so that each entity fills whole tokens."""
    cutting = [mark for mark in marks if mark.labels and doc.char_span(*mark[:2]) is None]
    if not cutting:
        return doc
    starts, ends = token_edges(doc)
    text = doc.text
    for mark in cutting:
        account.add(TOKEN_SPLIT, mark.place or place, text[mark.start : mark.end])
    cuts = sorted({edge for mark in cutting for edge in mark[:2]})
    tokens = [
        piece
        for start, end in zip(starts, ends, strict=True)
        for piece in pairwise(
            [start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end]
        )
    ]
    copy = _doc_from_tokens(doc.vocab, text, tokens)
    copy.user_data, copy.cats = doc.user_data, doc.cats
    new_cuts = {start for start, _ in tokens} - {*starts}
    copy.user_data[CUTS_KEY] = sorted({*doc.user_data.get(CUTS_KEY, ()), *new_cuts})
    return copy


def model_input(
    doc: Doc, start: int = 0, end: int | None = None, vocab: Vocab | None = None
) -> Doc:
    """An unlabelled copy of `doc[start:end]` to score a model on.

    Tokens that were split to fit the labels are whole again, or they would give the edges away.
    """
    cuts = set(doc.user_data.get(CUTS_KEY, ()))
    words: list[str] = []
    spaces: list[bool] = []
    for token in doc[start : len(doc) if end is None else end]:
        is_rest = token.idx in cuts and bool(words) and not spaces[-1]
        if is_rest:
            words[-1] += token.text
            spaces[-1] = bool(token.whitespace_)
        else:
            words.append(token.text)
            spaces.append(bool(token.whitespace_))
    return Doc(doc.vocab if vocab is None else vocab, words, spaces)


def set_marks(doc: Doc, marks: Sequence[Mark], complete: bool = True) -> None:
    """Replace the labels of `doc`. Each mark takes all the tokens that it touches."""
    forget_confidences(doc)
    entities, candidates = [], []
    unknown: set[int] = set()
    for mark in marks:
        touched = cast(Span, doc.char_span(mark.start, mark.end, alignment_mode="expand"))
        first, last = touched.start, touched.end
        spans = [Span(doc, first, last, label, kb_id=mark.kb_id) for label in mark.labels]
        if len(spans) == 1:
            entities += spans
            if mark.confidence is not None:
                spans[0]._.confidence = mark.confidence
        else:
            candidates += spans
            unknown.update(range(first, last))
    if unknown:
        unknown.difference_update(*(range(span.start, span.end) for span in entities))
    # spaCy would pass an old entity's IDs on to a new one on the same tokens.
    for token in (token for span in doc.ents for token in span):
        token.ent_id = token.ent_kb_id = 0
    missing = [doc[index : index + 1] for index in unknown]
    doc.set_ents(entities, missing=missing, default="outside" if complete else "missing")
    if candidates:
        doc.spans[CANDIDATES_KEY] = candidates
    elif CANDIDATES_KEY in doc.spans:
        del doc.spans[CANDIDATES_KEY]


def marks_of(doc: Doc) -> list[Mark]:
    """Every label of `doc` but O, in order, with no two on the same token."""
    marks = []
    for span in doc.ents:
        confidence = span._.confidence if doc.user_data else None
        confidence = None if confidence is None else float(confidence)
        edges = span.start_char, span.end_char
        marks.append(Mark(*edges, (span.label_,), confidence=confidence, kb_id=span.kb_id_))
    missing = doc.to_array(ENT_IOB) == 0
    if missing.any():
        open_types: dict[tuple[int, int], list[Span]] = defaultdict(list)
        for span in doc.spans.get(CANDIDATES_KEY, ()):
            open_types[span.start, span.end].append(span)
        starts, ends = token_edges(doc)
        for (first, last), spans in open_types.items():
            if first < last and missing[first:last].all():
                labels = tuple(sorted({span.label_ for span in spans}))
                marks.append(Mark(starts[first], ends[last - 1], labels, kb_id=spans[0].kb_id_))
                missing[first:last] = False
        for first, last in runs(missing):
            marks.append(Mark(starts[first], ends[last - 1]))
    return sorted(marks, key=lambda mark: mark[:3])


def token_edges(doc: Doc) -> tuple[list[int], list[int]]:
    """The character offsets at which the tokens start, and those at which they end."""
    starts, lengths = doc.to_array([IDX, LENGTH]).T
    return starts.tolist(), (starts + lengths).tolist()


def words_of(doc: Doc) -> list[str]:
    """Each token's text, several times faster than by way of Token objects."""
    return list(map(doc.vocab.strings.__getitem__, doc.to_array(ORTH).tolist()))


def text_of(doc: Doc) -> str:
    """`doc.text`, also several times faster."""
    spaces = doc.to_array(SPACY).tolist()
    return "".join([word + " " * space for word, space in zip(words_of(doc), spaces, strict=True)])


def runs(mask: numpy.ndarray) -> list[list[int]]:
    """The start and end of each run of true values."""
    return numpy.flatnonzero(numpy.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()


def _doc_of_whole_text(record: Record, nlp: Language) -> Doc:
    """Some tokenizers, such as Korean's, drop white space, which would move every offset."""
    doc = nlp.make_doc(record.text)
    if len(record.text) == (doc[-1].idx + len(doc[-1].text_with_ws) if len(doc) else 0):
        return doc
    try:
        return Doc(doc.vocab, *get_words_and_spaces(words_of(doc), record.text))
    except ValueError:
        raise record.place.error(
            f"the tokenizer changes the text {show(record.text)}. Use one that keeps it."
        ) from None


def _doc_from_tokens(vocab: Vocab, text: str, tokens: Sequence[tuple[int, int]]) -> Doc:
    """What lies between tokens, beyond one space, becomes a token too: the text stays whole."""
    words: list[str] = []
    spaces: list[bool] = []
    position = 0
    for start, end in [*tokens, (len(text), len(text))]:
        if position < start and words and text[position] == " ":
            spaces[-1] = True
            position += 1
        for word in (text[position:start], text[start:end]):
            if word:
                words.append(word)
                spaces.append(False)
        position = end
    return Doc(vocab, words=words, spaces=spaces)
