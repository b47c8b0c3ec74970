"""Saving a pipeline, or a changed copy of one, without ever losing a user's files."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from spacy.language import Language

from ..corpus.language import load_pipeline
from ..errors import NoisyNerError
from ..output import StampedFolder
from ..pipeline import saving
from .results import PipelineResult
from .sources import Where, pipeline_folders


def save_pipeline(nlp: Language, output: Where) -> PipelineResult:
    """Save a pipeline without the words of its corpus or your paths, which `to_disk` writes.

    nlp: Any pipeline. Its vocabulary, config and meta stay as they are.
    output: A new or empty folder, or one that this function wrote and nothing has changed.
    """
    folder = StampedFolder(Path(output), ".noisyner-saved", [])
    with folder.write() as draft:
        saving.save_pipeline(nlp, draft)
    return PipelineResult(folder.path)


class PipelineCopy:
    """`nlp` is the loaded source, for the job to change."""

    def __init__(
        self, model: Where, output: Where, stamp: str, other_inputs: Iterable[Path] = ()
    ) -> None:
        self._folder = StampedFolder(Path(output), stamp, [*pipeline_folders(model), *other_inputs])
        self.nlp = load_pipeline(str(model))
        if self.nlp.path is None:
            raise NoisyNerError(f"{model} has no files. Give a saved pipeline's folder or name.")
        own = {*self.nlp.component_names, "config.cfg", "meta.json", "tokenizer", "vocab"}
        # Such as a licence. What is hidden includes the stamp of the job that made the source.
        self._extras = [path for path in self.nlp.path.glob("[!.]*") if path.name not in own]

    def write(self) -> PipelineResult:
        with self._folder.write() as draft:
            saving.save_pipeline(self.nlp, draft)
            for path in self._extras:
                (shutil.copytree if path.is_dir() else shutil.copyfile)(path, draft / path.name)
        return PipelineResult(self._folder.path)
