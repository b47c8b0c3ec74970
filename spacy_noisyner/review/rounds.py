"""A round learns the answers so far, tags the check sentences, and chooses what to ask next.

No network is scored on a sentence that it has learned. The original labels of the sentences kept
for checks are never learned. Their answers are split in two halves, and each half is tagged by a
head that has learned every answer but those. The mean of the two heads makes the suggestions.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.training import Example

from ..corpus.origin import origin_of
from ..corpus.passages import Passage
from ..corpus.tags import TagSet, Words, labels_in, visible_tokens, visible_words
from ..corrections.correcting import Corrector
from ..corrections.entries import Correction
from ..models.distributions import split_texts
from ..models.tagger import Tagger
from .covering import choose_to_cover, worth_of_words
from .learner import Learner, Lessons, mix, tag
from .progress import Progress
from .sentences import Sentences
from .store import Answer, Predictions, State
from .texts import Spans, passage_of, shown_words, spans_of, with_tags
from .views import Choice, Tagged

# The words whose original labels are learned, and the most that a round chooses among.
POOL_WORDS = 40_000
# In a larger corpus, each round puts this many new words in place of the least useful.
FRESH_WORDS = 750
WORDS_TO_CHOOSE = 1000


@dataclass(frozen=True)
class Start:
    """What each head of a round goes on from. It changes with the types and the decisions."""

    labels: tuple[str, ...]
    corrections: tuple[Correction, ...]
    head: Tagger
    noisy: Sequence[Passage]
    decided: Sequence[Passage]


@dataclass(frozen=True)
class Model:
    start: Start
    answers: Sequence[Answer]
    # The keys of the pool's other sentences.
    unanswered: Sequence[str]
    tagger: Tagger
    predictions: Predictions

    def tag(self, text: Tagged) -> Tagged:
        return tag(self.tagger, [text])[0]


class Rounds:
    """One thread at a time may call its methods. Any may read `model`."""

    def __init__(
        self, sentences: Sentences, learner: Learner, state: State, progress: Progress
    ) -> None:
        self.sentences, self.learner, self._progress = sentences, learner, progress
        self.model: Model | None = None
        self._start: Start | None = None
        self._worth: dict[str, float] = {}
        self._pool = self._draw(0, POOL_WORDS)
        self._n_drawn = len(self._pool)
        # Those of an earlier corpus, or another seed, are checks still.
        checks = {step.key: step for step in state.steps if step.is_check}
        self._held_out = checks | {key: sentences.labelled(key) for key in sentences.for_checks}
        progress.begin("encoding")
        learner.read(list(map(shown_words, [*self._pool.values(), *self._held_out.values()])))

        progress.begin("training")
        self._learned = [key for key in self._pool if key not in self._held_out]
        docs = list(map(sentences.doc_of, self._learned))
        tag_set = TagSet(sorted(labels_in(docs)))
        passages = [_passage(doc, tag_set) for doc in docs]
        self._head, self._noisy = learner.learn_noisy(passages, tag_set.labels, origin_of(docs))

    def fit(self, state: State) -> Model | None:
        """The model of these answers. There is none while no entity is known."""
        model, start = self.model, self._start_for(state)
        if not (self._noisy or any(answer.entities for answer in state.answers)):
            self.model = None
        elif not (model and model.start is start and model.answers == state.answers):
            self.model = self._fit(start, state.answers)
        return self.model

    def unreviewed(self, model: Model) -> Predictions:
        """The first point of the curve."""
        return self._fit(model.start, []).predictions

    def final(self, state: State) -> Tagger:
        """A head that has learned every answer, and so can be scored on none."""
        return self._learn(self._start_for(state), state.answers)

    def choose(self, model: Model, state: State) -> Choice:
        texts = {key: text for key, text in self._pool.items() if key not in state.latest}
        if not texts:
            return Choice([], {})
        tagger, keys, words = model.tagger, list(texts), list(map(shown_words, texts.values()))
        with torch.no_grad():
            vectors, lengths = tagger.encoder(words), list(map(len, words))
            tagger.head.set_mode(None)
            tags = tagger.head(vectors, lengths)
        worth = worth_of_words(tags.log_marginals().exp())
        chosen = choose_to_cover(vectors, worth, lengths, WORDS_TO_CHOOSE)
        means = (float(own.mean()) for own in split_texts(worth.numpy(force=True), lengths))
        self._worth = dict(zip(keys, means, strict=True))
        best = zip(texts.items(), split_texts(tags.best_tags(), lengths), strict=True)
        suggestions = {key: with_tags(text, own, tagger.tag_set) for (key, text), own in best}
        return Choice([keys[i] for i in chosen], suggestions)

    def refresh(self, state: State) -> None:
        if fresh := self._draw(self._n_drawn, FRESH_WORDS):
            self.learner.read(list(map(shown_words, fresh.values())))
            self._n_drawn += len(fresh)
            older = [key for key in self._pool if key not in state.latest]
            older.sort(key=lambda key: -self._worth.get(key, 1.0))
            sizes = accumulate(len(self._pool[key].words) for key in older)
            kept = {key for key, size in zip(older, sizes, strict=True) if size <= POOL_WORDS}
            self._pool = {key: text for key, text in self._pool.items() if key in kept} | fresh

    def _draw(self, first: int, n_words: int) -> dict[str, Tagged]:
        drawn = {}
        for key in self.sentences.for_teaching[first : first + n_words]:
            drawn[key] = self.sentences.labelled(key)
            if (n_words := n_words - len(drawn[key].words)) <= 0:
                break
        return drawn

    def _start_for(self, state: State) -> Start:
        start = self._start
        if not start or (start.labels, start.corrections) != (state.labels, state.corrections):
            head = self.learner.with_labels(self._head, state.labels)
            noisy = [_with_new_types(passage, len(head.tag_set)) for passage in self._noisy]
            docs = map(self.sentences.doc_of, self._learned if state.corrections else ())
            decided = _decided(docs, Corrector(state.corrections), head.tag_set)
            self._start = start = Start(state.labels, state.corrections, head, noisy, decided)
        return start

    def _fit(self, start: Start, answers: Sequence[Answer]) -> Model:
        self._progress.begin("training")
        heads = []
        spans: dict[str, Spans] = {}
        for half in range(2):
            texts = {key: text for key, text in self._held_out.items() if int(key, 16) % 2 == half}
            others = [each for each in answers if not (each.is_check and each.key in texts)]
            heads.append(self._learn(start, others))
            spans |= dict(zip(texts, map(spans_of, tag(heads[-1], [*texts.values()])), strict=True))
        answered = {answer.key for answer in answers}
        unanswered = [key for key in self._pool if key not in answered]
        predictions = Predictions(sum(answer.n_words for answer in answers), spans)
        return Model(start, answers, unanswered, mix(heads[0], heads[1], 0.5), predictions)

    def _learn(self, start: Start, answers: Sequence[Answer]) -> Tagger:
        sentences = self.sentences
        n_corrections = sum(
            len(spans_of(answer) ^ spans_of(sentences.labelled(answer.key)))
            for answer in answers
            if answer.key in sentences
        )
        passages = [passage_of(answer, start.head.tag_set) for answer in answers]
        self.learner.read([passage.words for passage in passages])
        decided = _without(start.decided, passages)
        noisy = _without(start.noisy, [*passages, *decided])
        lessons = Lessons(passages, n_corrections, decided, noisy)
        return self.learner.learn_answers(start.head, lessons)


def _passage(doc: Doc, tag_set: TagSet) -> Passage:
    return Passage(visible_words(doc), tag_set.allowed(Example(doc, doc)))


def _with_new_types(passage: Passage, n_tags: int) -> Passage:
    """Only a word whose label is unknown may have one."""
    is_unknown = passage.allowed.all(axis=1, keepdims=True)
    new = is_unknown.repeat(n_tags - passage.allowed.shape[1], axis=1)
    return Passage(passage.words, np.hstack([passage.allowed, new]))


def _decided(docs: Iterable[Doc], corrector: Corrector, tag_set: TagSet) -> list[Passage]:
    passages = []
    for doc in docs:
        if changed := [at for c in corrector.correct(doc) for at in (*c.before, *c.after)]:
            tokens = visible_tokens(doc)
            is_open = [not any(at.start <= t.idx < at.end for at in changed) for t in tokens]
            whole = _passage(doc, tag_set)
            passages.append(Passage(whole.words, whole.allowed | np.array(is_open)[:, None]))
    return passages


def _without(passages: Sequence[Passage], overruling: Sequence[Passage]) -> list[Passage]:
    words: set[Words] = {passage.words for passage in overruling}
    return [passage for passage in passages if passage.words not in words]
