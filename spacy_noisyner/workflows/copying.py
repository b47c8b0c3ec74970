"""Writing a pipeline made from others, without ever losing a user's files."""

import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from spacy.language import Language

from ..data.language import load_pipeline
from ..errors import NoisyNerError
from .stamp import is_unchanged, write_stamp

STAMPS = {
    "assemble": ".noisyner-assembled",
    "ensemble": ".noisyner-ensemble",
    "quantize": ".noisyner-quantized",
}


def load_saved(model: str) -> tuple[Language, Path]:
    nlp = load_pipeline(model)
    if nlp.path is None:
        raise NoisyNerError(f"{model} has no files. Give a saved pipeline's folder or name.")
    return nlp, nlp.path


class PipelineOutput:
    """A folder that is new, empty, or as `command` last left it."""

    def __init__(self, command: str, output: Path, inputs: Sequence[Path]) -> None:
        self._target, self._stamp = output.resolve(), STAMPS[command]
        target = self._target
        for path in inputs:
            if target.is_relative_to(path.resolve()) or path.resolve().is_relative_to(target):
                raise NoisyNerError(
                    f"{output} overlaps the input {path}. Choose a separate folder."
                )
        if not target.exists() or (target.is_dir() and not any(target.iterdir())):
            return
        if not (target / self._stamp).is_file():
            raise NoisyNerError(
                f"{output} exists, and `noisyner {command}` did not write it. "
                "Choose another folder."
            )
        if not is_unchanged(target / self._stamp):
            raise NoisyNerError(
                f"{output} has been changed since `noisyner {command}` wrote it. Choose "
                "another folder, or delete it."
            )

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """The path of a folder to make, which becomes the output if the block succeeds."""
        target = self._target
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".noisyner-", dir=target.parent) as work:
            staged, earlier = Path(work, "new"), Path(work, "earlier")
            yield staged
            write_stamp(staged / self._stamp)
            for file in filter(Path.is_file, staged.rglob("*")):
                with file.open("rb+") as stream:
                    os.fsync(stream.fileno())
            try:
                if target.exists():
                    target.rename(earlier)
                staged.rename(target)
            finally:
                if earlier.exists() and not target.exists():
                    earlier.rename(target)


class PipelineCopy:
    """`nlp` is the loaded source, for the command to change."""

    def __init__(
        self, command: str, model: str, output: Path, other_inputs: Sequence[Path] = ()
    ) -> None:
        self.nlp, self._source = load_saved(model)
        self._stored = list(self.nlp.component_names)
        self._output = PipelineOutput(command, output, [self._source, *other_inputs])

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
