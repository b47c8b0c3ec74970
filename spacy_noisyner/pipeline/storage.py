"""The saved form of the components: JSON and safetensors, with a format version."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any

import srsly
from safetensors import SafetensorError

from ..errors import NoisyNerError, read_saved_json
from ..models.pretrained import public_name
from ..models.tagger import Tagger
from ..models.tok2vec import Tok2VecTagger
from ..scoring.calibration import Calibration

FORMAT_VERSION = 1
CALIBRATION = "calibration.json"


def write_cfg(path: Path, **values: Any) -> None:
    path.mkdir(parents=True, exist_ok=True)
    srsly.write_json(path / "cfg", {"format_version": FORMAT_VERSION, **values})


def read_cfg(path: Path) -> dict[str, Any]:
    cfg = read_saved_json(path / "cfg")
    if cfg.get("format_version") != FORMAT_VERSION:
        raise NoisyNerError(
            f"{path} has format version {cfg.get('format_version')}, and this release reads "
            f"version {FORMAT_VERSION}. Upgrade spacy-noisyner."
        )
    return cfg


def with_public_encoders(block: Any) -> Any:
    """A copy of part of a config, in which no transformer is named by its path."""
    if not isinstance(block, dict):
        return block
    public = {key: with_public_encoders(value) for key, value in block.items()}
    if "Transformer" in block.get("@architectures", "") and "name" in block:
        public["name"] = public_name(block["name"])
    return public


def save_tagger(tagger: Tagger | Tok2VecTagger, path: Path) -> None:
    write_cfg(path, labels=tagger.tag_set.labels)
    # A component that was never initialized has no labels and no weights.
    if tagger.tag_set.labels:
        tagger.save(path)
    # safetensors makes its files private, which would keep a server's account from the model.
    for weights in path.rglob("*.safetensors"):
        shutil.copymode(path / "cfg", weights)


def load_tagger(tagger: Tagger | Tok2VecTagger, path: Path) -> None:
    if labels := read_cfg(path)["labels"]:
        try:
            tagger.load(path, labels)
        except SafetensorError as error:
            raise NoisyNerError(f"{path} is damaged ({error}). Copy the pipeline again.") from error


def save_calibration(calibration: Calibration | None, path: Path) -> None:
    if calibration:
        srsly.write_json(path / CALIBRATION, asdict(calibration))
    else:
        (path / CALIBRATION).unlink(missing_ok=True)


def load_calibration(path: Path) -> Calibration | None:
    file = path / CALIBRATION
    return Calibration(**read_saved_json(file)) if file.exists() else None


def folder_to_bytes(save: Callable[[Path], object]) -> bytes:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save(folder)
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        return srsly.msgpack_dumps(
            {f.relative_to(folder).as_posix(): f.read_bytes() for f in files}
        )


def folder_from_bytes(data: bytes, load: Callable[[Path], object]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for relative, content in srsly.msgpack_loads(data).items():
            file = (folder / PurePosixPath(relative)).resolve()
            if not file.is_relative_to(folder):
                raise NoisyNerError(
                    f"These bytes are not a saved component: they name {relative!r}."
                )
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        load(folder)
