"""Why an encoder would not load, in words that say what to do."""

import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from safetensors import SafetensorError, safe_open

LFS_POINTER = b"version https://git-lfs"
LOADED_FILES = ("model*.safetensors", "pytorch_model*.bin", "*.json", "*.model", "vocab.txt")
# The packages that transformers' errors name, and what to install for each.
PACKAGES = {
    "sentencepiece": "sentencepiece protobuf",
    "protobuf": "sentencepiece protobuf",
    # Without sentencepiece, transformers takes its file for tiktoken's.
    "tiktoken": "sentencepiece protobuf",
    "fugashi": "fugashi unidic-lite ipadic",
    "unidic_lite": "unidic-lite",
    "ipadic": "ipadic",
    "sudachipy": "sudachipy sudachidict-core",
}


def explain(folder: Path | None, error: Exception) -> str:
    """The cause and the remedy.

    folder: The encoder's local files, if it has any.
    error: What transformers raised.
    """
    if folder and (fault := next(_faults_of(folder), None)):
        return fault
    if needed := re.search("|".join(PACKAGES), str(error).lower()):
        return f"Its tokenizer needs more packages. Run: pip install {PACKAGES[needed[0]]}"
    if "trust_remote_code" in str(error):
        return "It needs code of its own, which is never run. Choose one that transformers knows."
    return (
        "Give the name of a model on huggingface.co (its first use needs a connection), or a "
        f"folder that holds a saved model and its tokenizer. The cause: {first_line(error)}"
    )


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _faults_of(folder: Path) -> Iterator[str]:
    if (folder / "config.cfg").is_file():
        inner = sorted(file.parent for file in folder.rglob("encoder/model.safetensors"))
        remedy = f"To start from its encoder, give {inner[0]}" if inner else "Give a transformer"
        yield f"It is a spaCy pipeline or a run, and not an encoder. {remedy}."
    for file in (file for pattern in LOADED_FILES for file in sorted(folder.glob(pattern))):
        with file.open("rb") as stream:
            if stream.read(len(LFS_POINTER)) == LFS_POINTER:
                yield f"Its {file.name} is only a Git LFS pointer. Run `git lfs pull` in {folder}."
        if not _is_whole(file):
            yield f"Its {file.name} is cut off or damaged. Download or copy it again."
    if not (folder / "config.json").is_file():
        yield "It has no config.json. Give the folder that holds the model and its tokenizer."
    elif "model_type" not in json.loads((folder / "config.json").read_bytes()):
        yield 'Its config.json has no model_type. Add the model\'s, such as "model_type": "bert".'


def _is_whole(file: Path) -> bool:
    try:
        if file.suffix == ".json":
            json.loads(file.read_bytes())
        elif file.suffix == ".safetensors":
            safe_open(file, "numpy")
        elif file.suffix == ".bin":
            # Only torch's newer form, a zip archive, can be checked without unpickling it.
            with file.open("rb") as stream:
                return stream.read(2) != b"PK" or zipfile.is_zipfile(stream)
    except (ValueError, SafetensorError):
        return False
    return True
