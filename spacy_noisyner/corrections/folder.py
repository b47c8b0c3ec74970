"""The dictionaries on disk: a table for each kind, and a file that says what we wrote there."""

import json
import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy.vocab import Vocab

from .. import output
from ..corpus.account import Account
from ..corpus.files.archives import unpack
from ..corpus.files.input_file import InputFile
from ..corpus.files.tables import TABLE_SUFFIXES
from ..corpus.options import ReadOptions
from ..corpus.records import Place, show
from ..errors import NoisyNerError
from .deriving import Counted
from .entries import FIELDS, Correction
from .shipping import without_rare_strings
from .tables import entry_line, read_table, table_bytes

FORMAT_VERSION = 1
MANIFEST = "corrections.json"
# In the manifest: the checksums of the tables that were derived or saved, and of each derived row.
_DERIVED, _SAVED, _DERIVED_ROWS = "derived", "saved", "derived_rows"
# Ends the name of a table with the entries that a user's own table of that kind lacks.
_ADDED = "-added"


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


def write_derived(folder: Path, entries: Counted) -> Path | None:
    """Replace the dictionaries. Returns the subfolder to which edited ones were moved, if any."""
    tables = {
        f"{kind}.csv": table_bytes(kind, (e for e in entries if e.kind == kind), entries)
        for kind in FIELDS
    }
    manifest = {_DERIVED: _checksums(tables), _DERIVED_ROWS: list(map(_row_checksum, entries))}
    return _replace(folder, tables, manifest, kept=(), ours=_as_written(folder, _DERIVED))


def write_corrections(folder: Path, entries: Sequence[Correction], vocab: Vocab) -> Path | None:
    """Make `folder` give these entries. Returns the subfolder to which tables were moved, if any.

    A table that is still true stays as it is, with its notes and counts.
    """
    manifest = _read_manifest(folder, folder)
    saved = _as_written(folder, _SAVED)
    tables: dict[str, bytes] = {}
    kept: list[Path] = []
    for kind in FIELDS:
        unwritten, stem = [entry for entry in entries if entry.kind == kind], kind
        for path in _tables(folder, kind):
            held = None if path in saved else _entries_if_readable(kind, path, vocab)
            if held is None:
                continue
            if _is_saved_without_checksum(path, kind, held):
                saved.append(path)
            elif set(held) <= set(entries) and len(path.stem) >= len(stem):
                kept.append(path)
                unwritten, stem = _without(unwritten, set(held)), path.stem.lower() + _ADDED
        unwritten = without_rare_strings(unwritten)
        if unwritten or stem == kind:
            tables[f"{stem}.csv"] = table_bytes(kind, unwritten)
    manifest = (manifest if kept else {}) | {_SAVED: _checksums(tables)}
    return _replace(folder, tables, manifest, kept, [*saved, *_as_written(folder, _DERIVED)])


def refuse_to_overwrite(folder: Path) -> None:
    """Pass only a folder with no dictionaries, or with derived ones that are still as written."""
    if all_tables(folder) and not (
        len(all_tables(folder)) == len(_as_written(folder, _DERIVED)) == len(FIELDS)
    ):
        raise NoisyNerError(
            f"{folder} holds dictionaries that were edited or written by hand. Choose another "
            "folder, or pass --overwrite to move them into a subfolder."
        )


def check_version(version: object, name: str) -> None:
    if version != FORMAT_VERSION:
        raise NoisyNerError(
            f"{name} has format version {show(version)}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade spacy-noisyner."
        )


def _read_folder(
    folder: Path, name: Path, vocab: Vocab, options: ReadOptions, account: Account
) -> list[Correction]:
    manifest = _read_manifest(folder, name)
    if not all_tables(folder):
        raise NoisyNerError(
            f"{name} is not a folder or zip with any of {'.csv, '.join(FIELDS)}.csv. "
            "Give the folder that `noisyner corrections` wrote, or a zip of it."
        )
    entries: list[Correction] = []
    for kind in FIELDS:
        paths = _tables(folder, kind)
        for first, second in pairwise(paths):
            if first.stem.lower() == second.stem.lower():
                raise NoisyNerError(
                    f"Both {name / first.name} and {name / second.name} are the {kind} "
                    "dictionary. Move one of them away."
                )
        for path in paths:
            file = InputFile(path, str(name / path.name), vocab, options, account)
            entries += read_table(kind, file)
    if _DERIVED_ROWS not in manifest:
        return entries
    # A derived row that the user has edited is their own, though its counts are still there.
    derived = set(manifest[_DERIVED_ROWS])
    return [e if _row_checksum(e) in derived else replace(e, records=None) for e in entries]


def _replace(
    folder: Path,
    tables: Mapping[str, bytes],
    manifest: Mapping[str, Any],
    kept: Collection[Path],
    ours: Collection[Path],
) -> Path | None:
    """Of the tables that are there and not `kept`, only `ours` are deleted."""
    leaving = [path for path in all_tables(folder) if path not in kept]
    moved = [path for path in leaving if path not in ours]
    aside = next(name for n in count(1) if not (folder / (name := f"replaced-{n}")).exists())
    files = {**tables, MANIFEST: _manifest_bytes(manifest)}
    names = {*files, *(path.name for path in leaving)}
    with output.claim(folder, inside=True) as claim, claim.stage_entries(sorted(names)) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)
        for path in moved:
            (draft / aside).mkdir(exist_ok=True)
            shutil.copy2(path, draft / aside)
    return folder / aside if moved else None


def _without(entries: Sequence[Correction], held: Collection[Correction]) -> list[Correction]:
    return [entry for entry in entries if entry not in held]


def _entries_if_readable(kind: str, path: Path, vocab: Vocab) -> list[Correction] | None:
    try:
        return read_table(kind, InputFile(path, str(path), vocab))
    except NoisyNerError:
        return None


def _as_written(folder: Path, key: str) -> list[Path]:
    """The tables that nobody has edited since we derived or saved them."""
    recorded = _read_manifest(folder, folder).get(key, {})
    return [
        path
        for path in all_tables(folder)
        if recorded.get(path.name) == output.digest([path.read_bytes()])
    ]


def _is_saved_without_checksum(path: Path, kind: str, held: Sequence[Correction]) -> bool:
    """Whether it is byte for byte as a pipeline was saved when manifests had no checksums."""
    manifest = path.with_name(MANIFEST)
    is_bare = manifest.is_file() and manifest.read_bytes() == _manifest_bytes({})
    return is_bare and path.read_bytes() == table_bytes(kind, held)


def _manifest_bytes(manifest: Mapping[str, Any]) -> bytes:
    return json.dumps({"format_version": FORMAT_VERSION, **manifest}, indent=2).encode() + b"\n"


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
    check_version((manifest or {}).get("format_version", FORMAT_VERSION), str(name))
    return manifest or {}


def _tables(folder: Path, kind: str) -> list[Path]:
    name = re.compile(f"{kind}({_ADDED})*", re.IGNORECASE)
    paths = (p for p in folder.glob("*") if p.suffix.lower() in TABLE_SUFFIXES)
    return sorted((p for p in paths if name.fullmatch(p.stem)), key=lambda p: (len(p.stem), p))


def all_tables(folder: Path) -> list[Path]:
    return [path for kind in FIELDS for path in _tables(folder, kind)]


def _checksums(tables: Mapping[str, bytes]) -> dict[str, str]:
    return {name: output.digest([content]) for name, content in tables.items()}


def _row_checksum(entry: Correction) -> str:
    return output.digest([entry.kind.encode(), entry_line(entry).encode()])[:16]
