"""Rules for the errors that a term list makes every time. Both networks would learn those."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import ClassVar

from spacy.vocab import Vocab

from ..corpus.passages import Passage
from ..corpus.tags import OUTSIDE, Words, is_inside, tag_runs
from .plain_words import calendar_words, is_plain_stop_word

# One or two may be people, such as May and April.
FEWEST_CALENDAR_WORDS = 3
# A type is for dates if this share of its strings have a month, a weekday or a digit in them.
DATE_SHARE = 0.2
LEAST_LEAD = 3


class LabelRule(ABC):
    """Made from the whole training set, it sets some labelled words to O."""

    setting: ClassVar[str]
    finds: ClassVar[str]

    def __init__(self, corpus: Sequence[Passage], vocab: Vocab) -> None:
        self._vocab = vocab

    @abstractmethod
    def find(self, passage: Passage) -> Iterator[tuple[int, int]]:
        """The start and end of each stretch to set to O."""

    def __call__(self, passage: Passage) -> Passage:
        allowed, tags = passage.allowed.copy(), passage.certain_tags
        for start, end in self.find(passage):
            allowed[start:end] = False
            allowed[start:end, OUTSIDE] = True
            if is_inside(tags[end : end + 1]).any():
                # What is left of the entity begins here.
                allowed[end, tags[end] - 1 : tags[end] + 1] = True, False
        return Passage(passage.words, allowed)

    def entities_changed(self, corpus: Sequence[Passage]) -> Counter[Words]:
        changed: Counter[Words] = Counter()
        for passage in corpus:
            firsts = [first for first, _ in self.find(passage)]
            for start, end in tag_runs(passage.certain_tags):
                if any(start <= first < end for first in firsts):
                    changed[passage.words[start:end]] += 1
        return changed


class StopWordRule(LabelRule):
    setting = "stop_word_rule"
    finds = "{:,} entities that are only stop words"

    def find(self, passage: Passage) -> Iterator[tuple[int, int]]:
        for start, end in tag_runs(passage.certain_tags):
            if all(is_plain_stop_word(self._vocab[word]) for word in passage.words[start:end]):
                yield start, end


class CalendarRule(LabelRule):
    """For a type that takes in several months or weekdays, and is not a type for dates."""

    setting = "calendar_rule"
    finds = "{:,} entities that are only a month or a weekday"

    def __init__(self, corpus: Sequence[Passage], vocab: Vocab) -> None:
        super().__init__(corpus, vocab)
        strings: dict[int, set[Words]] = defaultdict(set)
        for passage in corpus:
            tags = passage.certain_tags
            for start, end in tag_runs(tags):
                strings[tags[start]].add(passage.words[start:end])
        calendar = calendar_words(vocab.lang)
        self._wrong: set[tuple[int, Words]] = set()
        for tag, own in strings.items():
            dates = [s for s in own if calendar.intersection(s) or _has_digit(s)]
            lone = [string for string in own if len(string) == 1 and string[0] in calendar]
            n_names = len({word.lower() for (word,) in lone})
            if n_names >= FEWEST_CALENDAR_WORDS and len(dates) < DATE_SHARE * len(own):
                self._wrong.update((tag, string) for string in lone)

    def find(self, passage: Passage) -> Iterator[tuple[int, int]]:
        tags = passage.certain_tags
        for start, end in tag_runs(tags):
            if (tags[start], passage.words[start:end]) in self._wrong:
                yield start, end


class EdgeRule(LabelRule):
    """For a stop word that opens a sentence or trails a name, and is mostly left outside."""

    setting = "edge_rule"
    finds = "the stop words at an edge of {:,} names"

    def __init__(self, corpus: Sequence[Passage], vocab: Vocab) -> None:
        super().__init__(corpus, vocab)
        # By side, type and word: how much more often it is just outside than just inside.
        self._lead: Counter[tuple[str, int, str]] = Counter()
        self._mentions: Counter[Words] = Counter()
        self._seen_mid_sentence: set[Words] = set()
        for passage in corpus:
            words, tags, openers = passage.words, passage.certain_tags, _openers(passage)
            padded = [word.lower() for word in ("", *words, "")]
            for start, end in tag_runs(tags):
                for side, outer, inner in (("first", start, start + 1), ("last", end + 1, end)):
                    self._lead[side, tags[start], padded[outer]] += 1
                    self._lead[side, tags[start], padded[inner]] -= 1
                self._mentions[words[start:end]] += 1
                if start not in openers:
                    self._seen_mid_sentence.add(words[start:end])

    def find(self, passage: Passage) -> Iterator[tuple[int, int]]:
        tags, openers = passage.certain_tags, _openers(passage)
        for start, end in tag_runs(tags):
            name, tag = passage.words[start:end], tags[start]
            if len(name) < 2:
                continue
            may_be_article = start in openers and name not in self._seen_mid_sentence
            if may_be_article and self._is_stray("first", tag, name[0], name[1]):
                yield start, start + 1
            is_usual = self._mentions[name] > max(1, self._mentions[name[:-1]])
            may_trail = name[-1].islower() and not is_usual
            if may_trail and self._is_stray("last", tag, name[-1], name[-2]):
                yield end - 1, end

    def _is_stray(self, side: str, tag: int, edge: str, neighbour: str) -> bool:
        return (
            is_plain_stop_word(self._vocab[edge])
            and neighbour[0].isupper()
            and not is_plain_stop_word(self._vocab[neighbour])
            and self._lead[side, tag, edge.lower()] >= LEAST_LEAD
        )


def _openers(passage: Passage) -> set[int]:
    return {start for start, _ in passage.sentences()}


def _has_digit(string: Words) -> bool:
    return any(map(str.isdigit, "".join(string)))


def rules_for(stop_word_rule: bool, edge_rule: bool, calendar_rule: bool) -> list[type[LabelRule]]:
    """In the order to apply them: trimming `June and` leaves a month."""
    kinds: list[type[LabelRule]] = [StopWordRule, EdgeRule, CalendarRule]
    return list(compress(kinds, (stop_word_rule, edge_rule, calendar_rule)))
