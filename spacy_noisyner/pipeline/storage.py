"""The saved form of a `noisy_ner` component: JSON and safetensors, with a format version."""

import shutil
import tempfile
from pathlib import Path, PurePosixPath

import srsly
from safetensors import SafetensorError

from ..errors import NoisyNerError
from ..models.tagger import Tagger

FORMAT_VERSION = 1


def save_tagger(tagger: Tagger, path: Path) -> None:
    path.mkdir(parents=True, exist_ok=True)
    labels = tagger.tag_set.labels
    srsly.write_json(path / "cfg", {"format_version": FORMAT_VERSION, "labels": labels})
    # A component that was never initialized has no labels and no weights.
    if labels:
        tagger.to_disk(path)
    # safetensors makes its files private, which would keep a server's account from the model.
    for weights in path.rglob("*.safetensors"):
        shutil.copymode(path / "cfg", weights)


def load_tagger(tagger: Tagger, path: Path) -> None:
    cfg = srsly.read_json(path / "cfg")
    if cfg.get("format_version") != FORMAT_VERSION:
        raise NoisyNerError(
            f"{path} has format version {cfg.get('format_version')}, and this release reads "
            f"version {FORMAT_VERSION}. Upgrade spacy-noisyner."
        )
    if cfg["labels"]:
        try:
            tagger.from_disk(path, cfg["labels"])
        except SafetensorError as error:
            raise NoisyNerError(f"{path} is damaged ({error}). Copy the pipeline again.") from error


def tagger_to_bytes(tagger: Tagger) -> bytes:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_tagger(tagger, folder)
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        return srsly.msgpack_dumps(
            {f.relative_to(folder).as_posix(): f.read_bytes() for f in files}
        )


def tagger_from_bytes(tagger: Tagger, data: bytes) -> None:
    # Windows cannot delete weights that are still mapped into memory.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        for relative, content in srsly.msgpack_loads(data).items():
            file = (folder / PurePosixPath(relative)).resolve()
            if not file.is_relative_to(folder):
                raise NoisyNerError(
                    f"These bytes are not a saved component: they name {relative!r}."
                )
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(content)
        load_tagger(tagger, folder)
