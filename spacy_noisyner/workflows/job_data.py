"""The corpora of a job that is made of several runs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from ..data.account import Account
from ..data.language import blank_language
from ..data.options import ReadOptions
from ..data.passages import unlabelled_copy
from ..data.reading import read_docs, read_texts
from ..data.writing import write_docs
from ..errors import NoisyNerError
from .corpus_checks import squeezed
from .recipe import load_recipe
from .train import TrainingJob

Report = Callable[[str], None]
DATA_FOLDER = "noisyner-data"


@dataclass(frozen=True)
class JobData:
    """`unlabelled` shares no text with `train` or `dev`."""

    train: Sequence[Doc]
    dev: Sequence[Doc]
    unlabelled: Sequence[Doc]

    @classmethod
    def read(cls, job: TrainingJob, unlabelled: Path | None, report: Report) -> "JobData":
        nlp = blank_language(load_recipe(job.recipe, job.overrides)["nlp"]["lang"])
        train, dev = (
            _read_labelled(job.overrides.get(key), nlp, job.read_options, report)
            for key in ("paths.train", "paths.dev")
        )
        if unlabelled is None:
            return cls(train, dev, [])
        account = Account()
        # The other reading flags describe labels, and the files that hold them.
        options = ReadOptions(encoding=job.read_options.encoding)
        texts = [doc for _, doc in read_texts([unlabelled], nlp, options, account)]
        labelled = set(map(squeezed, [*train, *dev]))
        new = [doc for doc in texts if squeezed(doc) and squeezed(doc) not in labelled]
        account.texts = len(new)
        report(f"{unlabelled}:\n{account.summary()}")
        if not new:
            raise NoisyNerError(
                f"{unlabelled} has no text that the labelled files lack. Give other raw text."
            )
        if n_left_out := len(texts) - len(new):
            report(f"Left out {n_left_out:,} texts that are blank, or in the labelled files.")
        return cls(train, dev, new)

    def job_in(self, folder: Path, job: TrainingJob) -> TrainingJob:
        """`job`, on a copy of the labelled corpora that this writes in its output `folder`."""
        overrides = dict(job.overrides)
        for name, docs in (("train", self.train), ("dev", self.dev)):
            if docs:
                write_docs(docs, path := folder / DATA_FOLDER / f"{name}.spacy")
                overrides[f"paths.{name}"] = str(path)
        return replace(job, output=folder, overrides=overrides, read_options=ReadOptions())


def predictions(nlp: Language, docs: Sequence[Doc]) -> list[Doc]:
    """Copies of `docs`, with the pipeline's entities in place of their own."""
    copies: Iterable[Doc] = (unlabelled_copy(doc, vocab=nlp.vocab) for doc in docs)
    found = list(tqdm(nlp.pipe(copies), "Labelling", len(docs), leave=False, delay=2, disable=None))
    for doc in found:
        # A rule-based component leaves the tags of a text without matches missing.
        doc.set_ents(list(doc.ents), default="outside")
    return found


def _read_labelled(
    path: str | None, nlp: Language, options: ReadOptions, report: Report
) -> list[Doc]:
    if not path:
        return []
    account = Account()
    docs = list(read_docs(Path(path), nlp, options, account))
    report(f"{path}:\n{account.summary()}")
    if not docs:
        raise NoisyNerError(f"{path} is empty. Give a file with labelled text.")
    return docs
