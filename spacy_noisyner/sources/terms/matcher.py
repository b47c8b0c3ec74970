"""Finds a term list's longest matches."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from spacy.language import Language
from spacy.tokens import Doc

from ...corpus.account import Account
from ...corpus.docs import set_marks
from ...corpus.language import WORD_CHAR
from ...corpus.options import ReadOptions
from ...corpus.spelling import FoldedSearch, fold, spelling
from .entries import Entry, Match, Term
from .letter_case import Capitals, dots_agree, lists_that_use_case, needs_its_case
from .lists import read_term_lists
from .patterns import TokenPatterns, fixed_words
from .tables import NO_TERM

T = TypeVar("T")

# So much text is read ahead, to see how it writes the terms before any is labelled.
_CHARACTERS_AHEAD = 200_000
# Where each character is a token, CT would be found in ACTH. A unit may follow its number, and
# a Korean name takes its particle with no space between.
_LETTER = rf"(?![\d가-힣]){WORD_CHAR}"
_INSIDE_WORD = re.compile(rf"(?<=\d)\d|(?<={_LETTER}){_LETTER}").match


class TermMatcher:
    def __init__(
        self, terms: Iterable[Term], nlp: Language, account: Account | None = None
    ) -> None:
        self.entries: list[Entry] = []
        self._nlp = nlp
        self._patterns = TokenPatterns(nlp)
        # By folded spelling, with those that need their case first. Patterns go by their JSON.
        self._strings: dict[str, list[Entry]] = {}
        self._pattern_entries: dict[str, Entry] = {}
        terms = list(terms)
        for term in terms:
            entry = self._add_pattern(term) if term.pattern else self._add_string(term)
            if entry is None:
                (account or Account()).add(NO_TERM, term.place, term.text)
            else:
                entry.add(term)
        self._cased_lists = lists_that_use_case(terms)

    @classmethod
    def from_paths(
        cls,
        paths: Sequence[Path],
        nlp: Language,
        options: ReadOptions | None = None,
        account: Account | None = None,
    ) -> "TermMatcher":
        """One list from several files or folders. `options` may name their columns."""
        options, account = options or ReadOptions(), account or Account()
        account.strict |= options.strict
        return cls(read_term_lists(paths, nlp.vocab, options, account), nlp, account)

    @cached_property
    def _search(self) -> FoldedSearch:
        return FoldedSearch(self._strings)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc]) -> Iterator[Doc]:
        """Replace the labels of each Doc by the matches on its tokens. All others become O."""
        for doc, matches in self.find((doc, doc, doc.text, False) for doc in docs):
            set_marks(doc, [match.mark for match in matches])
            yield doc

    def knows(self, text: str) -> bool:
        """Whether `text` is a term, apart from its spacing and any case that a match ignores."""
        return any(self.terms_for(text))

    def terms_for(self, text: str) -> Iterator[list[Term]]:
        """The rows that have the whole of `text`: in its own case, in any, and as a pattern."""
        yield from (entry.terms for entry in self._entries_for(fold(spelling(text)), text))
        if self._patterns:
            found = self._patterns.find(self._nlp.make_doc(text := text.strip()), text)
            yield [term for m in found if m[:2] == (0, len(text)) for term in m.entry.terms]

    def find(self, texts: Iterable[tuple[T, Doc, str, bool]]) -> Iterator[tuple[T, list[Match]]]:
        """Each text's matches in order. Where they overlap, the longest wins, then the first.

        A text is given as a key to hand back, its Doc, the Doc's text, and whether a match may
        start or end at punctuation inside a token.
        """
        capitals = Capitals(self._cased_lists)
        waiting: list[tuple[T, str, list[Match]]] = []
        characters = 0
        for key, doc, text, inside_tokens in texts:
            matches = self._longest_matches(doc, text, inside_tokens)
            capitals.observe(text, matches)
            waiting.append((key, text, matches))
            characters += len(text) + 1
            if characters > _CHARACTERS_AHEAD:
                yield from ((key, capitals.judge(text, own)) for key, text, own in waiting)
                waiting.clear()
        yield from ((key, capitals.judge(text, own)) for key, text, own in waiting)

    def _longest_matches(self, doc: Doc, text: str, inside_tokens: bool) -> list[Match]:
        found = [
            Match(start, end, entry, entry.labels)
            for start, end, folded in self._search.find(doc, text, inside_tokens)
            if (entry := next(self._entries_for(folded, text[start:end]), None))
            and not (_INSIDE_WORD(text, start) or _INSIDE_WORD(text, end))
        ]
        if self._patterns:
            found += self._patterns.find(doc, text)
        if all(first.end <= second.start for first, second in pairwise(found)):
            return found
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

    def _entries_for(self, folded: str, text: str) -> Iterator[Entry]:
        for entry in self._strings.get(folded, ()):
            if entry.needs_its_case:
                if entry.written == spelling(text):
                    yield entry
            elif dots_agree(entry.written, text):
                yield entry

    def _add_string(self, term: Term, is_cased: bool | None = None) -> Entry | None:
        written = spelling(term.text.encode(errors="replace").decode())
        if not written:
            return None
        is_cased = needs_its_case(written) if is_cased is None else is_cased
        alike = self._strings.setdefault(fold(written), [])
        for entry in alike:
            is_same = entry.written == written if is_cased else dots_agree(entry.written, written)
            if is_same and entry.needs_its_case == is_cased:
                entry.is_capitalised &= written[0].isupper()
                return entry
        entry = Entry(term.text, term.place, written, is_cased, written[0].isupper())
        alike.insert(0 if is_cased else len(alike), entry)
        self.entries.append(entry)
        return entry

    def _add_pattern(self, term: Term) -> Entry | None:
        if fixed := fixed_words(term.pattern or []):
            # As a string, it also finds its words on tokens that are cut in another way.
            entry = self._add_string(term, is_cased=fixed[0] == "ORTH")
            if entry and len(fixed[1]) > 1:
                self._patterns.add(term, entry)
            return entry
        if term.text not in self._pattern_entries:
            self._pattern_entries[term.text] = entry = Entry(term.text, term.place, "")
            self.entries.append(entry)
            self._patterns.add(term, entry)
        return self._pattern_entries[term.text]
