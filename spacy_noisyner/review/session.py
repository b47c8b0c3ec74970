"""`Review`: what a script or the server drives."""

import threading
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from spacy.tokens import Doc

from ..corpus.language import blank_language
from ..corpus.options import NO_OPTIONS, ReadOptions
from ..corpus.records import SURROGATE, show
from ..errors import InputError, NoisyNerError
from ..jobs.sources import Sources, Where, files_read
from .cards import Cards
from .folder import ReviewResult, check_folder
from .measuring import estimate_of
from .progress import Progress, Worker
from .reading import Reader, Terms
from .store import STORE, Label, State, Store
from .texts import doc_of, key_of, spans_of, tagged_of
from .views import Estimate, Fix, Name, NotReady, Status, Tagged, Verdict

if TYPE_CHECKING:
    from .rounds import Model, Rounds

# In `doc.user_data` of what `next` gives: whether it is a check sentence.
CHECK_KEY = "noisyner_is_check"
# In a script, a round comes after these many words, and after each thousand from there.
SET_POINTS = (100, 250, 500, 750, 1000, 1400, 2000)
# What is read before the first sentence shows, when a thread can read the rest.
FIRST_WORDS = 200_000
LONGEST_TRIED_TEXT = 5000
# The store keeps a round's predictions if it has this many times the words of the last one kept.
CURVE_STEP = 1.1


