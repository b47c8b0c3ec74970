"""Docs from texts with their labels in place, as `tests.corpus.support.shown` writes them."""

import re

from spacy_noisyner.corpus.account import Account
from spacy_noisyner.corpus.docs import build_doc
from spacy_noisyner.corpus.records import Mark, Place, Record
from tests.corpus.support import language


def marked(written, lang="en"):
    """`[gout|DISEASE]` is an entity, `[gout|A|B]` has an open type, and `[gout|?]` is unknown."""
    text, marks = "", []
    for index, part in enumerate(re.split(r"[][]", written)):
        words, *labels = part.split("|") if index % 2 else [part]
        if labels:
            known = tuple(label for label in labels if label != "?")
            marks.append(Mark(len(text), len(text) + len(words), known))
        text += words
    return build_doc(Record(Place("test"), text, marks), language(lang), Account())


def entry(kind, *fields):
    return {
        "kind": kind,
        **dict(zip(["text", "label", "new_text", "new_label"], fields, strict=False)),
    }
