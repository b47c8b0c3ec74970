"""The form of a word that an encoder may see. A Doc always keeps the user's own text."""

import unicodedata

from .labels import is_blank

_PLAIN_MARKS = str.maketrans("“”‘’—–", "\"\"''--")


def normalized(word: str) -> str:
    """In lower case and ordinary width, with plain quotes and dashes, and nothing invisible."""
    shown = (_ordinary_width(char) for char in word if char == " " or not is_blank(char))
    return "".join(shown).translate(_PLAIN_MARKS).lower()


def _ordinary_width(char: str) -> str:
    # NFKC on every character would also turn ℃ into °C, and ² into 2.
    is_variant = unicodedata.decomposition(char).startswith(("<wide>", "<narrow>"))
    return unicodedata.normalize("NFKC", char) if is_variant else char


def text_key(text: str) -> str:
    """Equal for copies of a text, whatever their white space, letter case and letter width."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
