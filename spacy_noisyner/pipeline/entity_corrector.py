"""The `entity_corrector` component."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..corpus.records import Place
from ..corpus.tokenizer import keep_tokenizer_linear
from ..corrections import folder
from ..corrections.applying import Change
from ..corrections.correcting import Corrector
from ..corrections.entries import Correction, parse_correction
from ..corrections.shipping import without_rare_strings
from . import base

FACTORY = "entity_corrector"

if not Doc.has_extension("entity_corrections"):
    Doc.set_extension("entity_corrections", default=None)


@Language.factory(
    FACTORY,
    assigns=[*base.ASSIGNS, "doc._.entity_corrections"],
    default_config={"scorer": base.SCORER},
    default_score_weights=base.SCORE_WEIGHTS,
)
def make_entity_corrector(nlp: Language, name: str, scorer: Callable | None) -> "EntityCorrector":
    keep_tokenizer_linear(nlp)
    return EntityCorrector(nlp.vocab, name, scorer=scorer)


class EntityCorrector(Pipe):
    """Corrects `doc.ents` by dictionary, and lists its changes in `doc._.entity_corrections`."""

    def __init__(
        self, vocab: Vocab, name: str = FACTORY, *, scorer: Callable | None = None
    ) -> None:
        self.vocab = vocab
        self.name = name
        self.scorer = scorer
        self._corrector = Corrector()

    @property
    def labels(self) -> tuple[str, ...]:
        entries = self._corrector.entries
        return tuple(sorted({label for e in entries for label in (e.label, e.new_label) if label}))

    @property
    def corrections(self) -> list[dict[str, str]]:
        return [entry.to_dict() for entry in self._corrector.entries]

    def add_corrections(self, corrections: Iterable[Mapping[str, str]]) -> None:
        """Add entries such as `{"kind": "missing", "text": "gout", "label": "DISEASE"}`."""
        self._corrector = Corrector([*self._corrector.entries, *self._parse(corrections)])

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        path: str | Path | None = None,
    ) -> None:
        """Load the dictionaries in the folder or zip `path`. Without one, the entries stay."""
        if path:
            self.from_disk(path)

    def __call__(self, doc: Doc) -> Doc:
        changes = self._corrector.correct(doc)
        text = doc.text if changes else ""
        records = [_record(change, text) for change in changes]
        doc._.entity_corrections = [*(doc._.entity_corrections or ()), *records]
        return doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        if aside := folder.write_corrections(Path(path), self._corrector.entries, self.vocab):
            warnings.warn(f"Edited tables with other entries were moved to {aside}.", stacklevel=2)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "EntityCorrector":
        self._corrector = Corrector(folder.read_corrections(Path(path), self.vocab))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        rows = [entry.to_dict() for entry in without_rare_strings(self._corrector.entries)]
        return srsly.msgpack_dumps({"format_version": folder.FORMAT_VERSION, "corrections": rows})

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "EntityCorrector":
        saved = srsly.msgpack_loads(bytes_data)
        folder.check_version(saved.get("format_version"), f"The saved '{self.name}'")
        self._corrector = Corrector(self._parse(saved["corrections"]))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers must correct as this process does, but need not know the tables' paths.
        entries = [replace(entry, place=Place(self.name)) for entry in self._corrector.entries]
        return _unpickle, (self.vocab, self.name, self.scorer, entries)

    def _parse(self, rows: Iterable[object]) -> list[Correction]:
        return [parse_correction(row, Place(self.name, record=n)) for n, row in enumerate(rows, 1)]


def _unpickle(
    vocab: Vocab, name: str, scorer: Callable | None, entries: list[Correction]
) -> EntityCorrector:
    component = EntityCorrector(vocab, name, scorer=scorer)
    component._corrector = Corrector(entries)
    return component


def _record(change: Change, text: str) -> dict[str, Any]:
    before, after = (
        [{**entity._asdict(), "text": text[entity.start : entity.end]} for entity in side]
        for side in (change.before, change.after)
    )
    return {"kind": change.entry.kind, "before": before, "after": after}
