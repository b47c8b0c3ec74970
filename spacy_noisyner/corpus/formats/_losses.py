"""What more than one writer cannot hold."""

from functools import cache

import numpy
from spacy.language import Language
from spacy.tokens import Doc

from ..account import Account, Cause
from ..docs import STARTS_DOCUMENT_KEY, token_edges
from ..labels import CANDIDATES_KEY
from ..language import MissingTokenizer, blank_language
from ..records import Place

CONFIDENCE = Cause(
    "lost-confidence", "not written", "span", "the format has no confidence", routine=True
)
KB_ID = Cause("lost-id", "not written", "span", "the format has no IDs", routine=True)
OTHER_ANNOTATION = Cause(
    "lost-annotation",
    "not written",
    "text",
    "only .spacy holds annotation other than entities",
    routine=True,
)
BOUNDARY = Cause(
    "lost-boundary", "not written", "text", "the format has no document boundaries", routine=True
)


def count_confidences(doc: Doc, place: Place, account: Account) -> None:
    if doc.user_data and (count := sum(span._.confidence is not None for span in doc.ents)):
        account.add(CONFIDENCE, place, count=count)


def count_ids(doc: Doc, place: Place, account: Account) -> None:
    if count := sum(bool(span.kb_id) for span in doc.ents):
        account.add(KB_ID, place, count=count)


def count_boundary(doc: Doc, place: Place, account: Account) -> None:
    if doc.user_data.get(STARTS_DOCUMENT_KEY):
        account.add(BOUNDARY, place)


def count_other_annotation(doc: Doc, place: Place, account: Account) -> None:
    names = ["TAG", "POS", "MORPH", "LEMMA", "DEP", "ENT_ID", "SENT_START"]
    columns = doc.to_array([*names])
    # Every Doc's first token starts a sentence.
    columns[:1, -1] = 0
    lost = [
        name
        for name, is_set in zip(names, numpy.any(columns, axis=0).tolist(), strict=True)
        if is_set
    ]
    lost += [f"spans[{key}]" for key, spans in doc.spans.items() if key != CANDIDATES_KEY and spans]
    lost += ["cats"] if doc.cats else []
    if lost:
        account.add(OTHER_ANNOTATION, place, ", ".join(lost))


def has_own_tokens(doc: Doc, text: str) -> bool:
    """Whether a reader, given only the text, would come to other tokens."""
    tokenizer = _language(doc.lang_ or "xx").tokenizer
    return isinstance(tokenizer, MissingTokenizer) or token_edges(tokenizer(text)) != token_edges(
        doc
    )


@cache
def _language(lang: str) -> Language:
    return blank_language(lang)
