"""The project's own files: project.yml, the configs and the samples."""

import shutil
from pathlib import Path

from ..errors import NoisyNerError

PARTS = ("project.yml", "configs", "assets/sample", "assets/medical-sample")

_PACKAGE = Path(__file__).parents[1]
# setup.py copies the parts into a wheel. In a checkout they lie beside the package.
ROOT = _PACKAGE / "_template" if (_PACKAGE / "_template").is_dir() else _PACKAGE.parent


def write_project(folder: Path) -> None:
    if taken := [part for part in PARTS if (folder / part).exists()]:
        raise NoisyNerError(f"{folder / taken[0]} exists already. Choose a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for part in PARTS:
        copy = shutil.copytree if (ROOT / part).is_dir() else shutil.copy
        copy(ROOT / part, folder / part)
