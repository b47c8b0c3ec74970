"""Keeps spaCy's rule-based tokenizer linear in the length of a text.

It takes one affix at a time off a word, and searches the whole rest for the next, so a line of
10,000 "=" takes most of a minute. The remedy is all in the patterns, which spaCy saves with a
pipeline: one that has no component of ours needs none of this code to load.
"""

import re
from collections.abc import Callable
from typing import Any, Self, cast

from spacy.language import Language
from spacy.tokenizer import Tokenizer

# A run of punctuation that is longer than any ruler or affix comes off whole.
_GUARDS = {
    "prefix_search": (r"\A[\W_]{100,}|\A", "search"),
    "suffix_search": (
        r"(?<![\W_])(?<!['’][sS])(?:['’][sS]|[\W_]){100,}\Z|(?![\s\S]{100})",
        "search",
    ),
    "url_match": (r"(?![\s\S]{2000})", "match"),
}
_FLAGS = re.compile(r"\A\(\?[aiLmsux]+\)")


def keep_tokenizer_linear(nlp: Language) -> None:
    """Any tokenizer but spaCy's rule-based one is left as it is."""
    if type(nlp.tokenizer) is Tokenizer:
        old = cast(Any, nlp.tokenizer)
        nlp.tokenizer = LinearTokenizer(
            old.vocab,
            old.rules,
            infix_finditer=old.infix_finditer,
            token_match=old.token_match,
            faster_heuristics=old.faster_heuristics,
            max_cache_size=old.max_cache_size,
            **_guarded(old),
        )


class LinearTokenizer(Tokenizer):
    """Also guards the patterns that it loads, since a saved pipeline replaces those it has."""

    def from_bytes(self, bytes_data: bytes, **kwargs: Any) -> Self:
        super().from_bytes(bytes_data, **kwargs)
        for name, function in _guarded(self).items():
            if function != getattr(self, name):
                setattr(self, name, function)
        return self


def _guarded(tokenizer: Tokenizer) -> dict[str, Callable | None]:
    functions = {name: getattr(tokenizer, name) for name in _GUARDS}
    for name, (guard, method) in _GUARDS.items():
        regex = getattr(functions[name], "__self__", None)
        if isinstance(regex, re.Pattern) and not regex.pattern.startswith(guard):
            pattern = f"{guard}(?:{_FLAGS.sub('', regex.pattern)})"
            functions[name] = getattr(re.compile(pattern, regex.flags), method)
    return functions
