"""Finds a term list's longest matches on a Doc's own tokens."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import ahocorasick
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.tokens import Doc

from ...corpus.account import Account
from ...corpus.alignment import trim
from ...corpus.docs import set_marks
from ...corpus.options import ReadOptions
from ...corpus.records import Mark, Place, show
from ...corpus.spelling import fold_tokens, needs_its_case, spelling
from .lists import NO_TERM, Term, read_term_lists


@dataclass(eq=False, slots=True)
class Entry:
    """All the rows that spell one term."""

    text: str
    place: Place
    # Empty for a term with no type.
    labels: tuple[str, ...] = ()


class Match(NamedTuple):
    start: int
    end: int
    entry: Entry
    labels: tuple[str, ...]

    @property
    def mark(self) -> Mark:
        return Mark(self.start, self.end, self.labels)


class TermMatcher:
    def __init__(
        self, terms: Iterable[Term], nlp: Language, account: Account | None = None
    ) -> None:
        self.entries: list[Entry] = []
        self._nlp = nlp
        self._patterns = Matcher(nlp.vocab, validate=True)
        self._pattern_entries: dict[int, Entry] = {}
        # By spelling, for terms that need their case, and by folded spelling for the rest.
        self._cased: dict[str, Entry] = {}
        self._uncased: dict[str, Entry] = {}
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
        for term in terms:
            entry = self._add_pattern(term) if term.pattern else self._add_string(term)
            if entry is None:
                (account or Account()).add(NO_TERM, term.place, term.text)
            elif term.label and term.label not in entry.labels:
                entry.labels = tuple(sorted((*entry.labels, term.label)))
        self._automaton.make_automaton()

    @classmethod
    def from_path(cls, path: Path, nlp: Language) -> "TermMatcher":
        return cls.from_paths([path], nlp)

    @classmethod
    def from_paths(
        cls,
        paths: Sequence[Path],
        nlp: Language,
        options: ReadOptions | None = None,
        account: Account | None = None,
    ) -> "TermMatcher":
        """One list from several files or folders. Of `options`, `strict` and `encoding` apply."""
        options, account = options or ReadOptions(), account or Account()
        account.strict |= options.strict
        return cls(read_term_lists(paths, nlp.vocab, options.encoding, account), nlp, account)

    def __call__(self, doc: Doc) -> Doc:
        """Replace the labels of `doc` by the matches. All other tokens become O."""
        set_marks(doc, [match.mark for match in self.find(doc, doc.text)])
        return doc

    def pipe(self, docs: Iterable[Doc]) -> Iterator[Doc]:
        return map(self, docs)

    def knows(self, text: str) -> bool:
        """Whether `text` is a term, by the same rules of case and spacing as a match."""
        written = spelling(text)
        if written in self._cased or written.casefold() in self._uncased:
            return True
        if not self._pattern_entries:
            return False
        doc = self._nlp.make_doc(text.strip())
        return any(end - start == len(doc) for _, start, end in self._patterns(doc))

    def find(self, doc: Doc, text: str, before_full_stops: bool = False) -> list[Match]:
        """Matches in order. Where they overlap, the longest wins, and then the first.

        `text` is the Doc's, which is slow to rebuild. With `before_full_stops`, a match may end
        before the stop in a token such as "D.".
        """
        found = [
            *self._string_matches(doc, text, before_full_stops),
            *self._pattern_matches(doc, text),
        ]
        taken = bytearray(len(text))
        kept: dict[tuple[int, int], Match] = {}
        for match in sorted(found, key=lambda match: (match.start - match.end, match.start)):
            start, end = match.start, match.end
            if rival := kept.get((start, end)):
                labels = tuple(sorted({*rival.labels, *match.labels}))
                kept[start, end] = rival._replace(labels=labels)
            elif taken.find(1, start, end) < 0:
                taken[start:end] = b"\1" * (end - start)
                kept[start, end] = match
        return [kept[stretch] for stretch in sorted(kept)]

    def _add_string(self, term: Term) -> Entry | None:
        written = spelling(term.text.encode(errors="replace").decode())
        if not written:
            return None
        folded = written.casefold()
        self._automaton.add_word(folded)
        if needs_its_case(written) and not term.any_case:
            return self._cased.get(written) or self._cased.setdefault(written, self._new(term))
        return self._uncased.get(folded) or self._uncased.setdefault(folded, self._new(term))

    def _add_pattern(self, term: Term) -> Entry:
        try:
            key = self._nlp.vocab.strings.add(term.text)
            if key not in self._pattern_entries:
                trial = Matcher(self._nlp.vocab, validate=True)
                trial.add(key, [term.pattern or []])
                trial(self._nlp.make_doc("a"))
                self._patterns.add(key, [term.pattern or []])
                self._pattern_entries[key] = self._new(term)
        except (ValueError, TypeError, AttributeError, OverflowError, re.error) as error:
            raise term.place.error(
                f"spaCy cannot match the pattern {show(term.text)} on tokens alone "
                f"({show(' '.join(str(error).split()), 150)}). Use attributes of the text, "
                "such as LOWER, SHAPE or IS_DIGIT."
            ) from None
        return self._pattern_entries[key]

    def _new(self, term: Term) -> Entry:
        self.entries.append(Entry(term.text, term.place))
        return self.entries[-1]

    def _string_matches(self, doc: Doc, text: str, before_full_stops: bool) -> Iterator[Match]:
        if not (self._cased or self._uncased):
            return
        folded_text, starts, ends = fold_tokens(doc, text, before_full_stops)
        for last, size in self._automaton.iter(folded_text):
            first = last + 1 - size
            if last + 1 in ends and first in starts:
                start, end = starts[first], ends[last + 1]
                entry = self._cased.get(spelling(text[start:end])) if self._cased else None
                if entry := entry or self._uncased.get(folded_text[first : last + 1]):
                    yield Match(start, end, entry, entry.labels)

    def _pattern_matches(self, doc: Doc, text: str) -> Iterator[Match]:
        for span in self._patterns(doc, as_spans=True) if self._pattern_entries else ():
            entry = self._pattern_entries[span.label]
            start, end = trim(text, span.start_char, span.end_char)
            if start < end:
                yield Match(start, end, entry, entry.labels)
