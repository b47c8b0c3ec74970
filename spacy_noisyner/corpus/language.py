"""Pipelines by language code or name, and what their scripts mean for word boundaries."""

import re
from dataclasses import dataclass
from typing import Any, cast

import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ..errors import NoisyNerError
from .tokenizer import keep_tokenizer_linear

_UNSPACED_LANGUAGES = ("zh", "ja", "th")
# Thai, kana and Han: scripts in which a word may end anywhere.
_UNSPACED = "\u0e00-\u0e7f\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_UNSPACED_CHAR = re.compile(f"[{_UNSPACED}]")
# A letter or digit of a script that puts spaces between words.
WORD_CHAR = f"[^\\W_{_UNSPACED}]"
_INSIDE_WORD = re.compile(f"(?<={WORD_CHAR})(?={WORD_CHAR})")


def blank_language(lang: str) -> Language:
    """A pipeline that only tokenises. Chinese is split by character."""
    try:
        language = spacy.util.get_lang_class(lang)
    except (ImportError, AttributeError, ValueError, TypeError):
        raise NoisyNerError(
            f"Unknown language {lang!r}. Use a code that spaCy knows, such as en, de or zh, "
            "or xx for any language that puts spaces between words."
        ) from None
    # Each Language imports the components of every installed plugin, and with them transformers.
    plugins = spacy.util.registry._entry_point_factories
    plugins.entry_points = False
    try:
        nlp = language()
    except ImportError as error:
        missing = MissingTokenizer(f"The tokenizer for {lang!r} needs another package: {error}")
        nlp = language(create_tokenizer=lambda nlp: missing)
    finally:
        plugins.entry_points = True
    keep_tokenizer_linear(nlp)
    if isinstance(nlp.tokenizer, Tokenizer):
        # spaCy keeps the first 10,000 words it meets, and splits all the others afresh each time.
        cast(Any, nlp.tokenizer).max_cache_size = 500_000
    return nlp


@dataclass
class MissingTokenizer:
    """Fails only when it is used, which it is not for a file that has its own tokens."""

    message: str

    def __call__(self, text: str) -> Doc:
        raise NoisyNerError(self.message)


def load_pipeline(name_or_path: str) -> Language:
    try:
        nlp = spacy.load(name_or_path)
    except NoisyNerError:
        raise
    except Exception as error:  # A damaged folder fails in whichever library reads the part.
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise NoisyNerError(
            f"Cannot load the pipeline {name_or_path!r}: {reason}. Give the folder that holds "
            "its config.cfg, such as DIR/model-best, or the name of an installed pipeline."
        ) from error
    keep_tokenizer_linear(nlp)
    return nlp


def token_gap(lang: str) -> str:
    """What stands between tokens when a file gives tokens and no text."""
    return "" if lang in _UNSPACED_LANGUAGES else " "


def looks_unspaced(text: str) -> bool:
    """Whether `text` is mostly in a script without spaces between words, such as Chinese."""
    return 2 * len(_UNSPACED_CHAR.findall(text)) > len("".join(text.split()))


def cuts_word(text: str, offset: int) -> bool:
    return _INSIDE_WORD.match(text, offset) is not None
