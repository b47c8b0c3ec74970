"""A language's months and weekdays."""

from functools import cache

from babel import Locale, UnknownLocaleError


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
