"""The stop-word rule. Both networks would learn a term list's `The` or `He`, so SCDL cannot."""

from collections import Counter
from collections.abc import Iterable, Iterator

from spacy.lexeme import Lexeme
from spacy.vocab import Vocab

from ..data.passages import Passage
from ..data.tags import OUTSIDE, tag_runs


def drop_stop_word_entities(passage: Passage, vocab: Vocab) -> Passage:
    allowed = passage.allowed.copy()
    for start, end in _stop_word_entities(passage, vocab):
        allowed[start:end] = False
        allowed[start:end, OUTSIDE] = True
    return Passage(passage.words, allowed)


def count_stop_word_entities(corpus: Iterable[Passage], vocab: Vocab) -> Counter[str]:
    return Counter(
        " ".join(passage.words[start:end])
        for passage in corpus
        for start, end in _stop_word_entities(passage, vocab)
    )


def _stop_word_entities(passage: Passage, vocab: Vocab) -> Iterator[tuple[int, int]]:
    for start, end in tag_runs(passage.certain_tags):
        if all(_is_plain_stop_word(vocab[word]) for word in passage.words[start:end]):
            yield start, end


def _is_plain_stop_word(word: Lexeme) -> bool:
    is_acronym = word.is_upper and len(word.text) > 1
    # Chinese stop lists hold single characters, and many real terms are made of just those.
    has_case = word.text.lower() != word.text.upper()
    return word.is_stop and has_case and not is_acronym and not word.like_num
