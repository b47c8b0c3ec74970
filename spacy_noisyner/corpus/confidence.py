"""`span._.confidence`.

spaCy keeps an extension by the span's offsets alone, where it would outlive a change of label. So
the label that a confidence is for is kept beside it.
"""

from collections.abc import Iterable
from typing import Any

from spacy.tokens import Doc, Span

VALUE, LABEL = "confidence", "confidence_label"


def forget_confidences(doc: Doc, but: Iterable[Span] = ()) -> None:
    """Drop the confidence of every span of `doc` but these."""
    kept = {(span.start_char, span.end_char) for span in but}
    for key in list(doc.user_data):
        if isinstance(key, tuple) and key[1:2] in [(VALUE,), (LABEL,)] and key[2:] not in kept:
            del doc.user_data[key]


def _key(name: str, span: Span) -> Any:
    """In spaCy's form for extensions, so that it moves with the span when Docs are joined."""
    return "._.", name, span.start_char, span.end_char


def _get(span: Span) -> float | None:
    label = span.doc.user_data.get(_key(LABEL, span))
    is_stale = label and span.label_ and label != span.label_
    return None if is_stale else span.doc.user_data.get(_key(VALUE, span))


def _set(span: Span, value: float | None) -> None:
    span.doc.user_data.update({_key(VALUE, span): value, _key(LABEL, span): span.label_})


if not Span.has_extension(VALUE):
    Span.set_extension(VALUE, getter=_get, setter=_set)
