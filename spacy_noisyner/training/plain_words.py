"""Words that a capital does not make a name."""

from functools import cache

from babel import Locale, UnknownLocaleError
from spacy.lexeme import Lexeme


def is_plain_stop_word(word: Lexeme) -> bool:
    is_acronym = word.is_upper and len(word.text) > 1
    # Chinese stop lists hold single characters, and many real terms are made of just those.
    has_case = word.text.lower() != word.text.upper()
    return word.is_stop and has_case and not is_acronym and not word.like_num


@cache
def calendar_words(lang: str) -> frozenset[str]:
    """The months and weekdays in full, as the language writes them and in capitals."""
    try:
        locale = Locale.parse(lang)
    except (UnknownLocaleError, ValueError):
        return frozenset()
    names = {
        name
        for unit in (locale.months, locale.days)
        for context in ("format", "stand-alone")
        for name in unit[context]["wide"].values()
    }
    return frozenset(names | {name.upper() for name in names})
