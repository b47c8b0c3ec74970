"""Rules for the errors that a term list makes every time. Both networks would learn those."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import ClassVar

from spacy.vocab import Vocab

from ..data.passages import Passage
from ..data.tags import OUTSIDE, Words, is_inside, tag_runs
from .log import logger
from .plain_words import calendar_words, is_plain_stop_word

# One or two may be people, such as May and April.
FEWEST_CALENDAR_WORDS = 3
# A type is for dates if this share of its strings have a month or a weekday in them.
DATE_SHARE = 0.1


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

    def report(self, corpus: Sequence[Passage]) -> None:
        counts = Counter(" ".join(p.words[a:b]) for p in corpus for a, b in self.find(p))
        if counts:
            listed = ", ".join(f"{text} ({count})" for text, count in counts.most_common())
            logger.warning(
                f"Training treats as O {counts.total():,} {self.finds}: {listed}. "
                f"To keep them, set training.before_update.{self.setting} to false."
            )


class StopWordRule(LabelRule):
    setting = "stop_word_rule"
    finds = "entities that are only stop words"

    def find(self, passage: Passage) -> Iterator[tuple[int, int]]:
        for start, end in tag_runs(passage.certain_tags):
            if all(is_plain_stop_word(self._vocab[word]) for word in passage.words[start:end]):
                yield start, end


class CalendarRule(LabelRule):
    """For a type that takes in several months or weekdays, and is not a type for dates."""

    setting = "calendar_rule"
    finds = "entities that are only a month or a weekday"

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
            dates = [string for string in own if calendar.intersection(string)]
            lone = [string for string in dates if len(string) == 1]
            if len(lone) >= FEWEST_CALENDAR_WORDS and len(dates) < DATE_SHARE * len(own):
                self._wrong.update((tag, string) for string in lone)

    def find(self, passage: Passage) -> Iterator[tuple[int, int]]:
        tags = passage.certain_tags
        for start, end in tag_runs(tags):
            if (tags[start], passage.words[start:end]) in self._wrong:
                yield start, end


class EdgeRule(LabelRule):
    """For a stop word at a name's edge, where the labels mostly leave that word outside."""

    setting = "edge_rule"
    finds = "stop words at the edge of a name"

    def __init__(self, corpus: Sequence[Passage], vocab: Vocab) -> None:
        super().__init__(corpus, vocab)
        self._lead_of_outside: Counter[tuple[str, str]] = Counter()
        for passage in corpus:
            words = [word.lower() for word in ("", *passage.words, "")]
            for start, end in tag_runs(passage.certain_tags):
                self._lead_of_outside.update([("first", words[start]), ("last", words[end + 1])])
                self._lead_of_outside.subtract([("first", words[start + 1]), ("last", words[end])])

    def find(self, passage: Passage) -> Iterator[tuple[int, int]]:
        words, openers = passage.words, {start for start, _ in passage.sentences()}
        for start, end in tag_runs(passage.certain_tags):
            if end - start < 2:
                continue
            for side, edge, inner in (("first", start, start + 1), ("last", end - 1, end - 2)):
                if (
                    (words[edge].islower() or edge in openers)
                    and is_plain_stop_word(self._vocab[words[edge]])
                    and words[inner][0].isupper()
                    and not is_plain_stop_word(self._vocab[words[inner]])
                    and self._lead_of_outside[side, words[edge].lower()] > 0
                ):
                    yield edge, edge + 1


def rules_for(stop_word_rule: bool, calendar_rule: bool, edge_rule: bool) -> list[type[LabelRule]]:
    """In the order to apply them: trimming `June and` leaves a month."""
    kinds: list[type[LabelRule]] = [StopWordRule, EdgeRule, CalendarRule]
    return list(compress(kinds, (stop_word_rule, edge_rule, calendar_rule)))


def fit_rules(
    kinds: Sequence[type[LabelRule]], corpus: Sequence[Passage], vocab: Vocab
) -> list[LabelRule]:
    """Each is made from what those before it leave, and logs what it changes."""
    rules = []
    for kind in kinds:
        rules.append(rule := kind(corpus, vocab))
        rule.report(corpus)
        corpus = list(map(rule, corpus))
    return rules
