"""Labels texts with language models, and puts several sources to the vote."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from spacy.language import Language
from spacy.tokens import Doc

from ...corpus.account import Account
from ...corpus.alignment import trim
from ...corpus.docs import build_doc
from ...corpus.grouping import group_by_size
from ...corpus.reading import count_doc
from ...corpus.records import Mark, Record
from ...corpus.sentences import sentence_ranges
from ...corpus.voting import vote
from .entity_types import EntityTypes
from .labeller import Labeller
from .marks import AnswerReader

# A string labels its every mention in a piece, and a bad answer loses the whole piece.
PIECE_TOKENS = 200
# The annotator of a term list's marks. No model has this name.
_TERMS = ""


@dataclass
class Text:
    # With the marks of the term list, if there is one.
    record: Record
    # The stretches of characters that each make one request.
    pieces: list[tuple[int, int]]

    @classmethod
    def cut(cls, record: Record, doc: Doc) -> "Text":
        sentences = (doc[start:end] for start, end in sentence_ranges(doc, ()) if start < end)
        pieces = [
            trim(record.text, group[0].start_char, group[-1].end_char)
            for group in group_by_size(sentences, PIECE_TOKENS)
        ]
        return cls(record, [(start, end) for start, end in pieces if start < end])


def distinct_pieces(texts: Iterable[Text]) -> list[str]:
    pieces = (text.record.text[start:end] for text in texts for start, end in text.pieces)
    return list(dict.fromkeys(pieces))


def ask_all(labellers: Sequence[Labeller], pieces: Sequence[str]) -> None:
    missing = [labeller.missing(pieces) for labeller in labellers]
    # One request each shows a wrong key or name. Then model by model, since a local server may
    # have room for only one.
    for part in (slice(1), slice(1, None)):
        for labeller, own in zip(labellers, missing, strict=True):
            labeller.ask(own[part])


def answered_docs(
    texts: Iterable[Text],
    labellers: Sequence[Labeller],
    types: EntityTypes,
    term_labels: set[str] | None,
    nlp: Language,
    account: Account,
) -> Iterator[Doc]:
    """`term_labels` are those of the term list, if one votes."""
    reader = AnswerReader(types, nlp.vocab, account)
    votes_on = {labeller.model: set(types.descriptions) for labeller in labellers}
    votes_on[_TERMS] = _respelled(term_labels or (), types)
    for text in texts:
        sources = [_model_record(text, labeller, reader) for labeller in labellers]
        if term_labels is not None:
            sources.append(_term_record(text, sources, types))
        record = sources[0] if len(sources) == 1 else vote(sources, votes_on, account)
        yield count_doc(build_doc(record, nlp, account), account)


def _model_record(text: Text, labeller: Labeller, reader: AnswerReader) -> Record:
    marks = []
    for start, end in text.pieces:
        piece = Record(text.record.place, text.record.text[start:end])
        found = reader.marks(labeller.answer(piece.text), piece, labeller.model)
        for mark in [Mark(0, end - start)] if found is None else found:
            marks.append(mark._replace(start=start + mark.start, end=start + mark.end))
    return replace(text.record, marks=marks, complete=True, annotator=labeller.model, origin="llm")


def _term_record(text: Text, answers: Sequence[Record], types: EntityTypes) -> Record:
    marks = [
        mark._replace(labels=tuple(sorted(_respelled(mark.labels, types))))
        for mark in text.record.marks
    ]
    # Where no model has answered, a list's silence alone does not make O.
    unknown = {Mark(*piece) for piece in text.pieces}.intersection(*(x.marks for x in answers))
    marks += sorted(unknown)
    return replace(text.record, marks=marks, complete=True, annotator=_TERMS, origin="terms")


def _respelled(labels: Iterable[str], types: EntityTypes) -> set[str]:
    return {types.spelled(label) or label for label in labels}
