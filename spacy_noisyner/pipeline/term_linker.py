"""The `term_linker` component."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..corpus.account import Account
from ..corpus.files.json_rows import json_bytes
from ..corpus.options import NO_OPTIONS
from ..errors import NoisyNerError, read_saved_json
from ..sources.terms.columns import Layout
from ..sources.terms.entries import Term
from ..sources.terms.linking import NO_PLACE, Link, TermIndex

FACTORY = "term_linker"
FORMAT_VERSION = 1
FILE = "terms.json"


@Language.factory(FACTORY, requires=["doc.ents"], assigns=["token.ent_kb_id"])
def make_term_linker(nlp: Language, name: str) -> "TermLinker":
    return TermLinker(nlp, name)


class TermLinker(Pipe):
    """Sets each entity's `kb_id_` to the ID that a term list has for its name and label, or ""."""

    def __init__(self, nlp: Language, name: str = FACTORY) -> None:
        self.nlp = nlp
        self.name = name
        self.index = TermIndex([], nlp)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        path: str | Path | None = None,
    ) -> None:
        """Load the term list at `path`. Without one, the terms stay."""
        if path:
            self.index = TermIndex.from_paths([Path(path)], self.nlp, NO_OPTIONS, Account())

    def __call__(self, doc: Doc) -> Doc:
        self.index.link_entities(doc)
        return doc

    def link(self, span: Span) -> Link:
        """The span's `concept`, if it has one, and all its `candidates`."""
        return self.index.link(span.text, span.label_)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        rows = [[t.text, t.label, t.kb_id, t.synonym_of, t.pattern] for t in self.index.terms]
        layout = self.index.layout._asdict()
        return json_bytes({"format_version": FORMAT_VERSION, "layout": layout, "terms": rows})

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "TermLinker":
        return self._load(json.loads(bytes_data), f"The saved '{self.name}'")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        Path(path, FILE).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "TermLinker":
        return self._load(read_saved_json(Path(path, FILE)), str(path))

    def _load(self, saved: dict[str, Any], name: str) -> "TermLinker":
        if saved.get("format_version") != FORMAT_VERSION:
            raise NoisyNerError(
                f"{name} has format version {saved.get('format_version')}, and this release reads "
                f"version {FORMAT_VERSION}. Upgrade spacy-noisyner."
            )
        terms = (
            Term(text, label, NO_PLACE, kb_id, bool(synonym_of), pattern, synonym_of)
            for text, label, kb_id, synonym_of, pattern in saved["terms"]
        )
        self.index = TermIndex(terms, self.nlp, Layout(**saved["layout"]))
        return self


def packed_index(nlp: Language) -> TermIndex | None:
    """The list that has the last word on the pipeline's IDs."""
    linkers = (pipe for _, pipe in reversed(nlp.pipeline) if isinstance(pipe, TermLinker))
    return next((linker.index for linker in linkers), None)
