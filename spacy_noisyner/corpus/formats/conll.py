"""Column files: one token and its tag a line, and a blank line after each sentence."""

import csv
import re
from collections.abc import Iterator
from typing import BinaryIO

from spacy.tokens import Doc

from ..account import Account, Cause
from ..docs import META_KEY, STARTS_DOCUMENT_KEY, words_of
from ..files.input_file import InputFile
from ..files.tables import HEADING, WORKBOOK_SUFFIXES
from ..labels import CANDIDATES_KEY
from ..language import token_gap
from ..records import Place, Record, show
from ..schemes import UNKNOWN_TAG, TagDecoder, is_tag, name_tags
from . import Format, PlacedDocs
from ._layout import (
    DOCSTART,
    Layout,
    check_layout,
    find_layout,
    is_comment,
    is_plain_tag,
    split_line,
)
from ._losses import count_confidences, count_ids, count_other_annotation

SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".bioes", ".bilou", ".bmes")

TAG_COLUMNS = Cause(
    "tag-columns", "noted", "file", "of several columns of tags the last is read; see --tag-column"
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

_BREAKS = re.compile(r"[\t\r\n]")


def detect(file: InputFile) -> bool:
    if file.suffix in SUFFIXES or file.suffix in WORKBOOK_SUFFIXES:
        return file.suffix in SUFFIXES
    # A line of prose may end in "B" or "-", but hardly in "O" or "B-X" as well.
    has_tags = any(re.search(r"(^|[\s,;\"])(O([\s,;\"]|$)|[BIMELSU][-_]\S)", x) for x in file.head)
    if not (has_tags or file.options.tag_names):
        return False
    layout = find_layout(file)
    rows = file.head[len(layout.heading) :]
    if layout.tagged_share <= 0.6:
        return False
    if round(layout.tagged_share * len(rows)) > 2 or layout.delimiter == "\t":
        return True
    # One or two lines can line up by chance: "Blood group O" and "Takes L-dopa" are notes.
    first = split_line(rows[0], layout.delimiter)
    return len(first) == layout.width == 2 and first[layout.tag][:1] not in ("E", "L", "M")


def read(file: InputFile) -> Iterator[Record]:
    layout = find_layout(file)
    check_layout(layout, file)
    if layout.tag_in_doubt:
        file.account.add(TAG_COLUMNS, file.at(), f"column {layout.tag + 1}")
    decoder = TagDecoder(file)
    starts_document = False
    for sentence in _sentences(file, layout):
        if not sentence:
            starts_document = True
            continue
        lines, words, tags = zip(*sentence, strict=True)
        place = file.at(lines[0])
        named = name_tags(tags, file.options.tag_names, place) if file.options.tag_names else tags
        record = decoder.record(words, named, place, lines)
        record.starts_document, starts_document = starts_document, False
        yield record


def _sentences(file: InputFile, layout: Layout) -> Iterator[list[tuple[int, str, str]]]:
    """The line, token and tag of each row, by sentence. An empty list is a document boundary."""
    sentence: list[tuple[int, str, str]] = []
    sentence_id = ""
    heading = list(layout.heading)
    for number, line in file.lines():
        try:
            cells = split_line(line, layout.delimiter) if line.strip() else []
        except csv.Error as error:
            raise file.at(number).error(f"{error}. Check the delimiter and quotes.") from None
        if heading and line[:1000] == heading[0]:
            if heading.pop(0).strip(",; \t"):
                file.account.add(HEADING, file.at(number), line)
            continue
        if not cells and layout.sentence is not None:
            continue
        is_docstart = bool(cells) and cells[0].startswith(DOCSTART)
        is_new = False
        if layout.sentence is not None and len(cells) > layout.sentence:
            is_new = cells[layout.sentence] not in ("", sentence_id)
            sentence_id = cells[layout.sentence] or sentence_id
        if sentence and (not cells or is_docstart or is_new):
            yield sentence
            sentence = []
        if is_docstart:
            yield []
        elif not cells:
            continue
        elif len(cells) == layout.width and is_tag(cells[layout.tag]):
            sentence.append((number, cells[layout.token], cells[layout.tag]))
        elif _is_remark(cells, layout, file) or line in layout.heading[-1:]:
            file.account.add(HEADING, file.at(number), line)
        elif len(cells) == layout.width:
            sentence.append((number, cells[layout.token], cells[layout.tag]))
        else:
            raise file.at(number).error(
                f"{show(line)} has {len(cells)} columns, but the file has {layout.width}. Give "
                "each token a tag, and put tabs between the columns if tokens hold spaces."
            )
    if sentence:
        yield sentence


def _is_remark(cells: list[str], layout: Layout, file: InputFile) -> bool:
    if len(cells) == layout.width and is_plain_tag(cells[layout.tag], file):
        return False
    return is_comment(cells) or (cells[0] == "#" and len(cells) > 2)


def write(docs: PlacedDocs, stream: BinaryIO, account: Account) -> None:
    """IOB2, with a tab between the columns and "-" for an unknown tag."""
    for place, doc in docs:
        rows = list(_rows(doc, place, account))
        if not rows:
            account.add(EMPTY, place)
            continue
        if token_gap(doc.lang_).join(word for word, _ in rows) != doc.text.rstrip(" "):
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


FORMAT = Format("conll", read, detect, rank=60, suffixes=SUFFIXES, write=write)
