"""The form in which terms and texts are compared."""

import re
import unicodedata

from ..language import WORD_CHAR

# Typographic quotes and dashes become plain; soft hyphens and zero-width characters go.
_PLAIN = str.maketrans("‘’ʼ“”‐‑‒–—−", "'''\"\"------", "\u00ad\u200b\u2060\ufeff")
_NEEDLESS_SPACE = re.compile(f"(?<!{WORD_CHAR}) | (?!{WORD_CHAR})")


def spelling(text: str) -> str:
    """`text` with a space only where it parts two words: "L - dopa" becomes "L-dopa"."""
    plain = " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).split())
    return _NEEDLESS_SPACE.sub("", plain) if " " in plain else plain


def needs_its_case(term: str) -> bool:
    """Whether the term is an abbreviation or symbol (US, AIDS, Mg), and in lower case a word."""
    letters = [char for char in term if char.isupper() or char.islower()]
    if len(letters) > 4:
        return False
    # A first capital says nothing in a list typed in title case (Pain), except of a symbol.
    return any(char.isupper() for char in (letters if len(letters) <= 2 else letters[1:]))
