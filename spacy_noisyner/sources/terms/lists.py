"""Reads term lists: tables, one text file a label, JSON and OBO."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from spacy.vocab import Vocab

from ...corpus.account import Account, Cause
from ...corpus.files.archives import input_files
from ...corpus.files.input_file import InputFile, Row, undecodable_line
from ...corpus.files.json_rows import JSON_SUFFIXES, is_json
from ...corpus.files.tables import (
    HEADER_ROWS,
    TABLE_SUFFIXES,
    WORKBOOK_SUFFIXES,
    delimited_rows,
    find_delimiter,
    sheets,
)
from ...corpus.formats import SKIPPED_FILE
from ...corpus.options import ReadOptions
from ...corpus.records import Place
from ...corpus.spelling import usual_labels
from .columns import is_capitals
from .entries import Term
from .headings import plain, read_heading
from .json_lists import json_terms
from .obo import is_obo, obo_terms
from .tables import UNTYPED_NAME, table_terms

LABEL_RESPELLED = Cause(
    "term-label-respelled", "repaired", "term", "the label is spelled as most rows spell it"
)
SKIPPED_SHEET = Cause(
    "sheet-skipped",
    "dropped",
    "sheet",
    "it looks like notes; if it lists terms, name it after their label, in capitals",
    routine=True,
)

_ABOUT_SHEET = re.compile(r"(?i:read ?_?me)|About|Notes|Info|Instructions|Legend|Change ?[Ll]og")
_SUFFIXES = ("", ".txt", ".obo", *TABLE_SUFFIXES, *JSON_SUFFIXES)
_OTHER_FORMATS = (".xls", ".ods", ".docx", ".pdf", ".xml", ".owl", ".rdf", ".ttl", ".yaml", ".yml")
_DEFAULT_SHEET = re.compile(r"(Sheet|Tabelle|Feuil|Hoja|Foglio|Planilha|Blad|Лист|工作表)? ?\d*")


def read_term_lists(
    paths: Sequence[Path], vocab: Vocab, options: ReadOptions, account: Account
) -> list[Term]:
    """The encoding in `options` is that of the texts, so only a list that is not UTF-8 takes it."""
    terms: list[Term] = []
    with ExitStack() as cleanup:
        for path in paths:
            n_before = len(terms)
            for file in input_files(Path(path), vocab, options, account, cleanup):
                if options.encoding and not undecodable_line(file.path, "utf-8"):
                    file.options = replace(options, encoding=None)
                terms += _terms(file)
            if len(terms) == n_before:
                raise Place(str(path)).error("holds no terms. Give rows such as 'aspirin,DRUG'.")
    usual = usual_labels(Counter(term.label for term in terms if term.label))
    for index, term in enumerate(terms):
        if term.label and usual[term.label] != term.label:
            account.add(LABEL_RESPELLED, term.place, term.label)
            terms[index] = term._replace(label=usual[term.label])
    return terms


def _terms(file: InputFile) -> Iterator[Term]:
    if file.in_folder and file.suffix not in _SUFFIXES:
        file.account.add(SKIPPED_FILE, file.at())
    elif file.suffix in _OTHER_FORMATS:
        raise file.at().error("this format is not read. Export the list as CSV, xlsx, JSON or OBO.")
    elif is_json(file):
        yield from json_terms(file)
    elif is_obo(file):
        yield from obo_terms(file)
    elif file.suffix in WORKBOOK_SUFFIXES:
        yield from _workbook_terms(file)
    elif _is_table(file):
        yield from table_terms(
            list(delimited_rows(file, find_delimiter(file))), file.path.stem, file
        )
    else:
        lines = [Row(file.at(n), [line.strip()]) for n, line in file.lines() if line.strip()]
        yield from table_terms(lines, file.path.stem, file)


def _workbook_terms(file: InputFile) -> Iterator[Term]:
    book = {name: list(rows) for name, rows in sheets(file)}
    tables = [name for name in book if any(sum(map(bool, r.cells)) > 1 for r in book[name])]
    for name, rows in book.items():
        is_label = is_capitals(name) or name.casefold() == UNTYPED_NAME
        may_be_prose = tables and name not in tables and not is_label
        if rows and len(book) > 1 and (may_be_prose or _ABOUT_SHEET.fullmatch(name)):
            file.account.add(SKIPPED_SHEET, Place(rows[0].place.file))
        else:
            name = file.path.stem if _DEFAULT_SHEET.fullmatch(name) else name
            yield from table_terms(rows, name, file)


def _is_table(file: InputFile) -> bool:
    """A comma alone makes no table of a .txt file: chemical names are full of them."""
    delimiter = find_delimiter(file)
    rows = (line.split(delimiter) for line in file.head[:HEADER_ROWS])
    if any(_may_be_header(row, file.options) for row in rows if len(row) > 1):
        return True
    if delimiter == "|" and is_capitals(file.path.stem):
        return False  # The file gives the label, and each line a term and its synonyms.
    if file.suffix in TABLE_SUFFIXES or any("\t" in line.strip() for line in file.head):
        return True
    pairs = [cells for line in file.head if len(cells := line.split(delimiter)) == 2]
    return len(pairs) > max(1, 0.8 * len(file.head)) and any(
        all(re.fullmatch(r"[^\W\d][\w-]*", cell.strip()) for cell in column)
        and (len(set(column)) <= len(column) / 2 or all(cell.isupper() for cell in column[1:]))
        for column in zip(*pairs, strict=True)
    )


def _may_be_header(cells: list[str], options: ReadOptions) -> bool:
    if options.term_column and plain(options.term_column) in map(plain, cells):
        return True
    return sum(bool(read_heading(cell)) for cell in cells) > 1
