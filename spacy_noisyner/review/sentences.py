"""The corpus as sentences, in one seeded random order."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ..corpus.docs import STARTS_DOCUMENT_KEY, words_of
from ..corpus.labels import is_blank
from ..corpus.passages import piece_of
from ..corpus.sentences import sentence_ranges
from ..corpus.tags import labelled_spans
from ..output import digest
from .texts import key_of, tagged_of
from .views import Tagged

# Of the sentences, those that are kept for checks. No network learns their original labels.
CHECK_SHARE = 0.1
FEWEST_CHECKS, MOST_CHECKS = 20, 300


class Sentence(NamedTuple):
    key: str
    record: int
    start: int
    end: int


class Sentences:
    """Copies of a sentence share a key, and are reviewed as one."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self.docs: list[Doc] = []
        self.in_order: list[Sentence] = []
        self._first: dict[str, int] = {}
        self._has_documents = False
        # Both are empty until `shuffle`, since a random draw needs the whole corpus.
        self.for_checks: list[str] = []
        self.for_teaching: list[str] = []

    def __len__(self) -> int:
        return len(self._first)

    def __contains__(self, key: str) -> bool:
        return key in self._first

    def doc_of(self, key: str) -> Doc:
        """A copy of the sentence, with its original labels."""
        _, record, start, end = self.in_order[self._first[key]]
        return piece_of(self.docs[record], start, end)

    def extend(self, docs: Iterable[Doc]) -> None:
        for doc in docs:
            record = len(self.docs)
            self.docs.append(doc)
            self._has_documents |= bool(record and doc.user_data.get(STARTS_DOCUMENT_KEY))
            for sentence in _split(doc, record):
                self.in_order.append(sentence)
                self._first.setdefault(sentence.key, len(self.in_order) - 1)

    def shuffle(self) -> None:
        """A sentence's rank comes from its text, so a changed corpus keeps its checks."""
        keys = sorted(self._first, key=lambda key: digest([f"{self._seed} {key}".encode()]))
        wanted = min(max(round(CHECK_SHARE * len(keys)), FEWEST_CHECKS), MOST_CHECKS)
        n_checks = min(wanted, len(keys) // 4)
        self.for_checks, self.for_teaching = keys[:n_checks], keys[n_checks:]

    def some_keys(self) -> Iterator[str]:
        """For as long as the corpus is being read."""
        return (sentence.key for sentence in self.in_order)

    def tagged(self, sentence: Sentence) -> Tagged:
        return tagged_of(self.docs[sentence.record][sentence.start : sentence.end])

    def labelled(self, key: str) -> Tagged:
        """With its original labels."""
        return self.tagged(self.in_order[self._first[key]])

    def neighbours(self, key: str) -> tuple[str, str]:
        at = self._first[key]
        before, after = (self._follows(i) for i in (at, at + 1))
        return self._span(at - 1).text if before else "", self._span(at + 1).text if after else ""

    def _follows(self, at: int) -> bool:
        """Whether this sentence is in the same document as the one before it."""
        if not 0 < at < len(self.in_order):
            return False
        record = self.in_order[at].record
        return record == self.in_order[at - 1].record or (
            self._has_documents and not self.docs[record].user_data.get(STARTS_DOCUMENT_KEY)
        )

    def _span(self, at: int) -> Span:
        _, record, start, end = self.in_order[at]
        return self.docs[record][start:end]


def _split(doc: Doc, record: int) -> Iterator[Sentence]:
    def whole() -> Iterator[tuple[int, int]]:
        yield from ((span.start, span.end) for span in labelled_spans([doc]))

    words = words_of(doc)
    for start, end in sentence_ranges(doc, whole()):
        while start < end and is_blank(words[start]) and not doc[start].ent_type:
            start += 1
        while start < end and is_blank(words[end - 1]) and not doc[end - 1].ent_type:
            end -= 1
        if not all(map(is_blank, words[start:end])):
            yield Sentence(key_of(words[start:end]), record, start, end)
