"""Reads term lists: tables, one text file a label, and spaCy's pattern JSONL."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from spacy.vocab import Vocab

from ...corpus.account import Account, Cause
from ...corpus.files.archives import input_files
from ...corpus.files.encodings import first_fault
from ...corpus.files.fields import label_name
from ...corpus.files.input_file import InputFile, Row
from ...corpus.files.json_rows import JSON_SUFFIXES, is_json, json_objects
from ...corpus.files.tables import (
    TABLE_SUFFIXES,
    WORKBOOK_SUFFIXES,
    check_width,
    delimited_rows,
    find_delimiter,
    sheets,
)
from ...corpus.files.workbooks import DateCell
from ...corpus.formats import SKIPPED_FILE
from ...corpus.language import token_gap
from ...corpus.options import ReadOptions
from ...corpus.records import Place, show
from .columns import find_columns
from .entries import Term
from .patterns import fixed_words

# The terms of a file or sheet with this name have no type.
UNTYPED_NAME = "unknown"

NAMED_BY_FILE = Cause(
    "label-from-name", "noted", "list", "with no label column, the list's name is the label"
)
NO_TERM = Cause("no-term", "dropped", "row", "the row has no term")


def read_term_lists(
    paths: Sequence[Path], vocab: Vocab, encoding: str | None, account: Account
) -> Iterator[Term]:
    """`encoding` is that of the texts, so it is taken only for a list that is not UTF-8."""
    with ExitStack() as cleanup:
        for path in paths:
            is_empty = True
            for file in input_files(Path(path), vocab, ReadOptions(), account, cleanup):
                if encoding and first_fault(file.path, "utf-8"):
                    file.options = ReadOptions(encoding=encoding)
                for term in _terms(file):
                    is_empty = False
                    yield term
            if is_empty:
                raise Place(str(path)).error("holds no terms. Give rows such as 'aspirin,DRUG'.")


def _terms(file: InputFile) -> Iterator[Term]:
    if file.in_folder and file.suffix not in ("", ".txt", *TABLE_SUFFIXES, *JSON_SUFFIXES):
        file.account.add(SKIPPED_FILE, file.at())
    elif is_json(file):
        yield from _patterns(file)
    elif file.suffix in TABLE_SUFFIXES:
        for name, rows in sheets(file):
            is_default = re.fullmatch(r"(Sheet|Tabelle|Feuil|Hoja|工作表)? ?\d*", name)
            yield from _table(list(rows), file.path.stem if is_default else name, file)
    elif _is_table(file):
        yield from _table(list(delimited_rows(file, find_delimiter(file))), file.path.stem, file)
    else:
        lines = [Row(file.at(n), [line.strip()]) for n, line in file.lines() if line.strip()]
        yield from _table(lines, file.path.stem, file)


def _is_table(file: InputFile) -> bool:
    """A comma alone makes no table of a .txt file: chemical names are full of them."""
    if any("\t" in line.strip() for line in file.head):
        return True
    delimiter = find_delimiter(file)
    pairs = [cells for line in file.head if len(cells := line.split(delimiter)) == 2]
    return len(pairs) > max(1, 0.8 * len(file.head)) and any(
        all(re.fullmatch(r"[^\W\d][\w-]*", cell.strip()) for cell in column)
        and (len(set(column)) <= len(column) / 2 or all(cell.isupper() for cell in column[1:]))
        for column in zip(*pairs, strict=True)
    )


def _table(rows: list[Row], name: str, file: InputFile) -> Iterator[Term]:
    if not rows:
        return
    columns = find_columns(rows, file.account)
    default = None
    if columns.label is None and name.casefold() != UNTYPED_NAME:
        default = label_name(name, file.at())
        file.account.add(NAMED_BY_FILE, Place(rows[0].place.file), default)
    header = rows[columns.start - 1].cells if columns.start else None
    for row in rows[columns.start :]:
        if file.suffix not in WORKBOOK_SUFFIXES:
            check_width(row, columns.width)
        text = row.cell(columns.term)
        if isinstance(text, DateCell):
            raise row.place.error(
                f"the spreadsheet holds this term as the date {text}. "
                "Format the column as text, and type the term again."
            )
        if not text:
            file.account.add(NO_TERM, row.place, row.cells)
        elif row.cells != header:
            yield Term(text, str(row.cell(columns.label)) or default, row.place)


def _patterns(file: InputFile) -> Iterator[Term]:
    for place, row in json_objects(file):
        label = None if row.get("label") in (None, "") else label_name(row["label"], place)
        pattern = row.get("pattern")
        if isinstance(pattern, str):
            yield Term(pattern.strip(), label, place)
        elif isinstance(pattern, list) and pattern and all(isinstance(x, dict) for x in pattern):
            yield _token_pattern(pattern, label, place, token_gap(file.vocab.lang))
        else:
            raise place.error(
                f"the 'pattern' of {show(row)} must be a string or a list of token objects, "
                'as in {"label": "DRUG", "pattern": "aspirin"}.'
            )


def _token_pattern(
    pattern: list[dict[str, Any]], label: str | None, place: Place, gap: str
) -> Term:
    fixed = fixed_words(pattern)
    text = gap.join(fixed[1]) if fixed else json.dumps(pattern, ensure_ascii=False)
    return Term(text, label, place, pattern)
