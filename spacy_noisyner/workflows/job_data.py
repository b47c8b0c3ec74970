"""The corpora of a job that is made of several runs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.language import Language
from spacy.tokens import Doc

from ..data.account import Account
from ..data.language import blank_language
from ..data.options import ReadOptions
from ..data.reading import read_docs, read_texts
from ..data.writing import write_docs
from ..errors import NoisyNerError
from .corpus_checks import text_key
from .output import MODEL
from .recipe import load_recipe
from .train import TrainingJob, train_recipe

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
        nlp = _language_of(job, unlabelled)
        train, dev = (_read_labelled(job, key, nlp, report) for key in ("paths.train", "paths.dev"))
        if unlabelled is None:
            return cls(train, dev, [])
        return cls(
            train, dev, _read_raw(unlabelled, nlp, _raw_options(job), [*train, *dev], report)
        )

    @classmethod
    def read_as_raw(cls, job: TrainingJob, unlabelled: Path | None, report: Report) -> "JobData":
        """The training file gives only its text, which comes first among the unlabelled."""
        nlp = _language_of(job, unlabelled)
        dev = _read_labelled(job, "paths.dev", nlp, report)
        texts = _read_raw(Path(job.overrides["paths.train"]), nlp, job.read_options, dev, report)
        if unlabelled:
            texts += _read_raw(unlabelled, nlp, _raw_options(job), [*texts, *dev], report)
        return cls([], dev, texts)

    def train_with(self, job: TrainingJob) -> Path:
        """Run `job` on the labelled corpora, of which its output folder keeps a copy."""
        # Such a job can only be skipped or refused, so the copies of that model's corpora stay.
        is_finished = (job.output / MODEL).exists() and not job.overwrite
        with TemporaryDirectory() as scratch:
            folder = Path(scratch) if is_finished else job.output / DATA_FOLDER
            overrides = dict(job.overrides)
            for name, docs in (("train", self.train), ("dev", self.dev)):
                if docs:
                    write_docs(docs, path := folder / f"{name}.spacy")
                    overrides[f"paths.{name}"] = str(path)
            job = replace(job, overrides=overrides, read_options=ReadOptions())
            return train_recipe(job, keep_same=True)


def _language_of(job: TrainingJob, unlabelled: Path | None) -> Language:
    paths = [job.overrides.get(key) for key in ("paths.train", "paths.dev")]
    _refuse_own_copies(job.output, [*paths, unlabelled])
    return blank_language(load_recipe(job.recipe, job.overrides)["nlp"]["lang"])


def _raw_options(job: TrainingJob) -> ReadOptions:
    """The other reading flags describe labels, and the files that hold them."""
    return ReadOptions(encoding=job.read_options.encoding)


def _read_raw(
    path: Path, nlp: Language, options: ReadOptions, labelled: Sequence[Doc], report: Report
) -> list[Doc]:
    account = Account()
    texts = [doc for _, doc in read_texts([path], nlp, options, account)]
    new = _unseen(texts, labelled)
    account.texts = len(new)
    report(f"{path}:\n{account.summary()}")
    if not new:
        raise NoisyNerError(
            f"{path} has no text that the labelled files lack. Give other raw text."
        )
    if n_left_out := len(texts) - len(new):
        report(f"Left out {n_left_out:,} texts that are blank, or in the labelled files.")
    return new


def _unseen(texts: Sequence[Doc], labelled: Sequence[Doc]) -> list[Doc]:
    """Lines count too, since one format's record is several records in another."""
    wholes = {text_key(doc.text) for doc in labelled} - {""}
    lines = {text_key(line) for doc in labelled for line in doc.text.splitlines()}
    seen = wholes | lines | {""}
    return [
        doc
        for doc in texts
        if text_key(doc.text) not in seen
        and wholes.isdisjoint(map(text_key, doc.text.splitlines()))
    ]


def _refuse_own_copies(output: Path, inputs: Iterable[str | Path | None]) -> None:
    for path in (Path(path).resolve() for path in inputs if path):
        if path.parent.name == DATA_FOLDER and path.is_relative_to(output.resolve()):
            raise NoisyNerError(
                f"This run would replace its own input, {path}. Choose another output folder."
            )


def _read_labelled(job: TrainingJob, key: str, nlp: Language, report: Report) -> list[Doc]:
    if not (path := job.overrides.get(key)):
        return []
    account = Account()
    docs = list(read_docs(Path(path), nlp, job.read_options, account))
    report(f"{path}:\n{account.summary()}")
    if not docs:
        raise NoisyNerError(f"{path} is empty. Give a file with labelled text.")
    return docs
