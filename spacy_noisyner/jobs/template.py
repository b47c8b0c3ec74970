"""The project's own files: project.yml, the configs and the samples."""

import shutil
from contextlib import ExitStack
from pathlib import Path

from .. import output
from ..errors import OutputError
from .recipe_files import ROOT, recipe_names, recipe_text

SAMPLES = ("assets/sample", "assets/medical-sample")
PARTS = ("project.yml", "configs", *SAMPLES)


def init(folder: str | Path) -> Path:
    """Write a spaCy project: project.yml, every recipe in full, and the samples.

    folder: A new folder, or one that has none of those.
    """
    folder = Path(folder)
    if taken := [part for part in PARTS if (folder / part).exists()]:
        raise OutputError(f"{folder / taken[0]} exists already. Choose a new folder.")
    with output.write_path(folder / "project.yml") as draft:
        shutil.copy(ROOT / "project.yml", draft)
        with ExitStack() as stack:
            configs, *samples = (
                stack.enter_context(output.write_folder(folder / p)) for p in PARTS[1:]
            )
            for name in recipe_names():
                (configs / f"{name}.cfg").write_text(recipe_text(name), encoding="utf-8")
            for sample, copy in zip(SAMPLES, samples, strict=True):
                shutil.copytree(ROOT / sample, copy, dirs_exist_ok=True)
    return folder


def recipe(name: str, file: str | Path) -> Path:
    """Write a recipe in full.

    name: The recipe's name.
    file: A new file.
    """
    file, text = Path(file), recipe_text(name)
    if file.exists():
        raise OutputError(f"{file} exists already. Choose a new name.")
    with output.write_file(file) as stream:
        stream.write(text.encode())
    return file
