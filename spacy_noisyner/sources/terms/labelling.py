"""Labels texts with a term list."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ...corpus.account import Account, Cause
from ...corpus.docs import set_marks, split_tokens
from ...corpus.language import looks_unspaced, token_gap
from ...corpus.options import ReadOptions
from ...corpus.origin import set_origin
from ...corpus.reading import count_doc, read_texts
from ...corpus.records import Mark, Record, show
from ...errors import NoisyNerError
from .matcher import TermMatcher
from .report import TEXTS_SHOWN, TermReport

UNTYPED = Cause("term-untyped", "made unknown", "span", "the term has no type", routine=True)
CONFLICT = Cause(
    "term-conflict",
    "made unknown",
    "span",
    "the term is listed under several labels, so its type is open",
    routine=True,
)
LOWER_CASE = Cause(
    "term-lower-case",
    "made unknown",
    "span",
    "the word is in lower case, and the list has it as a name with a capital",
    routine=True,
)
SEVERAL_IDS = Cause(
    "term-several-ids", "noted", "span", "the term is listed under several IDs, so it gets none"
)


def label_texts(
    paths: Sequence[Path],
    matcher: TermMatcher,
    nlp: Language,
    options: ReadOptions | None = None,
    account: Account | None = None,
    report: TermReport | None = None,
) -> Iterator[Doc]:
    """Stream the texts with the matches as entities, and the rest as O."""
    account = account or Account()
    report = report or TermReport(matcher)
    for _, doc in match_texts(read_texts(paths, nlp, options, account), matcher, account, report):
        yield count_doc(doc, account)
    require_matches(report, nlp)


def match_texts(
    texts: Iterable[tuple[Record, Doc]], matcher: TermMatcher, account: Account, report: TermReport
) -> Iterator[tuple[list[Mark], Doc]]:
    """Each text's matches, and a Doc that is labelled with them."""
    uncounted = Account()
    keyed = (
        ((record, doc), doc, record.text, record.doc is None and record.tokens is None)
        for record, doc in texts
    )
    for (record, doc), matches in matcher.find(keyed):
        marks = [match.mark for match in matches]
        # Parting "D." for the term "vitamin D" mends no fault of the input, so is not counted.
        doc = split_tokens(doc, marks, record.place, uncounted)
        set_marks(doc, marks)
        set_origin(doc, "terms")
        for match in matches:
            if len(match.labels) != 1:
                cause = CONFLICT if match.labels else LOWER_CASE if match.entry.labels else UNTYPED
                account.add(cause, record.place, record.text[match.start : match.end])
            elif len(match.entry.possible_ids) > 1:
                account.add(SEVERAL_IDS, record.place, match.entry.text)
        report.add(doc, record.text, matches)
        yield marks, doc


def require_matches(report: TermReport, nlp: Language) -> None:
    if not report.matches:
        first_texts = report.first_texts
        terms = ", ".join(show(entry.text) for entry in report.entries[:TEXTS_SHOWN])
        remedy = "Check that these are the terms and not their labels, and that --lang is right."
        if token_gap(nlp.vocab.lang) and looks_unspaced("".join(first_texts)):
            remedy = "For Chinese, pass --lang zh."
        raise NoisyNerError(
            f"No term matches any text. The first terms are {terms}. "
            f"The first texts are {', '.join(map(show, first_texts))}. {remedy}"
        )
