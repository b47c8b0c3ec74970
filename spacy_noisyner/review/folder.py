"""A review's folder, and what `finish` leaves there."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .. import output
from ..errors import OutputError
from ..jobs.results import PipelineResult
from ..training.results import MODEL, REPORT
from .measuring import in_words
from .store import STORE
from .views import Estimate

REVIEWED, REPAIRED = "reviewed.spacy", "repaired.spacy"
RESULTS = (MODEL, REVIEWED, REPAIRED, REPORT)


@dataclass(frozen=True, repr=False)
class ReviewResult(PipelineResult):
    """A finished review.

    path: The pipeline, which has learned every answer.
    reviewed: The answers, as a corpus.
    repaired: The whole corpus, with the answers, the decisions and the model's repairs.
    report: The page to read.
    estimate: What the check sentences show.
    command: The command that trains the slower, fine-tuned model from these.
    """

    reviewed: Path
    repaired: Path
    report: Path
    estimate: Estimate
    command: str

    def _parts(self) -> list:
        return [
            *in_words(self.estimate),
            f"The pipeline is in {self.path}",
            f"Wrote {self.reviewed}, {self.repaired} and {self.report}",
            f"For a slower, fine-tuned model, run: {self.command}",
        ]


def check_folder(folder: Path, inputs: Iterable[Path]) -> None:
    output.check(inputs, folders=[folder])
    taken = [name for name in RESULTS if (folder / name).exists()]
    if taken and not (folder / STORE).exists():
        raise OutputError(
            f"{folder} has a {taken[0]} that no review wrote, and finishing would replace it. "
            "Choose another folder."
        )
