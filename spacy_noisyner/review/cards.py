"""The part of a review that a person waits for: handing out sentences, and taking answers."""

import threading
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from spacy.tokens import Doc

from ..corpus.records import show
from ..corpus.spelling import label_key
from ..errors import InputError
from .progress import Progress
from .reading import Reader
from .store import Answer, Label, State, Store, Undo
from .texts import key_of, tidy_entities
from .views import Card, Choice, Entity, Tagged

ONE_CHECK_IN = 4
LONGEST_LABEL = 100


class Cards:
    """Any thread may call any method. None waits for a round."""

    def __init__(self, reader: Reader, store: Store, progress: Progress) -> None:
        self._reader, self._sentences = reader, reader.sentences
        self._store, self._progress = store, progress
        self._lock = threading.RLock()
        self._current: Card | None = None
        # The last round's, or None until there is a model.
        self._choice: Choice | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """The types: the corpus's, commonest first, and then those that were added."""
        return self._store.read().labels

    def next_card(self) -> Card | None:
        """The sentence to review now, until it is answered or skipped. None if none is left."""
        with self._lock:
            state = self._store.read()
            if not self._current or self._current.key in state.latest:
                self._before_choosing(state)
                key = next((key for key in self._in_turn(state) if key not in state.latest), None)
                self._current = self.card(key) if key else None
            return self._current

    def card(self, key: str) -> Card:
        """Any sentence, with its answer if it has one."""
        if step := self._store.read().latest.get(key):
            return self._card(step)
        if (current := self._current) and current.key == key:
            return current
        if key not in self._sentences:
            self._reader.read(self._progress)
        if key not in self._sentences:
            raise InputError(f"The corpus has no sentence with the key {show(key)}.")
        is_check = key in self._sentences.for_checks
        text = (self._choice and self._choice.suggestions.get(key)) or self._sentences.labelled(key)
        # Suggestions would pull the answer towards what it is to measure.
        entities = () if is_check else text.entities
        return Card(
            text.words, text.spaces, entities, key, is_check, False, False, *self._near(key)
        )

    def save(self, key: str, entities: Iterable[Entity | tuple[int, int, str]]) -> None:
        """Answer a sentence, or change its answer. That is on the disk when this returns."""
        card = self.card(key)
        given = (each if isinstance(each, Entity) else Entity(*each) for each in entities)
        self._save(card, Tagged(card.words, card.spaces, tuple(given)))

    def skip(self, sentence: str | Doc) -> None:
        """Pass over a sentence, given as its key or as the Doc from `next`."""
        key = sentence if isinstance(sentence, str) else key_of(t.text for t in sentence)
        card = self.card(key)
        with self._lock:
            if key not in self._store.read().latest:
                shown = card.words, card.spaces, card.entities
                self._store.add(Answer(*shown, key, card.is_check, is_skip=True))

    def undo(self) -> Card | None:
        """Take back the last answer or skip, and give its sentence as it was answered."""
        with self._lock:
            if not (steps := self._store.read().steps):
                return None
            self._store.add(Undo())
            last, state = steps[-1], self._store.read()
            earlier = state.latest.get(last.key)
            card = replace(
                self._card(last),
                answered=bool(earlier and not earlier.is_skip),
                skipped=bool(earlier and earlier.is_skip),
            )
            if not earlier:
                self._current = card
        self._after_change()
        return card

    def history(self, offset: int = 0, limit: int = 50) -> list[Card]:
        """The sentences that were answered or skipped, newest first."""
        steps = list(self._store.read().latest.values())
        return list(map(self._card, steps[offset : offset + limit]))

    def add_label(self, name: str) -> str:
        """Add a type, and give its name as it is kept."""
        with self._lock:
            (label,), new = self._resolve_labels([name])
            self._store.add(*new)
            return label

    def _before_choosing(self, state: State) -> None:
        """Called when a new sentence is wanted."""

    def _after_change(self) -> None:
        """Called when there is something new to learn."""

    def _save(self, card: Card, text: Tagged) -> None:
        with self._lock:
            given = tidy_entities(text.words, text.entities)
            labels, new = self._resolve_labels(entity.label for entity in given)
            entities = tuple(replace(e, label=name) for e, name in zip(given, labels, strict=True))
            answer = Answer(text.words, text.spaces, entities, card.key, card.is_check)
            if answer != self._store.read().latest.get(card.key):
                self._store.add(*new, answer)
                self._after_change()

    def _resolve_labels(self, names: Iterable[str]) -> tuple[list[str], list[Label]]:
        """The type that each name stands for, and those of them that are new."""
        known, labels = self.labels, list[str]()
        for name in names:
            labels.append(_label_for(name, [*known, *labels]))
        return labels, [Label(label) for label in dict.fromkeys(labels) if label not in known]

    def _in_turn(self, state: State) -> Iterator[str]:
        sentences, choice = self._sentences, self._choice
        if not self._reader.is_done:
            return sentences.some_keys()
        teaching = chain(
            *(choice.keys, choice.suggestions) if choice else (), sentences.for_teaching
        )
        n_checks = sum(step.is_check for step in state.latest.values())
        if not choice or ONE_CHECK_IN * n_checks <= len(state.latest):
            return chain(sentences.for_checks, teaching)
        return chain(teaching, sentences.for_checks)

    def _card(self, step: Answer) -> Card:
        flags = step.is_check, not step.is_skip, step.is_skip
        return Card(step.words, step.spaces, step.entities, step.key, *flags, *self._near(step.key))

    def _near(self, key: str) -> tuple[str, str]:
        return self._sentences.neighbours(key) if key in self._sentences else ("", "")


def _label_for(name: str, labels: Sequence[str]) -> str:
    """The type that `name` stands for: one of `labels`, however it was typed, or a new one."""
    if name in labels:
        return name
    name = " ".join(name.split())
    is_plain = all(unicodedata.category(char) not in ("Cc", "Cs") for char in name)
    if not (is_plain and label_key(name) and len(name) <= LONGEST_LABEL):
        raise InputError(
            f"{show(name)} cannot name a type. Use from 1 to {LONGEST_LABEL} visible characters."
        )
    return next((label for label in labels if label_key(label) == label_key(name)), name)
