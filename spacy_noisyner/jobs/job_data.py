"""The corpora of a job that is made of several runs."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import cast

from spacy.tokens import Doc
from spacy.util import dot_to_object, load_model_from_config

from ..corpus.account import Account
from ..corpus.normalization import text_key
from ..corpus.options import ReadOptions
from ..corpus.reading import read_docs, read_texts
from ..errors import NoisyNerError
from ..log import logger
from .plan import Plan
from .recipe import config_errors, corpus_names, read_options_of
from .setting_checks import clean_corpus_name
from .sources import Source, Where, as_paths, files_read, optional_path


class JobData:
    """The corpora as `train` would read them, on the recipe's tokenizer and reading options."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._config = plan.config.interpolate()
        refuse_clean_set(plan)
        with config_errors(plan.recipe):
            self.nlp = load_model_from_config(plan.config)

    def labelled(self, side: str) -> Sequence[Doc]:
        path, options = self._file_of(side)
        if side in self._plan.docs or not path:
            return self._plan.docs.get(side, [])
        account = Account()
        docs = list(read_docs(path, self.nlp, options, account))
        logger.info(f"{path}:\n{account.summary()}")
        if not docs:
            raise NoisyNerError(f"{path} is empty. Give a file with labelled text.")
        return docs

    def training_texts(self, labelled: Sequence[Doc]) -> list[Doc]:
        """The training set without its labels, and without the texts that `labelled` has."""
        path, options = self._file_of("train")
        return self._read_raw(self._plan.docs.get("train") or path or (), options, labelled)

    def unlabelled(self, source: Source | None, labelled: Sequence[Doc]) -> list[Doc]:
        """The texts of `source` that `labelled` lacks."""
        if not source:
            return []
        # The other reading flags describe labels, and the files that hold them.
        options = ReadOptions(encoding=self._file_of("train")[1].encoding)
        try:
            return self._read_raw(source, options, labelled)
        except NoisyNerError as error:
            if not re.search(r" --(?!encoding|lang)", str(error)):
                raise
            raise NoisyNerError(
                f"{error} That flag does not hold for --unlabelled: give it to `noisyner convert`, "
                "with the file's --format, and use the file that it writes."
            ) from error

    def _file_of(self, side: str) -> tuple[Path | None, ReadOptions]:
        block = dot_to_object(self._config, corpus_names(self._config)[side])
        return optional_path(self._config["paths"][side]), read_options_of(block)

    def _read_raw(self, source: Source, options: ReadOptions, labelled: Sequence[Doc]) -> list[Doc]:
        account = Account()
        with as_paths(source) as [path]:
            texts = [doc for _, doc in read_texts([path], self.nlp, options, account)]
        new = _unseen(texts, labelled)
        account.texts = len(new)
        logger.info(f"{path}:\n{account.summary()}")
        if not new:
            raise NoisyNerError(
                f"{path} has no text that the labelled files lack. Give other raw text."
            )
        if n_left_out := len(texts) - len(new):
            logger.info(f"Left out {n_left_out:,} texts that are blank, or in the labelled files.")
        return new


def unlabelled_files(source: Source | None) -> list[Path]:
    is_file = source and isinstance(source, str | PathLike)
    return files_read([Path(cast(Where, source))], ReadOptions()) if is_file else []


def refuse_clean_set(plan: Plan) -> None:
    """It would not be split into folds, nor kept out of the raw text."""
    config = plan.config.interpolate()
    if (name := clean_corpus_name(config)) and (path := dot_to_object(config, name).get("path")):
        raise NoisyNerError(
            f"The recipe '{plan.recipe}' has the clean set {path}, and only `noisyner train` takes "
            "one. Pass --paths.clean null."
        )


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
