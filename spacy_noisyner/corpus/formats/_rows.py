"""The records of a JSON file or of a table, each as a dict."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from ...errors import NoisyNerError
from ..account import Cause
from ..files.input_file import InputFile, Row
from ..files.json_rows import depth, is_json, json_rows
from ..files.tables import (
    HEADING,
    OTHER_SHEET,
    TABLE_SUFFIXES,
    WORKBOOK_SUFFIXES,
    check_width,
    peek,
    sheets,
)
from ..limits import MAX_JSON_DEPTH
from ..names import Names, plain
from ..records import Place, show

Placed = tuple[Place, dict[str, Any]]

HEAD_ROWS = 200

NO_TEXT = Cause("no-text", "dropped", "record", "the row's text cell is empty", routine=True)

_LOOKS_CODED = re.compile(r"\s*(\[\s*([\[\]{(\"'\d-]|$)|\{\s*[\"'}])")
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++"""
_NUMPY_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM})\s*+)++\]")


def rows_of(file: InputFile) -> Iterator[Placed]:
    names = Names(file.options)
    if file.options.format == "table" or file.suffix in TABLE_SUFFIXES:
        return _table_rows(file, names)
    return (placed for place, row in json_rows(file) for placed in _unwrap(row, place, names))


def first_rows(file: InputFile) -> list[dict[str, Any]]:
    """For detecting the format. A file that is neither JSON nor a table has none."""
    if file.first_rows is None:
        file.first_rows = []
        if file.suffix in TABLE_SUFFIXES or is_json(file):
            # Reading itself reports a fault, and counts the changes.
            with suppress(NoisyNerError):
                for _, row in islice(rows_of(file.uncounted()), HEAD_ROWS):
                    file.first_rows.append(row)
    return file.first_rows


def decoded(value: Any) -> Any:
    """The list or object that a string spells in JSON or Python, or else the value as it is."""
    if not isinstance(value, str) or not looks_coded(value):
        return value
    code = _code_in(value)
    # numpy leaves out the commas, and Python would join the strings.
    if _NUMPY_LIST.fullmatch(code):
        code = f"[{','.join(re.findall(_ITEM, code))}]"
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            with warnings.catch_warnings(action="ignore"):
                result = json.loads(json.dumps(parse(code)))
            if depth(result) <= MAX_JSON_DEPTH:
                return result
    return value


def looks_coded(value: str) -> bool:
    return _LOOKS_CODED.match(_code_in(value)) is not None


def _code_in(answer: str) -> str:
    return (answer.split("```")[1].removeprefix("json") if "```" in answer else answer).strip()


def _unwrap(row: Any, place: Place, names: Names) -> Iterator[Placed]:
    match row:
        # spaCy's classic training pair.
        case [str(text), dict(labels)]:
            yield place, {**labels, "text": text}
        case [str(text), list(spans)]:
            yield place, {"text": text, "entities": spans}
        case dict() if inner := _wrapped_records(row, names):
            for number, item in enumerate(inner, 1):
                if item is not None:
                    yield from _unwrap(item, place._replace(record=place.record or number), names)
        case dict():
            yield place, _with_nested(row, names) if names.has_paths else row
        case _:
            raise place.error(f"expected a record with a text, found {show(row)}. Check --format.")


def _wrapped_records(row: dict[str, Any], names: Names) -> list[Any] | None:
    """The records of a file that is one object, such as {"classes": ..., "annotations": [...]}."""

    def is_record(item: Any) -> bool:
        if isinstance(item, dict):
            keys = names.of(item)
            # An entity may have a "text" too.
            is_entity = keys["start"] or any(isinstance(item[key], str) for key in keys["label"])
            return bool(keys["text"] or keys["token"]) and not is_entity
        return isinstance(item, list) and [*map(type, item)] in ([str, dict], [str, list])

    keys = names.of(row)
    if keys["token"] or any(not isinstance(row[key], list) for key in keys["text"]):
        return None
    lists = [value for value in row.values() if isinstance(value, list)]
    found = [value for value in lists if is_record(next(filter(None, value), None))]
    return found[0] if len(found) == 1 else None


