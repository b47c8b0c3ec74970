"""The files that a path stands for: itself, or all those in a folder or zip archive."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.vocab import Vocab

from ...errors import NoisyNerError
from ..account import Account
from ..limits import MAX_UNPACKED_BYTES, MAX_ZIP_MEMBERS
from ..options import ReadOptions
from ..records import Place
from .input_file import InputFile

_OTHER_ARCHIVES = (".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz", ".zst")
# zipfile passes on whatever its decompressors and the file system raise.
_ZIP_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


def input_files(
    path: Path, vocab: Vocab, options: ReadOptions, account: Account, cleanup: ExitStack
) -> Iterator[InputFile]:
    """Files in order of name. Those from an archive last until `cleanup` closes."""
    if not path.exists():
        raise Place(str(path)).error("no such file or folder. Check the path.")
    if path.is_file() and path.suffix.lower() in _OTHER_ARCHIVES:
        raise Place(str(path)).error("is an archive, and only zip is read. Unpack it first.")
    if path.is_file() and path.suffix.lower() != ".zip":
        yield InputFile(path, str(path), vocab, options, account)
        return
    folder = path
    if path.is_file():
        folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="noisyner-")))
        unpack(path, folder)
    elif not path.is_dir():
        raise Place(str(path)).error("a pipe or device cannot be read twice. Save it to a file.")
    for member in sorted(folder.rglob("*")):
        relative = member.relative_to(folder)
        hidden = any(part.startswith((".", "__MACOSX", "~$")) for part in relative.parts)
        if member.is_file() and not hidden:
            yield InputFile(member, str(path / relative), vocab, options, account, relative)


def check_zip_size(archive: zipfile.ZipFile, place: Place) -> None:
    """zipfile never unpacks more than a member declares, so the declared sizes are a bound."""
    members = archive.infolist()
    size = sum(member.file_size for member in members)
    if size > MAX_UNPACKED_BYTES or len(members) > MAX_ZIP_MEMBERS:
        raise place.error(
            f"unpacks to {size:,} bytes in {len(members):,} files, past the limit of "
            f"{MAX_UNPACKED_BYTES:,} bytes or {MAX_ZIP_MEMBERS:,} files. Unpack or split it first."
        )


def unpack(path: Path, folder: Path) -> None:
    place = Place(str(path))
    try:
        with zipfile.ZipFile(path) as archive:
            check_zip_size(archive, place)
            archive.extractall(folder)
    except NoisyNerError:
        raise
    except _ZIP_FAULTS as error:
        raise place.error(f"cannot be unpacked ({error}). Export or zip it again.") from None
