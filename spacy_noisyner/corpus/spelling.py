"""The form in which strings and texts are compared, and the search for strings in that form."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise

import ahocorasick
from spacy.lang.lex_attrs import like_email, like_url
from spacy.tokens import Doc

from .docs import token_edges
from .language import WORD_CHAR

# Typographic quotes and dashes become plain; soft hyphens and zero-width characters go.
_PLAIN = str.maketrans("‘’ʼ“”‐‑‒–—−", "'''\"\"------", "\u00ad\u200b\u2060\ufeff")
_IS_WORD_CHAR = re.compile(WORD_CHAR).match
_NEEDLESS_SPACE = re.compile(f"(?<!{WORD_CHAR}) | (?!{WORD_CHAR})")
# Signs inside a word or a number: IL-2, O'Neill, R&D, 1,25 and 120/80, but not Ankara'da.
_JOINER = re.compile(r"(?<=\w)[-‐‑._&·]\w|(?<=\w)['’][A-Z]|(?<=\d)[,:/]\d")


def spelling(text: str) -> str:
    """`text` with a space only where it parts two words: "L - dopa" becomes "L-dopa"."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    plain = " ".join(text.split())
    if " " not in plain or (plain.isascii() and plain.replace(" ", "").isalnum()):
        return plain
    return _NEEDLESS_SPACE.sub("", plain)


def fold(written: str) -> str:
    """A spelling without its case. Turkish has İ for i and I for ı, so all four are one letter."""
    folded = written.casefold()
    return folded if folded.isascii() else folded.replace("i\u0307", "i").replace("ı", "i")


def label_key(label: str) -> str:
    """Equal for DRUG, drug, "DRUG." and ＤＲＵＧ."""
    return fold(spelling(label)).rstrip(".,;:。")


def usual_labels(counts: Mapping[str, int]) -> dict[str, str]:
    """For each label, the commonest of those that differ from it only as a slip of typing does."""
    usual: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], len(label), label)):
        usual.setdefault(label_key(label), label)
    return {label: usual[label_key(label)] for label in counts}


class FoldedSearch:
    """Finds many strings at once, whatever their case, and their spacing round punctuation."""

    def __init__(self, folded_strings: Iterable[str]) -> None:
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
        for string in folded_strings:
            self._automaton.add_word(string)
        self._automaton.make_automaton()

    def find(self, doc: Doc, text: str, inside_tokens: bool = False) -> list[tuple[int, int, str]]:
        """The start, end and folded string of each place, on whole tokens.

        `text` is the Doc's, which is slow to rebuild. With `inside_tokens`, punctuation parts a
        token too, as in "aspirin(81mg" and "D.".
        """
        if not len(self._automaton):
            return []
        folded, starts, ends = _fold_text(doc, text, inside_tokens)
        return [
            (starts[first], ends[last], folded[first : last + 1])
            for last, size in self._automaton.iter(folded)
            if last in ends and (first := last + 1 - size) in starts
        ]


def _fold_text(
    doc: Doc, text: str, inside_tokens: bool
) -> tuple[str, dict[int, int], dict[int, int]]:
    """The folded text, and its tokens' first and last characters, mapped to edges in `text`."""
    pieces: list[str] = []
    starts: dict[int, int] = {}
    ends: dict[int, int] = {}
    length = previous_end = 0
    after_word = False
    fold_token = _fold_parts if inside_tokens else _fold_whole
    for end, token_end in zip(*token_edges(doc), strict=True):
        for size, folded, starts_word, ends_word in fold_token(text[end:token_end]):
            start, end = end, end + size
            if not folded:
                continue
            if start - previous_end > 1 and text.count("\n", previous_end, start) > 1:
                pieces.append("\n")  # No string holds this, so none runs over a blank line.
                length += 1
            elif after_word and starts_word and start > previous_end:
                pieces.append(" ")
                length += 1
            pieces.append(folded)
            starts[length] = start
            length += len(folded)
            ends[length - 1] = previous_end = end
            after_word = ends_word
    return "".join(pieces), starts, ends


# A token or a part of one: its length, its folded form, and whether that starts and ends a word.
_Part = tuple[int, str, bool, bool]


@lru_cache(maxsize=1 << 17)
def _fold_whole(token: str) -> tuple[_Part]:
    return (_fold_part(token),)


@lru_cache(maxsize=1 << 17)
def _fold_parts(token: str) -> tuple[_Part, ...]:
    if token.isalnum() or like_url(token) or like_email(token):
        return (_fold_part(token),)
    signs = [
        index
        for index, char in enumerate(token)
        if unicodedata.category(char)[0] in "PS" and not _JOINER.match(token, index)
    ]
    cuts = sorted({0, *signs, *(index + 1 for index in signs), len(token)})
    return tuple(_fold_part(token[start:end]) for start, end in pairwise(cuts))


def _fold_part(part: str) -> _Part:
    written = spelling(part)
    return len(part), fold(written), bool(_IS_WORD_CHAR(written)), bool(_IS_WORD_CHAR(written[-1:]))
