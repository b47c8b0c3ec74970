"""The kind of source that made a text's labels. Nothing else is recorded of it."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, get_args

from spacy.tokens import Doc

Origin = Literal["terms", "llm"]

# In `doc.user_data`.
ORIGIN_KEY = "noisyner_origin"


def origin_of(docs: Iterable[Doc]) -> Origin | None:
    """The kind of source behind more than half of the words.

    A text has none if none was recorded, or if different kinds voted on it.
    """
    words: Counter[Origin | None] = Counter()
    for doc in docs:
        words[as_origin(doc.user_data.get(ORIGIN_KEY))] += len(doc)
    return next((origin for origin, count in words.items() if 2 * count > words.total()), None)


def as_origin(value: object) -> Origin | None:
    """A user's file may have anything under our key."""
    return next((origin for origin in get_args(Origin) if origin == value), None)


def set_origin(doc: Doc, origin: Origin | None) -> None:
    if origin:
        doc.user_data[ORIGIN_KEY] = origin
    else:
        doc.user_data.pop(ORIGIN_KEY, None)
