"""The corpus of a review, which can begin before all of it has been read."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from spacy.language import Language
from spacy.tokens import Doc

from ..corpus.account import Account
from ..corpus.labels import CANDIDATES_KEY
from ..corpus.options import ReadOptions
from ..corpus.progress import with_progress
from ..corpus.reading import read_sources
from ..errors import InputError
from ..jobs.sources import Sources, Where, as_paths
from ..log import logger
from ..sources.terms import TermMatcher, TermReport, label_texts
from .progress import Progress
from .sentences import Sentences

Terms = Where | Iterable[Where] | None


class Reader:
    def __init__(
        self, train: Sources, terms: Terms, nlp: Language, options: ReadOptions, seed: int
    ) -> None:
        self.sentences = Sentences(seed)
        self.is_done = False
        self._account = Account()
        self._docs = self._read(train, terms, nlp, options)
        self._open_types: Counter[str] = Counter()
        self._error: Exception | None = None
        self._lock = threading.Lock()

    @property
    def labels(self) -> list[str]:
        """Those met so far, commonest first."""
        counts = self._account.entities + self._open_types
        return sorted(counts, key=lambda label: (-counts[label], label))

    def read(self, progress: Progress, n_words: float = float("inf")) -> None:
        """Go on to the end, or for about `n_words`."""
        with self._lock:
            if self._error:
                raise self._error
            try:
                while n_words > 0 and not self.is_done:
                    progress.begin("reading")
                    n_words -= self._read_some(progress)
            except Exception as error:
                # The stream has ended with it, and a part must not pass for the whole.
                self._error = error
                raise

    def _read_some(self, progress: Progress) -> int:
        docs = list(progress.steps(islice(self._docs, 20)))
        self.sentences.extend(docs)
        self._open_types.update(s.label_ for d in docs for s in d.spans.get(CANDIDATES_KEY, ()))
        if not docs:
            if not self.sentences:
                raise InputError("The corpus has no words to review. Check the input.")
            self.sentences.shuffle()
            self.is_done = True
        return sum(map(len, docs))

    def _read(
        self, train: Sources, terms: Terms, nlp: Language, options: ReadOptions
    ) -> Iterator[Doc]:
        account, report = self._account, None
        with as_paths(train) as paths, as_paths(terms or None) as lists:
            if lists:
                matcher = TermMatcher.from_paths(lists, nlp, options, account)
                report = TermReport(matcher)
                docs = label_texts(paths, matcher, nlp, options, account, report)
            else:
                docs = read_sources(paths, nlp, options, account)
            yield from with_progress(docs, "Reading")
        logger.info("\n".join(part.summary() for part in (account, report) if part))
