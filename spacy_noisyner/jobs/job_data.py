"""The corpora of a job that is made of several runs."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import dot_to_object, load_model_from_config
from thinc.api import Config

from ..corpus.account import Account
from ..corpus.normalization import text_key
from ..corpus.options import ReadOptions
from ..corpus.reading import read_docs, read_texts
from ..corpus.writing import write_docs
from ..errors import NoisyNerError
from ..training.corpus import Corpus, create_corpus
from ..training.inputs import resolve_clean_corpus
from .output import OutputFolder
from .recipe import NATIVE_READER, config_errors, load_recipe, native_corpora, set_read_options
from .setting_checks import clean_corpus_name
from .train import TrainingJob, train_recipe

Report = Callable[[str], None]
DATA_FOLDER = "noisyner-data"
SIDES = ("train", "dev")


@dataclass(frozen=True)
class JobData:
    """`unlabelled` shares no text with `train` or `dev`."""

    train: Sequence[Doc]
    dev: Sequence[Doc]
    unlabelled: Sequence[Doc]

    @classmethod
    def read(cls, job: TrainingJob, unlabelled: Path | None, report: Report) -> "JobData":
        nlp, *corpora = _inputs_of(job, unlabelled)
        train, dev = (_read_labelled(corpus, nlp, report) for corpus in corpora)
        return cls(train, dev, _read_unlabelled(job, unlabelled, nlp, [*train, *dev], report))

    @classmethod
    def read_as_raw(cls, job: TrainingJob, unlabelled: Path | None, report: Report) -> "JobData":
        """The training file gives only its text, which comes first among the unlabelled."""
        nlp, train, dev_corpus = _inputs_of(job, unlabelled)
        dev = _read_labelled(dev_corpus, nlp, report)
        texts = _read_raw(train.path, nlp, train.options, dev, report) if train.path else []
        texts += _read_unlabelled(job, unlabelled, nlp, [*texts, *dev], report)
        return cls([], dev, texts)

    def train_with(self, job: TrainingJob) -> Path:
        """Run `job` on the labelled corpora, of which its output folder keeps a copy."""
        config = load_recipe(job.recipe, job.overrides)
        # The recipe's reading options are for the user's files, and not for the copies.
        overrides = job.overrides | {f"{name}.options": None for name in native_corpora(config)}
        with ExitStack() as copies:
            with OutputFolder(job.output).claim():
                for side, docs in zip(SIDES, (self.train, self.dev), strict=True):
                    path = job.output / DATA_FOLDER / f"{side}.spacy"
                    copies.enter_context(_replacing(path))
                    if docs:
                        write_docs(docs, path)
                        overrides[f"paths.{side}"] = str(path)
            job = replace(job, overrides=overrides, read_options=ReadOptions())
            return train_recipe(job, keep_same=True)


@contextmanager
def _replacing(path: Path) -> Iterator[None]:
    """Clear the place for a new copy. The earlier model's comes back if the block fails."""
    earlier = path.with_suffix(".replaced")
    # After a kill, it is aside already.
    if path.exists() and not earlier.exists():
        path.rename(earlier)
    path.unlink(missing_ok=True)
    try:
        yield
    except BaseException:
        path.unlink(missing_ok=True)
        if earlier.exists():
            earlier.rename(path)
        raise
    earlier.unlink(missing_ok=True)


def refuse_clean_set(job: TrainingJob, config: Config) -> None:
    """It would not be split into folds, nor kept out of the raw text."""
    if path := getattr(resolve_clean_corpus(config, clean_corpus_name(config)), "path", None):
        raise NoisyNerError(
            f"The recipe '{job.recipe}' has the clean set {path}, and only `noisyner train` takes "
            "one. Pass --paths.clean null."
        )


def _inputs_of(job: TrainingJob, unlabelled: Path | None) -> tuple[Language, Corpus, Corpus]:
    """The tokenizer, files and reading options that `noisyner train` would use."""
    config = load_recipe(job.recipe, job.overrides)
    set_read_options(config, job.read_options)
    with config_errors(job.recipe):
        nlp = load_model_from_config(config)
    values = config.interpolate()
    refuse_clean_set(job, values)
    corpora = []
    for side in SIDES:
        block = dot_to_object(values, values["training"][f"{side}_corpus"])
        options = block["options"] if block.get("@readers") == NATIVE_READER else None
        corpora.append(cast(Corpus, create_corpus(values["paths"][side], options=options)))
    train, dev = corpora
    _refuse_own_copies(job.output, [train.path, dev.path, unlabelled])
    return nlp, train, dev


def _read_unlabelled(
    job: TrainingJob, path: Path | None, nlp: Language, labelled: Sequence[Doc], report: Report
) -> list[Doc]:
    if path is None:
        return []
    # The other reading flags describe labels, and the files that hold them.
    options = ReadOptions(encoding=job.read_options.encoding)
    try:
        return _read_raw(path, nlp, options, labelled, report)
    except NoisyNerError as error:
        if not re.search(r" --(?!encoding|lang)", str(error)):
            raise
        raise NoisyNerError(
            f"{error} That flag does not hold for --unlabelled: give it to `noisyner convert`, "
            "and use the file that it writes."
        ) from error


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


def _refuse_own_copies(output: Path, inputs: Iterable[Path | None]) -> None:
    for path in (path.resolve() for path in inputs if path):
        if path.parent.name == DATA_FOLDER and path.is_relative_to(output.resolve()):
            raise NoisyNerError(
                f"This run would replace its own input, {path}. Choose another output folder."
            )


def _read_labelled(corpus: Corpus, nlp: Language, report: Report) -> list[Doc]:
    if not (path := corpus.path):
        return []
    account = Account()
    docs = list(read_docs(path, nlp, corpus.options, account))
    report(f"{path}:\n{account.summary()}")
    if not docs:
        raise NoisyNerError(f"{path} is empty. Give a file with labelled text.")
    return docs