class Review(Cards):
    """Correct sentences one at a time, while a quick model learns and chooses the next.

    train: Text with noisy labels: a file, folder or zip in any supported format, or Docs.
    folder: Where the answers are kept, and the results go. A review there goes on where it stopped.
    lang: The language's code.
    terms: A term list, or several, with which to label `train`.
    encoder: A hub name or a folder, in place of the language's encoder.
    seed: The random seed.
    background: Train in a thread after every answer, and never keep `next` waiting. Otherwise
        `next` trains at set points, so that one seed gives one result.
    options: How to read the files.
    """

    def __init__(
        self,
        train: Sources,
        folder: Where,
        lang: str = "en",
        *,
        terms: Terms = None,
        encoder: Where | None = None,
        seed: int = 0,
        background: bool = False,
        options: ReadOptions = NO_OPTIONS,
    ) -> None:
        self.folder = Path(folder)
        given = [[e] if isinstance(e, str | PathLike) else list(e or ()) for e in (train, terms)]
        texts, lists = ([Path(e) for e in each if not isinstance(e, Doc)] for each in given)
        check_folder(self.folder, [*files_read(texts, options), *lists])
        self._nlp, self._encoder, self._seed = blank_language(lang), encoder, seed
        progress = Progress(is_shown=not background)
        reader = Reader(cast(Sources, given[0]), lists, self._nlp, options, seed)
        reader.read(progress, FIRST_WORDS if background else float("inf"))
        super().__init__(reader, Store(self.folder / STORE), progress)
        self._keep_labels()
        self._rounds: Rounds | None = None
        self._n_rounds = 0
        self._next_round = 0
        self._training = threading.RLock()
        self._worker = Worker(self._round, progress) if background else None
        progress.begin("loading" if background else "ready")
        if self._worker:
            self._worker.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def next(self) -> Doc | None:
        """The sentence to correct, with the suggestions in `doc.ents`. None if none is left.

        A check sentence has no suggestions, and `doc.user_data["noisyner_is_check"]` is true.
        """
        if (card := self.next_card()) is None:
            return None
        doc = doc_of(card, self._nlp.vocab)
        doc.user_data[CHECK_KEY] = card.is_check
        return doc

    def answer(self, doc: Doc) -> None:
        """Take a sentence of the corpus, with all its true entities in `doc.ents`."""
        try:
            card = self.card(key_of(token.text for token in doc))
        except InputError:
            raise InputError(
                f"{show(doc.text)} is no sentence of the corpus. Change only the entities of the "
                "Doc that `next` gives."
            ) from None
        self._save(card, tagged_of(doc[:]))

    def estimate(self) -> Estimate:
        """The F1 of the original labels and of the model, on the check sentences so far."""
        if not self._worker:
            self._fit()
        state, model = self._store.read(), self._rounds and self._rounds.model
        checks = [answer for answer in state.answers if answer.is_check]
        labels = {
            answer.key: spans_of(self._sentences.labelled(answer.key))
            for answer in checks
            if answer.key in self._sentences
        }
        curve = (state.after(model.predictions) if model else state).curve
        return estimate_of({answer.key: spans_of(answer) for answer in checks}, labels, curve)

    def status(self) -> Status:
        state, error = self._store.read(), self._worker.error if self._worker else None
        return Status(
            stage="failed" if error else self._progress.stage,
            progress=self._progress.share,
            error=error,
            has_model=bool(self._rounds and self._rounds.model),
            rounds=self._n_rounds,
            answers=len(state.answers),
            words=state.words,
            skipped=len(state.latest) - len(state.answers),
            sentences=len(self._sentences),
            can_undo=bool(state.steps),
            labels=state.labels,
            lang=self._nlp.lang or "",
            is_rtl=self._nlp.Defaults.writing_system["direction"] == "rtl",
        )

    def fixes(self) -> list[Fix]:
        """Where the model and the original labels differ, by string and worst first."""
        model = self._model()
        return self._findings.listed(model, self._store.read())

    def decide(
        self, key: str, verdict: Verdict | None, edited: Iterable[Name | tuple[str, str]] = ()
    ) -> Fix:
        """Accept, reject or edit a fix at every mention. None takes that back.

        `edited` has the text and label of each entity that should stand there instead.
        """
        if verdict not in ("accept", "reject", "edit", None):
            raise InputError(f"The verdict is {show(verdict)}. Use accept, reject or edit.")
        model = self._model()
        given = [each if isinstance(each, Name) else Name(*each) for each in edited]
        labels, new_labels = self._resolve_labels(name.label for name in given)
        names = [Name(name.text.strip(), label) for name, label in zip(given, labels, strict=True)]
        findings = self._findings
        decision = findings.decide(model, self._store.read(), key, verdict, names)
        with self._lock:
            undone = findings.overruled(self._store.read(), decision)
            self._store.add(*new_labels, *undone, decision)
        self._after_change()
        return decision.fix

    def try_text(self, text: str) -> Tagged:
        """The current model's entities in any text."""
        if len(text) > LONGEST_TRIED_TEXT:
            raise InputError(
                f"The text has {len(text):,} characters. Try up to {LONGEST_TRIED_TEXT:,} here, "
                "and more with `noisyner apply` once the review is finished."
            )
        model = self._model()
        return model.tag(tagged_of(self._nlp.make_doc(SURROGATE.sub("\ufffd", text))[:]))

    def finish(self) -> ReviewResult:
        """Write the model, the answers, the repaired corpus and the report. Review can go on."""
        from .finishing import finish

        with self._training:
            if not self._fit():
                raise NoisyNerError("No entity is known yet. Mark some, and finish then.")
            state, estimate = self._store.read(), self.estimate()
            try:
                return finish(self.folder, self._started(), state, estimate, self._progress)
            finally:
                self._progress.begin("ready")

    def close(self) -> None:
        """Stop the background work. Every answer is on the disk already."""
        self._progress.is_closed = True
        if self._worker:
            self._worker.join()
        with self._training:
            self._store.close()

    def _before_choosing(self, state: State) -> None:
        if not self._worker and (state.words >= self._next_round or not self._choice):
            self._round()
            later = (point for point in SET_POINTS if point > state.words)
            self._next_round = next(later, state.words // 1000 * 1000 + 1000)

    def _after_change(self) -> None:
        if self._worker:
            self._worker.wake()

    def _round(self) -> None:
        with self._training:
            if model := self._fit():
                rounds = self._started()
                self._progress.begin("training")
                self._choice = rounds.choose(model, self._store.read())
                self._n_rounds += 1
                self._keep_on_curve(model)
                rounds.refresh(self._store.read())
            self._progress.begin("ready")

    def _fit(self) -> "Model | None":
        with self._training:
            self._reader.read(self._progress)
            self._keep_labels()
            rounds = self._started()
            model = rounds.fit(self._store.read())
            self._progress.begin("ready")
            return model

    def _model(self) -> "Model":
        if model := (self._rounds and self._rounds.model) if self._worker else self._fit():
            return model
        raise NotReady("There is no model yet. Go on with the sentences, and try again soon.")

    def _started(self) -> "Rounds":
        if not self._rounds:
            self._progress.begin("loading")
            # The first sentence should not wait for transformers to be imported.
            from .fixes import Findings
            from .learner import Learner
            from .rounds import Rounds

            learner = Learner(self._nlp.lang or "xx", self._encoder, self._seed, self._progress)
            self._findings = Findings(self._sentences)
            self._rounds = Rounds(self._sentences, learner, self._store.read(), self._progress)
        return self._rounds

    def _keep_labels(self) -> None:
        known = self.labels
        if new := [Label(label) for label in self._reader.labels if label not in known]:
            self._store.add(*new)

    def _keep_on_curve(self, model: "Model") -> None:
        curve, words = self._store.read().curve, model.predictions.words
        if not curve and words:
            self._store.add(self._started().unreviewed(model))
        if not curve or words > CURVE_STEP * curve[-1].words:
            self._store.add(model.predictions)
