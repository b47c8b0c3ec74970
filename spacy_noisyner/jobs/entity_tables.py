"""The three tables of `apply`: the mentions, their counts by ID, and the unlisted names."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from spacy.tokens import Doc, Span

from ..corpus.docs import META_KEY, text_of, token_edges
from ..corpus.files.table_writing import SHARE, WHOLE, Cell, Column, Table
from ..corpus.records import Place
from ..corpus.sentences import sentence_ranges
from ..sources.terms.columns import NOTES, USUAL_LAYOUT
from ..sources.terms.link_counts import LinkCounts, outcome
from ..sources.terms.linking import Concept, Link, TermIndex
from ..sources.terms.nearest import N_NEAREST, Near, nearest_entries
from ..sources.terms.tables import cell_for

MENTIONS, COUNTS, UNLISTED = "Mentions", "Counts", "Unlisted"
# In `doc.user_data`: what the table calls the text.
DOCUMENT_KEY = "noisyner_document"
SPELLINGS_SHOWN = 5
CANDIDATES_SHOWN = 20

_ID, _LABEL, _NAME = Column("id", 14), Column("label", 14), Column("preferred name", 28)
_COUNTS = Column("mentions", 8, WHOLE), Column("documents", 8, WHOLE)

Row = Sequence[Cell]


def with_document_name(doc: Doc, place: Place, inputs: Sequence[Path]) -> Doc:
    """The text's own ID, or its file in a folder, or else its place in the inputs."""
    folder = f"{inputs[0].parent}{os.sep}" if len(inputs) == 1 else ""
    meta = json.loads(doc.user_data.get(META_KEY, "{}"))
    names = [meta.get("id"), meta.get("file"), str(place).removeprefix(folder)]
    name = next(str(name) for name in names if name not in (None, ""))
    doc.user_data[DOCUMENT_KEY] = name.encode(errors="replace").decode()
    return doc


def entity_tables(
    docs: Iterable[Doc], index: TermIndex | None, counts: LinkCounts
) -> Iterator[Table]:
    """Reading the first table's rows fills `counts`, from which the others are then made."""
    columns = [
        *(Column("document", 24), Column("sentence", 70), Column("text", 28), _LABEL),
        *(Column("start", 6, WHOLE), Column("end", 6, WHOLE), Column("confidence", 6, SHARE)),
        *(_ID, _NAME, Column("match", 12), Column("candidates", 50)),
    ]
    yield Table(MENTIONS, columns, (row for doc in docs for row in _mentions(doc, index, counts)))
    yield Table(COUNTS, [_ID, _NAME, _LABEL, *_COUNTS, Column("spellings", 60)], _counted(counts))
    yield _unlisted_table(index, counts)


def _mentions(doc: Doc, index: TermIndex | None, counts: LinkCounts) -> Iterator[Row]:
    links = index.link_entities(doc) if index else [(span, _own_link(span)) for span in doc.ents]
    document = doc.user_data[DOCUMENT_KEY]
    for (span, link), sentence in zip(links, _sentences(doc), strict=True):
        text, label, confidence = span.text, span.label_, span._.confidence
        counts.add(text, label, link, document)
        yield (
            *(document, sentence, text, label, span.start_char, span.end_char),
            None if confidence is None else round(confidence, 4),
            *(link.concept or ("", "")),
            outcome(link) if index else "",
            _candidates(link),
        )


def _own_link(span: Span) -> Link:
    """With no list, an ID can still come from a component such as spaCy's entity_linker."""
    return Link(Concept(span.kb_id_, "")) if span.kb_id_ else Link()


def _sentences(doc: Doc) -> Iterator[str]:
    """The sentence of each entity, on one line."""
    if not (entities := [(span.start, span.end) for span in doc.ents]):
        return
    text, (starts, ends) = text_of(doc), token_edges(doc)
    ranges, last, sentence = sentence_ranges(doc, entities, longest_whole=0), 0, ""
    for start, _ in entities:
        while last <= start:
            first, last = next(ranges)
            sentence = " ".join(text[starts[first] : ends[last - 1]].split())
        yield sentence


def _candidates(link: Link) -> str:
    if len(link.candidates) < 2:
        return ""
    shown = [" ".join(filter(None, each)) for each in link.candidates[:CANDIDATES_SHOWN]]
    n_more = len(link.candidates) - len(shown)
    return " | ".join(shown) + (f" | and {n_more:,} more" if n_more else "")


def _counted(counts: LinkCounts) -> Iterator[Row]:
    for concept, label, mentions in counts.concepts():
        spellings = " | ".join(text for text, _ in mentions.spellings.most_common(SPELLINGS_SHOWN))
        yield *concept, label, mentions.spellings.total(), mentions.documents, spellings


def _unlisted_table(index: TermIndex | None, counts: LinkCounts) -> Table:
    """It starts with the list's own columns, and a list ignores the rest of a pasted row."""
    layout = index.layout if index else USUAL_LAYOUT
    columns = [
        Column(text, 28 if i == layout.term else 14) for i, text in enumerate(layout.headings)
    ]
    columns += [Column(NOTES, 8), *[_LABEL] * (layout.label is None), *_COUNTS]
    for n in range(1, N_NEAREST + 1) if index else ():
        columns += Column(f"nearest {n}", 28), Column(f"id {n}", 14)
        columns += [Column(f"similarity {n}", 6, WHOLE)]
    columns += [Column("listed under", 14)] if index else []
    names = counts.unlisted()
    nearest = nearest_entries(index, [each[:2] for each in names]) if index else []

    def rows() -> Iterator[Row]:
        for number, (name, label, mentions) in enumerate(names):
            own = {layout.term: cell_for(name), layout.label: label}
            row: list[Cell] = [*map(own.get, range(len(layout.headings))), NOTES]
            row += [label] * (layout.label is None)
            row += mentions.spellings.total(), mentions.documents
            if index:
                row += *_suggestions(nearest[number]), ", ".join(index.labels_of(name))
            yield row

    return Table(UNLISTED, columns, rows())


def _suggestions(nearest: Sequence[Near]) -> Iterator[Cell]:
    for name, (kb_id, preferred), similarity in nearest:
        yield from (name if name == preferred else f"{name} ({preferred})", kb_id, similarity)
    yield from (None, None, None) * (N_NEAREST - len(nearest))
