"""A call of `api.train` as a value, so that a test can vary one argument of another's."""

from dataclasses import dataclass, field
from pathlib import Path

from spacy_noisyner import api


@dataclass(frozen=True)
class TrainingJob:
    output: Path
    recipe: str = "scdl"
    overrides: dict = field(default_factory=dict)
    encoder: str | None = None
    peer_encoder: str | None = None
    gpu_id: int = -1
    overwrite: bool = False
    restart: bool = False
    checkpoint_seconds: float = 180

    def run(self, function, **changes):
        overrides = dict(self.overrides)
        arguments = vars(self) | {"train": overrides.pop("paths.train"), "overrides": overrides}
        if function is api.crossval:
            arguments |= {"recipes": [arguments.pop("recipe")], "folds": 2}
        return function(**arguments | changes).path


def train_recipe(job):
    return job.run(api.train)
