"""How a Doc holds each state of a label.

An entity is in `doc.ents`, and a token outside any entity is O. An unknown token has a missing
tag. An entity of open type has missing tags, and one span for each candidate type in
`doc.spans[CANDIDATES_KEY]`.
"""

import unicodedata

CANDIDATES_KEY = "noisyner_candidates"


def is_blank(text: str) -> bool:
    """Whether `text` shows nothing: only white space, control and zero-width characters."""
    if text.isalnum():
        return False
    return all(char.isspace() or unicodedata.category(char) in ("Cc", "Cf") for char in text)
