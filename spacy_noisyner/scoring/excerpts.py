"""A place in a sentence, with as much around it as a person needs to judge it."""

CONTEXT_CHARACTERS = 120


def excerpt(sentence: str, start: int, end: int) -> list[str]:
    """The text before the place, in it, and after it."""
    return [_clipped(sentence[:start][::-1])[::-1], sentence[start:end], _clipped(sentence[end:])]


def _clipped(text: str) -> str:
    if len(text) <= CONTEXT_CHARACTERS:
        return text
    space = text.rfind(" ", CONTEXT_CHARACTERS * 3 // 4, CONTEXT_CHARACTERS)
    return text[: space + 1 if space > 0 else CONTEXT_CHARACTERS] + "…"
