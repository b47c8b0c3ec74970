"""The project's own files: project.yml, the configs and the samples."""

import shutil
from pathlib import Path

from ..errors import NoisyNerError
from .recipe_files import ROOT, recipe_names, recipe_text

SAMPLES = ("assets/sample", "assets/medical-sample")
PARTS = ("project.yml", "configs", *SAMPLES)


def write_project(folder: Path) -> None:
    if taken := [part for part in PARTS if (folder / part).exists()]:
        raise NoisyNerError(f"{folder / taken[0]} exists already. Choose a new folder.")
    (folder / "configs").mkdir(parents=True)
    for name in recipe_names():
        (folder / "configs" / f"{name}.cfg").write_text(recipe_text(name), encoding="utf-8")
    for sample in SAMPLES:
        shutil.copytree(ROOT / sample, folder / sample)
    shutil.copy(ROOT / "project.yml", folder)
