"""The dictionaries on disk: a table for each kind, and a file that gives the format version."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy.vocab import Vocab

from ..corpus.account import Account
from ..corpus.files.archives import unpack
from ..corpus.files.input_file import InputFile, Row
from ..corpus.files.tables import TABLE_SUFFIXES, check_width, sheets
from ..corpus.files.workbooks import DateCell
from ..corpus.options import ReadOptions
from ..corpus.records import Place, show
from ..errors import NoisyNerError
from ..output import write_file
from .deriving import Counts
from .entries import FIELDS, Correction, parse_correction

FORMAT_VERSION = 1
MANIFEST = "corrections.json"

# What a spreadsheet would take for a formula, number, date or truth value, after any apostrophes.
_NOT_TEXT = re.compile(
    r"'*([=+\-@＝＋－＠]|[.($]?\d|(true|false)$"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-./ ]?\d)",
    re.IGNORECASE,
)


def read_corrections(
    folder: Path, vocab: Vocab, encoding: str | None = None, account: Account | None = None
) -> list[Correction]:
    """The entries of all the tables. A folder made by hand needs just one, and no manifest."""
    options, account = ReadOptions(encoding=encoding), account or Account()
    if not (folder.is_file() and folder.suffix.lower() == ".zip"):
        return _read_folder(folder, folder, vocab, options, account)
    with TemporaryDirectory(prefix="noisyner-") as unpacked:
        unpack(folder, Path(unpacked))
        # A zip of a folder has that folder at its top.
        tops = [path for path in Path(unpacked).iterdir() if path.name != "__MACOSX"]
        inner = tops[0].name if len(tops) == 1 and tops[0].is_dir() else ""
        return _read_folder(Path(unpacked, inner), folder / inner, vocab, options, account)


def _read_folder(
    folder: Path, name: Path, vocab: Vocab, options: ReadOptions, account: Account
) -> list[Correction]:
    check_version(_read_manifest(folder, name).get("format_version", FORMAT_VERSION), str(name))
    if not any(_tables(folder, kind) for kind in FIELDS):
        raise NoisyNerError(
            f"{name} is not a folder or zip with any of {'.csv, '.join(FIELDS)}.csv. "
            "Give the folder that `noisyner corrections` wrote, or the zip from a report."
        )
    entries: list[Correction] = []
    for kind in FIELDS:
        paths = _tables(folder, kind)
        if len(paths) > 1:
            raise NoisyNerError(
                f"Both {name / paths[0].name} and {name / paths[1].name} are the {kind} "
                "dictionary. Move one of them away."
            )
        for path in paths:
            file = InputFile(path, str(name / path.name), vocab, options, account)
            for _, rows in sheets(file):
                entries += _read_rows(kind, rows)
    return entries


def write_corrections(
    folder: Path, entries: Sequence[Correction], counts: Mapping[Correction, Counts] | None = None
) -> None:
    """Replace the dictionaries in `folder`. Derived ones come with their `counts`."""
    tables = {f"{kind}.csv": _table(kind, entries, counts) for kind in FIELDS}
    manifest: dict[str, Any] = {"format_version": FORMAT_VERSION}
    if counts is not None:
        manifest["derived"] = {name: _checksum(content) for name, content in tables.items()}
    files = {MANIFEST: json.dumps(manifest, indent=2).encode() + b"\n"} | tables
    # No file takes its place until all are written.
    with ExitStack() as stack:
        for name, content in files.items():
            stream = stack.enter_context(write_file(folder / name))
            stream.write(content)
            stream.flush()
    for kind in FIELDS:
        for path in _tables(folder, kind):
            if not path.samefile(folder / f"{kind}.csv"):
                path.unlink()


def refuse_to_overwrite(folder: Path) -> None:
    """Pass only a folder with no dictionaries, or with derived ones that are still as written."""
    manifest = _read_manifest(folder, folder)
    found = {path.name: path for kind in FIELDS for path in _tables(folder, kind)}
    checksums = {name: _checksum(path.read_bytes()) for name, path in found.items()}
    if found and checksums != manifest.get("derived"):
        raise NoisyNerError(
            f"{folder} holds dictionaries that were edited or written by hand. Choose another "
            "folder, or pass --overwrite to replace them."
        )


def check_version(version: object, name: str) -> None:
    if version != FORMAT_VERSION:
        raise NoisyNerError(
            f"{name} has format version {show(version)}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade spacy-noisyner."
        )


def _read_manifest(folder: Path, name: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes()) if path.is_file() else None
    except ValueError:
        manifest = None
    if path.exists() and not (isinstance(manifest, dict) and "format_version" in manifest):
        raise Place(str(name / MANIFEST)).error(
            "gives no format version of correction dictionaries. Move it out of the folder."
        )
    return manifest or {}


def _tables(folder: Path, kind: str) -> list[Path]:
    names = {kind + suffix for suffix in TABLE_SUFFIXES}
    return sorted(path for path in folder.glob("*") if path.name.lower() in names)


def _read_rows(kind: str, rows: Iterator[Row]) -> Iterator[Correction]:
    header = next(rows, None)
    if header is None:
        return
    names = [cell.casefold() for cell in header.cells]
    for name in FIELDS[kind]:
        if names.count(name) != 1:
            raise header.place.error(
                f"the header is {show(header.cells, 100)}. It must name each of the columns "
                f"{', '.join(FIELDS[kind])} once."
            )
    for row in rows:
        check_width(row, len(names))
        cells = {name: row.cell(names.index(name)) for name in FIELDS[kind]}
        for name, cell in cells.items():
            if isinstance(cell, DateCell):
                raise row.place.error(
                    f"the spreadsheet has made a date of the {name}: {show(str(cell))}. "
                    "Type it again with an apostrophe in front."
                )
        # Counts alone are what is left of a row whose entry was cleared.
        if any(cells.values()):
            fields = {name: _unguarded(cell) for name, cell in cells.items()}
            yield parse_correction({"kind": kind, **fields}, row.place)


def _table(
    kind: str, entries: Sequence[Correction], counts: Mapping[Correction, Counts] | None
) -> bytes:
    lines = [header_line(kind, () if counts is None else Counts._fields)]
    for entry in entries:
        if entry.kind == kind:
            lines.append(entry_line(entry, () if counts is None else counts[entry]))
    return "".join(lines).encode()


def header_line(kind: str, more_columns: Sequence[str] = ()) -> str:
    # Without the byte-order mark, Excel takes the file for one in the local code page.
    return "\ufeff" + _line([*FIELDS[kind], *more_columns])


def entry_line(entry: Correction, counts: Sequence[int] = ()) -> str:
    cells = (_guarded(" ".join(getattr(entry, name).split())) for name in FIELDS[entry.kind])
    return _line([*cells, *counts])


def _line(cells: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()


def _guarded(cell: str) -> str:
    return f"'{cell}" if _NOT_TEXT.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _NOT_TEXT.match(cell) else cell


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
