"""Sets aside the labels that the rest of the corpus contradicts: they become unknown, never O.

A term list repeats its errors, so both networks would learn them, and neither could correct them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from spacy.lang.lex_attrs import word_shape

from ..corpus.account import printable
from ..corpus.passages import Passage, sentence_bounds
from ..corpus.tags import Words, tag_runs
from ..log import logger

# Training outvotes an error that is made once.
FEWEST_MENTIONS = 2
# A name has its capital in the middle of a sentence too.
LEAST_SHARE_FIRST = 0.75
LEAST_SHARE_OUTSIDE = 0.9
LEAST_SHARE_SAME_NEXT_WORD = 0.1
# A type is for dates if this share of its strings have a month, a weekday or a digit in them.
DATE_SHARE = 0.2


@dataclass(frozen=True)
class LabelRules:
    """Which rules are on, by their keys in the config."""

    stop_word_rule: bool = False
    edge_rule: bool = False
    calendar_rule: bool = False


class Entity(NamedTuple):
    tag: int
    words: Words
    start: int
    opens_sentence: bool
    before: str
    after: str


class SetAside:
    """What the rules find in a training set. Called on a passage, it makes those words unknown."""

    def __init__(self, rules: LabelRules, corpus: Sequence[Passage], lang: str) -> None:
        entities = [entity for passage in corpus for entity in _entities(passage)]
        common = _common_words(entities, corpus)
        dates = _dates(entities, corpus, calendar_words(lang))
        inside_sentence = {entity.words for entity in entities if not entity.opens_sentence}

        def rule_for(entity: Entity) -> str | None:
            if (entity.tag, entity.words) in dates:
                return "calendar_rule"
            if entity.words[0] not in common:
                return None
            if len(entity.words) == 1:
                return "stop_word_rule"
            return None if entity.words in inside_sentence else "edge_rule"

        found = [(e, rule) for e in entities if (rule := rule_for(e)) and getattr(rules, rule)]
        n_found, n_all = Counter(e.tag for e, _ in found), Counter(e.tag for e in entities)
        # The first word of each entity with one of these tags and strings is set aside.
        self._strings: set[tuple[int, Words]] = set()
        self.counts: dict[str, Counter[Words]] = defaultdict(Counter)
        for entity, rule in found:
            # What makes up most of a type is no slip: it is what the type means.
            if 2 * n_found[entity.tag] <= n_all[entity.tag]:
                self._strings.add((entity.tag, entity.words))
                self.counts[rule][entity.words] += 1

    def __call__(self, passage: Passage) -> Passage:
        if not self._strings:
            return passage
        allowed = passage.allowed.copy()
        for tag, words, start, *_ in _entities(passage):
            if (tag, words) in self._strings:
                allowed[start] = True
                if len(words) > 1:
                    # The name may begin at its second word.
                    allowed[start + 1, tag] = True
        return Passage(passage.words, allowed)

    def log(self) -> None:
        reasons = {
            "stop_word_rule": "entities of one word that opens sentences, and is O in lower case",
            "edge_rule": "first words of names that open a sentence with such a word",
            "calendar_rule": "months and weekdays, in contexts where the labels have others as O",
        }
        for rule, counts in sorted(self.counts.items(), reverse=True):
            logger.info(
                f"Training treats as unknown {counts.total():,} {reasons[rule]}: "
                f"{list_counts(counts)}. To learn them as labelled, set "
                f"training.before_update.{rule} to false."
            )


def list_counts(counts: Counter[Words], limit: int | None = None) -> str:
    return printable(
        ", ".join(f"{' '.join(words)} ({n})" for words, n in counts.most_common(limit))
    )


def _entities(passage: Passage) -> Iterator[Entity]:
    tags, padded = passage.certain_tags, ("", *passage.words, "")
    openers = {start for start, _ in sentence_bounds(passage.words)}
    for start, end in tag_runs(tags):
        words, context = passage.words[start:end], (padded[start], padded[end + 1])
        yield Entity(int(tags[start]), words, start, start in openers, *context)


def _common_words(entities: Sequence[Entity], corpus: Sequence[Passage]) -> set[str]:
    """Words such as `The`, which are labelled alone for no more than opening a sentence."""
    mentions = defaultdict(list)
    for entity in entities:
        if len(entity.words) == 1 and entity.words[0].istitle():
            mentions[entity.words[0]].append(entity)
    lower_case = {word.lower() for word in mentions}
    labelled: Counter[str] = Counter()
    # The words that come next, where each of those is O.
    follows: dict[str, Counter[str]] = defaultdict(Counter)
    for passage in corpus:
        pairs = pairwise((*passage.words, ""))
        for (word, after), outside, allowed in zip(
            pairs, passage.is_outside, passage.allowed, strict=True
        ):
            if word in lower_case and outside:
                follows[word][after] += 1
            elif word in lower_case and not allowed.all():
                labelled[word] += 1

    def is_common(word: str, own: Sequence[Entity]) -> bool:
        n_outside = follows[word].total()
        return (
            FEWEST_MENTIONS <= len(own) <= n_outside
            and n_outside >= LEAST_SHARE_OUTSIDE * (n_outside + labelled[word])
            and sum(e.opens_sentence for e in own) >= LEAST_SHARE_FIRST * len(own)
            # `Will` and `will` are two words, and other words follow them.
            and sum(e.after in follows[word] for e in own) >= LEAST_SHARE_SAME_NEXT_WORD * len(own)
        )

    return {word for word, own in mentions.items() if is_common(word.lower(), own)}


def _dates(
    entities: Sequence[Entity], corpus: Sequence[Passage], calendar: frozenset[str]
) -> set[tuple[int, Words]]:
    """Such as `June`, if it is labelled where `March` is O, and its type is not for dates."""
    outside = set()
    for passage in corpus:
        padded = ("", *passage.words, "")
        for i, is_outside in enumerate(passage.is_outside):
            if is_outside and passage.words[i] in calendar:
                outside.add(_context(padded[i], padded[i + 2]))
    strings, contradicted = defaultdict(set), defaultdict(list)
    for tag, words, _, _, before, after in entities:
        strings[tag].add(words)
        if len(words) == 1 and words[0] in calendar:
            contradicted[tag, words].append(_context(before, after) in outside)

    def is_for_dates(tag: int) -> bool:
        dates = [s for s in strings[tag] if calendar & set(s) or any(map(str.isdigit, "".join(s)))]
        return len(dates) >= DATE_SHARE * len(strings[tag])

    return {
        (tag, words)
        for (tag, words), each in contradicted.items()
        if sum(each) >= FEWEST_MENTIONS and 2 * sum(each) > len(each) and not is_for_dates(tag)
    }


def _context(*neighbours: str) -> tuple[str, ...]:
    return tuple(word_shape(word) if word.isdigit() else word.lower() for word in neighbours)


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
