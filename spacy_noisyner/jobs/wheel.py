"""A pipeline's wheel, where `spacy package` would put it."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from packaging.version import InvalidVersion, Version
from spacy.cli.package import package

from ..errors import NoisyNerError
from ..output import write_path


def build_wheel(pipeline: Path, folder: Path, name: str, version: str) -> Path:
    """Build in a new folder: `spacy package --force` would pack the last build's files again."""
    _check_name_and_version(name, version)
    with tempfile.TemporaryDirectory() as scratch:
        package(
            pipeline,
            Path(scratch),
            name=name,
            version=version,
            create_sdist=False,
            require_parent=True,
        )
        (source,) = Path(scratch).iterdir()
        # Isolation would download the setuptools that is installed already.
        command = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
        done = subprocess.run(command, cwd=source, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise NoisyNerError(f"The wheel did not build.\n{done.stdout}{done.stderr}")
        (built,) = source.glob("dist/*.whl")
        with write_path(wheel := folder / built.relative_to(scratch)) as draft:
            shutil.move(built, draft)
    return wheel


def _check_name_and_version(name: str, version: str) -> None:
    if not re.fullmatch(r"[A-Za-z](\w*[A-Za-z0-9])?", name, re.ASCII):
        raise NoisyNerError(
            f"'{name}' cannot name a package. Use ASCII letters, digits and inner underscores, "
            "and start with a letter."
        )
    try:
        Version(version)
    except InvalidVersion:
        raise NoisyNerError(f"'{version}' is not a version. Give one such as 1.2.0.") from None
