"""Copies the project's files into the wheel, so that each exists once in the repository."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithTemplate(build_py):
    def run(self) -> None:
        super().run()
        template = Path(self.build_lib, "spacy_noisyner", "_template")
        shutil.rmtree(template, ignore_errors=True)
        for folder in ("configs", "assets/sample", "assets/medical-sample"):
            shutil.copytree(folder, template / folder)
        shutil.copy("project.yml", template)


setup(cmdclass={"build_py": BuildWithTemplate})
