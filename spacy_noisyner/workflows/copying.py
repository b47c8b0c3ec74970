"""Writing a changed copy of a pipeline, without ever losing a user's files."""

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

STAMPS = {"assemble": ".noisyner-assembled", "quantize": ".noisyner-quantized"}


class PipelineCopy:
    """`nlp` is the loaded source, for the command to change."""

    def __init__(
        self, command: str, model: str, output: Path, other_inputs: Sequence[Path] = ()
    ) -> None:
        self.nlp: Language = load_pipeline(model)
        if self.nlp.path is None:
            raise NoisyNerError(f"{model} has no files. Give a saved pipeline's folder or name.")
        self._source, self._output, self._command = self.nlp.path, output, command
        self._stamp = STAMPS[command]
        self._stored = list(self.nlp.component_names)
        self._check_output([self._source, *other_inputs])

    def write(self, changed: Collection[str]) -> None:
        """The files of the components that are not `changed`, added or removed stay as they are."""
        with self._replacing() as staged:
            for name in changed:
                if name in self._stored:
                    shutil.rmtree(staged / name)
            if changed:
                untouched = [name for name in self._stored if name not in changed]
                self.nlp.to_disk(staged, exclude=["vocab", "tokenizer", *untouched])

    def _check_output(self, inputs: Sequence[Path]) -> None:
        output, target = self._output, self._output.resolve()
        for path in inputs:
            if target.is_relative_to(path.resolve()) or path.resolve().is_relative_to(target):
                raise NoisyNerError(
                    f"{output} overlaps the input {path}. Choose a separate folder."
                )
        if not target.exists() or (target.is_dir() and not any(target.iterdir())):
            return
        if not (target / self._stamp).is_file():
            raise NoisyNerError(
                f"{output} exists, and `noisyner {self._command}` did not write it. "
                "Choose another folder."
            )
        if not is_unchanged(target / self._stamp):
            raise NoisyNerError(
                f"{output} has been changed since `noisyner {self._command}` wrote it. Choose "
                "another folder, or delete it."
            )

    @contextmanager
    def _replacing(self) -> Iterator[Path]:
        """A copy of the source that becomes the output if the block succeeds."""
        target = self._output.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".noisyner-", dir=target.parent) as work:
            staged, earlier = Path(work, "new"), Path(work, "earlier")
            shutil.copytree(self._source, staged)
            # The source may be read-only, as an installed pipeline can be.
            for path in (staged, *staged.rglob("*")):
                path.chmod(path.stat().st_mode | stat.S_IWUSR)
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
