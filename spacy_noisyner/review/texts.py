"""A sentence with entities, in the forms that a Doc, a network and the store each need."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ..corpus.labels import is_blank
from ..corpus.passages import Passage
from ..corpus.records import show
from ..corpus.tags import OUTSIDE, Tags, TagSet, Words, tag_runs
from ..errors import InputError
from ..output import digest
from .views import Entity, Tagged

# Entities by offsets in the text without its white space, which hold on any tokens.
Spans = frozenset[tuple[int, int, str]]


def key_of(words: Iterable[str]) -> str:
    """The same for a text on any tokens, and with any spacing."""
    return digest(["".join("".join(words).split()).encode()])[:20]


def _shown_places(words: Sequence[str]) -> list[int]:
    """Where the tokens stand that a network sees."""
    return [i for i, word in enumerate(words) if not is_blank(word)]


def shown_words(text: Tagged) -> Words:
    return tuple(word for word in text.words if not is_blank(word))


def spans_of(text: Tagged) -> Spans:
    offsets = [0, *accumulate(len("".join(word.split())) for word in text.words)]
    return frozenset((offsets[e.start], offsets[e.end], e.label) for e in text.entities)


def tidy_entities(words: Sequence[str], entities: Iterable[Entity]) -> tuple[Entity, ...]:
    """In order, and with no blank token at an edge."""
    tidy = []
    for entity in entities:
        if not 0 <= entity.start < entity.end <= len(words):
            raise InputError(
                f"An entity runs from token {entity.start} to {entity.end}, in a sentence of "
                f"{len(words)}. Give a start before its end, both within the sentence."
            )
        if shown := _shown_places(words[entity.start : entity.end]):
            start, last = entity.start + shown[0], entity.start + shown[-1]
            tidy.append(Entity(start, last + 1, entity.label))
    for first, second in pairwise(tidy := sorted(tidy)):
        if second.start < first.end:
            raise InputError(f"Two entities overlap at {show(words[second.start])}. Keep one.")
    return tuple(tidy)


def tagged_of(span: Span) -> Tagged:
    words = tuple(token.text for token in span)
    # `span.ents` would go through the whole of a long document.
    entities: list[Entity] = []
    for i, token in enumerate(span):
        if token.ent_iob_ == "I" and entities:
            entities[-1] = replace(entities[-1], end=i + 1)
        elif token.ent_type and token.ent_iob_ in ("B", "I"):
            entities.append(Entity(i, i + 1, token.ent_type_))
    spaces = tuple(bool(token.whitespace_) for token in span)
    return Tagged(words, spaces, tidy_entities(words, entities))


def doc_of(text: Tagged, vocab: Vocab) -> Doc:
    doc = Doc(vocab, list(text.words), list(text.spaces))
    doc.set_ents([Span(doc, e.start, e.end, e.label) for e in text.entities])
    return doc


def with_tags(text: Tagged, tags: Tags, tag_set: TagSet) -> Tagged:
    """The same words, with the entities that a network's tags stand for."""
    at = _shown_places(text.words)
    entities = (Entity(at[i], at[j - 1] + 1, tag_set.label_of(tags[i])) for i, j in tag_runs(tags))
    return Tagged(text.words, text.spaces, tuple(entities))


def passage_of(text: Tagged, tag_set: TagSet) -> Passage:
    tags = np.full(len(text.words), OUTSIDE)
    for entity in text.entities:
        tags[entity.start] = tag_set.begin_tag(entity.label)
        tags[entity.start + 1 : entity.end] = tags[entity.start] + 1
    allowed = np.eye(len(tag_set), dtype=bool)[tags[_shown_places(text.words)]]
    return Passage(shown_words(text), allowed)