def _with_nested(row: dict[str, Any], names: Names) -> dict[str, Any]:
    """A flag may give a path, such as gold.entities."""
    row = dict(row)
    for path in filter(None, names.asked.values()):
        value: Any = row
        for step in path.split("."):
            value = value.get(step) if isinstance(value, dict) else None
        if value is not None:
            row.setdefault(path, value)
    return row


def _table_rows(file: InputFile, names: Names) -> Iterator[Placed]:
    skipped: list[Row] = []
    found_any = False
    # Beside a sheet with a header, one without is a note on the data.
    heads = sheets(file.uncounted()) if file.suffix in WORKBOOK_SUFFIXES else ()
    has_header = any((_find_header(peek(sheet)[0], names) or [0])[0] for _, sheet in heads)
    for _, sheet in sheets(file):
        head, rows = peek(sheet)
        found = _find_header(head, names)
        if found is None or (has_header and not found[0]):
            skipped += sorted(head, key=lambda row: -sum(map(bool, row.cells)))[:1]
            continue
        found_any = True
        start, header = found
        for title in head[: max(0, start - 1)]:
            file.account.add(HEADING, title.place, " ".join(title.cells).strip())
        columns = {name: index for index, name in enumerate(header) if name}
        columns |= {x: int(x) - 1 for x in names.asked.values() if x and x.isdecimal() and int(x)}
        keys = names.of(columns)
        for row in islice(rows, start, None):
            if file.suffix not in WORKBOOK_SUFFIXES and header:
                check_width(row, len(header))
            cells = {name: str(row.cell(index)) for name, index in columns.items()}
            for key in keys["text"] if file.wants_labels else ():
                cells[key] = _indent(row, columns[key]) + cells[key]
            if (texts := keys["text"] + keys["token"]) and not any(map(cells.get, texts)):
                labels = {cells[key] for key in keys["spans"] + keys["label"]} - {"", "[]"}
                if labels and file.wants_labels:
                    raise row.place.error(
                        f"the row {show(row.cells)} has labels and no text. Fill in its text."
                    )
                file.account.add(NO_TEXT, row.place)
            elif not (start and row.cells == header):
                yield row.place, cells
    for row in skipped:
        if not found_any:
            raise row.place.error(
                f"no column is called {file.options.text_column or 'text'!r} in "
                f"{show(row.cells, 100)}. Pass --text-column with the name or number of the "
                "column that holds the texts."
            )
        file.account.add(OTHER_SHEET, row.place)


def _indent(row: Row, column: int) -> str:
    """The white space before a text, unless it pads the other cells too."""
    indents = [cell[: len(cell) - len(cell.lstrip())] for cell in row.unstripped]
    is_own = len(indents) == len(row.cells) > 1 and sum(map(bool, indents)) == 1
    return indents[column] if is_own and row.cell(column) else ""


def _find_header(head: list[Row], names: Names) -> tuple[int, list[str]] | None:
    """The index of the first row of data, and the names of the columns."""
    usual, asked = Names.usual(), names.asked["text"] or ""

    def known(row: Row) -> int:
        keys = (usual if asked.isdecimal() else names).of(row.cells)
        lists = [key for key in keys["token"] if plain(key).endswith(("s", "text"))]
        if not (keys["text"] or lists or "annotation_id" in row.cells):
            return 0
        return len({key for found in keys.values() for key in found}) or 1

    # A title may be a name too, but the header has more of them.
    if head and known(header := max(head, key=known)):
        for key in names.of(header.cells)["text"][:1]:
            if list(map(plain, header.cells)).count(plain(key)) > 1:
                raise header.place.error(f"two columns are called {key!r}. Rename one of them.")
        return head.index(header) + 1, header.cells
    if asked.isdecimal() and any(0 < int(asked) <= len(row.cells) for row in head):
        return 0, []
    if head and not asked and not any(any(row.cells[1:]) for row in head):
        return 0, ["text"]
    return None
