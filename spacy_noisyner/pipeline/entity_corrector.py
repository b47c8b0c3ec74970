"""The `entity_corrector` component."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab

from ..data.corrections import folder
from ..data.corrections.applying import Change, Dictionaries
from ..data.corrections.entries import Correction, parse_correction
from ..data.corrections.finding import Stretch, StringFinder, entities_of
from ..data.docs import token_edges
from ..data.records import Place
from ..data.terms.spelling import spelling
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
    return EntityCorrector(nlp.vocab, name, scorer=scorer)


class EntityCorrector(Pipe):
    """Corrects `doc.ents` by dictionary, and lists its changes in `doc._.entity_corrections`."""

    def __init__(
        self, vocab: Vocab, name: str = FACTORY, *, scorer: Callable | None = None
    ) -> None:
        self.vocab = vocab
        self.name = name
        self.scorer = scorer
        self._set_entries([])

    @property
    def labels(self) -> tuple[str, ...]:
        entries = self._dictionaries.entries
        return tuple(sorted({label for e in entries for label in (e.label, e.new_label) if label}))

    @property
    def corrections(self) -> list[dict[str, str]]:
        return [entry.to_dict() for entry in self._dictionaries.entries]

    def add_corrections(self, corrections: Iterable[Mapping[str, str]]) -> None:
        """Add entries such as `{"kind": "missing", "text": "gout", "label": "DISEASE"}`."""
        self._set_entries([*self._dictionaries.entries, *self._parse(corrections)])

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        path: str | Path | None = None,
    ) -> None:
        """Load the dictionaries in the folder `path`. Without one, the entries stay."""
        if path:
            self.from_disk(path)

    def __call__(self, doc: Doc) -> Doc:
        text = self._finder.search(doc)
        blocked = [
            Stretch(token.idx, token.idx + len(token))
            for token in (doc if text.places else ())
            if token.ent_iob_ == "B" and not token.ent_type
        ]
        _, changes = self._dictionaries.correct(text, entities_of(doc), blocked)
        if changes:
            _make_changes(doc, changes)
        records = [_record(change, text.text) for change in changes]
        doc._.entity_corrections = [*(doc._.entity_corrections or ()), *records]
        return doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        folder.write_corrections(Path(path), self._dictionaries.entries)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "EntityCorrector":
        self._set_entries(folder.read_corrections(Path(path), self.vocab))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(
            {"format_version": folder.FORMAT_VERSION, "corrections": self.corrections}
        )

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "EntityCorrector":
        saved = srsly.msgpack_loads(bytes_data)
        folder.check_version(saved.get("format_version"), f"The saved '{self.name}'")
        self._set_entries(self._parse(saved["corrections"]))
        return self

    def _parse(self, rows: Iterable[object]) -> list[Correction]:
        return [parse_correction(row, Place(self.name, record=n)) for n, row in enumerate(rows, 1)]

    def _set_entries(self, entries: Iterable[Correction]) -> None:
        self._dictionaries = Dictionaries(entries)
        self._finder = StringFinder(self._dictionaries.strings)


def _make_changes(doc: Doc, changes: Sequence[Change]) -> None:
    """Touch only the tokens that change, so that unknown and blocked ones stay as they are."""
    starts, _ = token_edges(doc)
    spans = dict(zip(entities_of(doc), doc.ents, strict=True))
    present = set(spans)
    for change in changes:
        present.difference_update(change.before)
        present.update(change.after)
    added = {}
    for entry, before, after in changes:
        for new in present.intersection(after):
            first, last = bisect_left(starts, new.start), bisect_left(starts, new.end)
            added[new] = span = Span(doc, first, last, new.label)
            # Not the IDs of a neighbour that it swallows.
            for old in (spans[stretch] for stretch in before if stretch in spans):
                if spelling(old.text) == entry.string:
                    span.id, span.kb_id = old.id, old.kb_id
    removed = [spans[old] for old in spans.keys() & {s for c in changes for s in c.before}]
    for span in (*removed, *added.values()):
        for token in span:
            token.ent_id = token.ent_kb_id = 0
        # spaCy keeps an extension by offsets, so the model's confidence would outlive its entity.
        if Span.has_extension("confidence") and span._.confidence is not None:
            span._.confidence = None
    doc.set_ents([], outside=removed, default="unmodified")
    doc.set_ents(list(added.values()), default="unmodified")


def _record(change: Change, text: str) -> dict[str, Any]:
    before, after = (
        [{**entity._asdict(), "text": text[entity.start : entity.end]} for entity in side]
        for side in (change.before, change.after)
    )
    return {"kind": change.entry.kind, "before": before, "after": after}
