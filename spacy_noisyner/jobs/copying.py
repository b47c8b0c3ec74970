"""Writing a pipeline made from others, without ever losing a user's files."""

import shutil
import stat
from collections.abc import Collection, Sequence
from pathlib import Path

from spacy.language import Language

from ..corpus.language import load_pipeline
from ..errors import NoisyNerError
from .stamp import StampedFolder


def load_saved(model: str) -> tuple[Language, Path]:
    nlp = load_pipeline(model)
    if nlp.path is None:
        raise NoisyNerError(f"{model} has no files. Give a saved pipeline's folder or name.")
    return nlp, nlp.path


class PipelineCopy:
    """`nlp` is the loaded source, for the command to change."""

    def __init__(
        self, command: str, model: str, output: Path, other_inputs: Sequence[Path] = ()
    ) -> None:
        self.nlp, self._source = load_saved(model)
        self._stored = list(self.nlp.component_names)
        self._output = StampedFolder(command, output, [self._source, *other_inputs])

    def write(self, changed: Collection[str]) -> None:
        """The files of the components that are not `changed`, added or removed stay as they are."""
        with self._output.replacing() as staged:
            shutil.copytree(self._source, staged)
            # The source may be read-only, as an installed pipeline can be.
            for path in (staged, *staged.rglob("*")):
                path.chmod(path.stat().st_mode | stat.S_IWUSR)
            for name in changed:
                if name in self._stored:
                    shutil.rmtree(staged / name)
            if changed:
                untouched = [name for name in self._stored if name not in changed]
                self.nlp.to_disk(staged, exclude=["vocab", "tokenizer", *untouched])
