"""The registered corpus reader."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry, resolve_dot_names

from ..corpus.account import Account
from ..corpus.copies import without_dev_copies
from ..corpus.docs import model_input
from ..corpus.passages import split_doc, unlabelled_copy
from ..corpus.reading import ReadOptions, read_docs
from ..errors import NoisyNerError


class Corpus:
    """Examples from a file in any supported format, on the file's own tokens."""

    def __init__(self, path: Path | None, max_length: int, options: ReadOptions) -> None:
        self.path = path
        self.max_length = max_length
        self.options = options
        self.account = Account()

    def __call__(self, nlp: Language) -> Iterator[Example]:
        paths = nlp.config.get("paths", {})
        train, dev = (Path(paths.get(side) or "") for side in ("train", "dev"))
        examples = self._read(nlp, is_dev=self.path == dev != train)
        # Where there is a callback, its run leaves out the copies of dev sentences.
        has_callback = nlp.config["training"]["before_update"]
        if self.path == train != dev and paths.get("dev") and not has_callback:
            config = nlp.config.interpolate()
            [dev_corpus] = resolve_dot_names(config, [config["training"]["dev_corpus"]])
            return iter(without_dev_copies(list(examples), list(dev_corpus(nlp))))
        return examples

    def _read(self, nlp: Language, is_dev: bool) -> Iterator[Example]:
        self.account = Account()
        if self.path is None:
            return
        for doc in read_docs(self.path, nlp, self.options, self.account):
            end = 0
            for piece in split_doc(doc, self.max_length or len(doc)):
                start, end = end, end + len(piece)
                if len(piece) and is_dev:
                    yield Example(model_input(doc, start, end), piece)
                elif len(piece):
                    yield Example(unlabelled_copy(piece), piece)


@registry.readers("spacy-noisyner.Corpus.v1")
def create_corpus(
    path: str | Path | None, max_length: int = 0, options: dict[str, Any] | None = None
) -> Callable[[Language], Iterator[Example]]:
    known = [field.name for field in fields(ReadOptions)]
    for name in (options or {}).keys() - set(known):
        raise NoisyNerError(f"A corpus has no option {name!r}. Choose from {', '.join(known)}.")
    if max_length < 0:
        raise NoisyNerError(f"A corpus has max_length = {max_length}. Use 0 for no limit.")
    return Corpus(Path(path) if path else None, max_length, ReadOptions(**options or {}))
