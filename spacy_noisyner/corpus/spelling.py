"""The form in which terms and texts are compared."""

import re
import unicodedata
from functools import lru_cache

from spacy.tokens import Doc

from .docs import token_edges
from .language import WORD_CHAR

# Typographic quotes and dashes become plain; soft hyphens and zero-width characters go.
_PLAIN = str.maketrans("‘’ʼ“”‐‑‒–—−", "'''\"\"------", "\u00ad\u200b\u2060\ufeff")
_IS_WORD_CHAR = re.compile(WORD_CHAR).match
_NEEDLESS_SPACE = re.compile(f"(?<!{WORD_CHAR}) | (?!{WORD_CHAR})")


def spelling(text: str) -> str:
    """`text` with a space only where it parts two words: "L - dopa" becomes "L-dopa"."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    plain = " ".join(text.split())
    return _NEEDLESS_SPACE.sub("", plain) if " " in plain else plain


def needs_its_case(term: str) -> bool:
    """Whether the term is an abbreviation or symbol (US, AIDS, Mg), and in lower case a word."""
    letters = [char for char in term if char.isupper() or char.islower()]
    if len(letters) > 4:
        return False
    # A first capital says nothing in a list typed in title case (Pain), except of a symbol.
    return any(char.isupper() for char in (letters if len(letters) <= 2 else letters[1:]))


def fold_tokens(
    doc: Doc, text: str, before_full_stops: bool
) -> tuple[str, dict[int, int], dict[int, int]]:
    """The text spelled and case-folded as terms are, with the places where a match may start
    and those where it may end, each mapped from an offset in the result to one in `text`.
    """
    pieces: list[str] = []
    starts: dict[int, int] = {}
    ends: dict[int, int] = {}
    length = previous_end = 0
    after_word = False
    for start, end in zip(*token_edges(doc), strict=True):
        folded, starts_word, ends_word = _fold(text[start:end])
        if not folded:
            continue
        if start - previous_end > 1 and text.count("\n", previous_end, start) > 1:
            pieces.append("\n")  # No term holds this, so none runs over a blank line.
            length += 1
        elif after_word and starts_word and start > previous_end:
            pieces.append(" ")
            length += 1
        pieces.append(folded)
        starts[length] = start
        length += len(folded)
        ends[length] = previous_end = end
        if not ends_word and before_full_stops and text[end - 1] == "." and folded[-2:-1].isalnum():
            ends[length - 1] = end - 1
        after_word = ends_word
    return "".join(pieces), starts, ends


@lru_cache(maxsize=1 << 17)
def _fold(token: str) -> tuple[str, bool, bool]:
    """The token as terms are stored, and whether it starts and ends with a letter or digit."""
    written = spelling(token)
    return written.casefold(), bool(_IS_WORD_CHAR(written)), bool(_IS_WORD_CHAR(written[-1:]))
