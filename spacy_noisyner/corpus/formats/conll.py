"""Column files: one token and its tag a line, and a blank line after each sentence."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from spacy.tokens import Doc

from ..account import Account, Cause
from ..docs import META_KEY, STARTS_DOCUMENT_KEY, text_of, words_of
from ..files.input_file import InputFile
from ..files.tables import HEADING
from ..labels import CANDIDATES_KEY
from ..language import token_gap
from ..records import Place, Record, show
from ..schemes import UNKNOWN_TAG, TagDecoder, is_tag, name_tags
from . import Format, PlacedDocs
from ._layout import DOCSTART, Layout, check_layout, find_layout
from ._losses import count_confidences, count_ids, count_other_annotation
from ._token_rows import token_rows

SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".bioes", ".bilou", ".bmes")

TAG_COLUMNS = Cause(
    "tag-columns", "noted", "file", "of several columns of tags the outer is read; see --tag-column"
)
OPEN_TYPE = Cause("lost-open-type", "not written", "span", "an open type is written as unknown")
SPACING = Cause(
    "lost-spacing", "not written", "text", "columns hold tokens but not their spacing", routine=True
)
UNWRITABLE = Cause(
    "lost-characters", "not written", "token", "a tab, line end or -DOCSTART- in a cell is altered"
)
META = Cause("lost-meta", "not written", "text", "columns hold no id or meta", routine=True)
EMPTY = Cause("lost-empty-text", "not written", "text", "a text with no tokens has no lines")

_NOT_A_WORD = re.compile(r"\d+[-.]\d+")
_BREAKS = re.compile(r"[\t\r\n]")


def detect(file: InputFile) -> bool:
    if file.suffix in SUFFIXES:
        return True
    layout = find_layout(file)
    if layout.tagged_share <= 0.6:
        return False
    # A line of prose may end in "B" or "-", but hardly in "O" or "B-X" as well.
    sure = [tag for tag in layout.tags if tag == "O" or (is_tag(tag) and len(tag) > 1)]
    if not (sure or file.options.tag_names or file.options.outside_tag):
        return False
    if layout.tagged_share * len(layout.tags) > 2 or layout.delimiter == "\t":
        return True
    # One or two lines can line up by chance: "Blood group O" and "Takes L-dopa" are notes.
    return (
        layout.width == 2 and layout.delimiter != "/" and layout.tags[0][:1] not in ("E", "L", "M")
    )


def read(file: InputFile) -> Iterator[Record]:
    layout = find_layout(file)
    check_layout(layout, file)
    if layout.has_rivals:
        file.account.add(TAG_COLUMNS, file.at(), f"column {layout.tag + 1}")
    names = file.options.tag_names
    decoder = TagDecoder(file, None if names else layout.tags)
    starts_document = False
    for sentence in _sentences(file, layout):
        if not sentence:
            starts_document = True
            continue
        lines, words, tags = zip(*sentence, strict=True)
        place = file.at(lines[0])
        record = decoder.record(
            words, name_tags(tags, names, place) if names else tags, place, lines
        )
        record.starts_document, starts_document = starts_document, False
        yield record


def _sentences(file: InputFile, layout: Layout) -> Iterator[list[tuple[int, str, str]]]:
    """The line, token and tag of each row, by sentence. An empty list is a document boundary."""
    sentence: list[tuple[int, str, str]] = []
    sentence_id = ""
    heading, width, token, tag = layout.heading, layout.width, layout.token, layout.tag
    known = {each for each in layout.tags if each != "_"}
    for number, cells in token_rows(file, layout.delimiter, width):
        if cells and heading:
            heading -= 1
            if not cells[0].startswith(DOCSTART):
                file.account.add(HEADING, file.at(number), " ".join(cells))
                continue
        if not cells and layout.sentence is not None:
            continue
        is_docstart = bool(cells) and DOCSTART in cells[0] + cells[min(token, len(cells) - 1)]
        is_new = False
        if layout.sentence is not None and len(cells) > layout.sentence:
            is_new = cells[layout.sentence] not in ("", sentence_id)
            sentence_id = cells[layout.sentence] or sentence_id
        if sentence and (not cells or is_docstart or is_new):
            yield sentence
            sentence = []
        if is_docstart:
            yield []
        # In CoNLL-U's numbering, 4-5 is a contraction whose words follow, and 8.1 no word.
        elif not cells or (layout.is_numbered and _NOT_A_WORD.fullmatch(cells[0])):
            continue
        elif len(cells) == width and cells[tag] in known:
            sentence.append((number, cells[token], cells[tag]))
        elif row := _unusual_row(cells, layout, file.at(number), file.account):
            sentence.append((number, row[token], row[tag]))
    if sentence:
        yield sentence


def _unusual_row(cells: list[str], layout: Layout, place: Place, account: Account) -> list[str]:
    """Its cells, or none if it is a comment or a header."""
    if not cells[0].strip() and len(cells) > layout.width:
        cells = [" ", *cells[1 - layout.width :]]
    has_tag = len(cells) > max(layout.token, layout.tag) and is_tag(cells[layout.tag])
    # With spaces between columns, one cell too many moves all the others.
    if has_tag and (len(cells) == layout.width or layout.delimiter != " "):
        return cells
    is_odd = len(cells) != layout.width or cells[0] == "#" or "=" in "".join(cells)
    if (cells[0].startswith(("#", "```")) and is_odd) or tuple(cells) == layout.header:
        account.add(HEADING, place, " ".join(cells))
        return []
    if len(cells) != layout.width:
        raise place.error(
            f"{show(cells)} has {len(cells)} columns, but the file has {layout.width}. Give "
            "each token a tag, and put tabs between the columns if tokens hold spaces."
        )
    return cells


def write(docs: PlacedDocs, stream: BinaryIO, account: Account) -> None:
    """IOB2, with a tab between the columns and "-" for an unknown tag."""
    for place, doc in docs:
        rows = list(_rows(doc, place, account))
        if not rows:
            account.add(EMPTY, place)
            continue
        if token_gap(doc.lang_).join(word for word, _ in rows) != text_of(doc).rstrip(" "):
            account.add(SPACING, place)
        for start, end in sorted({(x.start, x.end) for x in doc.spans.get(CANDIDATES_KEY, ())}):
            account.add(OPEN_TYPE, place, doc[start:end].text)
        if META_KEY in doc.user_data:
            account.add(META, place)
        count_confidences(doc, place, account)
        count_ids(doc, place, account)
        count_other_annotation(doc, place, account)
        boundary = f"{DOCSTART}\tO\n\n" if doc.user_data.get(STARTS_DOCUMENT_KEY) else ""
        lines = "".join(f"{word}\t{tag}\n" for word, tag in rows)
        stream.write(f"{boundary}{lines}\n".encode())


def _rows(doc: Doc, place: Place, account: Account) -> Iterator[tuple[str, str]]:
    """Tokens of spaces, tabs and line ends have no row."""
    tags = ["O" if state else UNKNOWN_TAG for state in doc.to_array("ENT_IOB").tolist()]
    for span in doc.ents:
        label = _BREAKS.sub(" ", span.label_)
        if label != span.label_:
            account.add(UNWRITABLE, place, span.label_)
        tags[span.start : span.end] = [f"B-{label}"] + [f"I-{label}"] * (len(span) - 1)
    for token, tag in zip(words_of(doc), tags, strict=True):
        if word := token.strip(" \t\r\n"):
            if word.startswith(DOCSTART) or (not word.isalnum() and _BREAKS.search(word)):
                account.add(UNWRITABLE, place, token)
                word = _BREAKS.sub(" ", word).replace(DOCSTART, DOCSTART[1:])
            yield word, tag


FORMATS = [
    Format("conll", read, detect, rank=60, suffixes=SUFFIXES, write=write, has_sentences=True)
]
