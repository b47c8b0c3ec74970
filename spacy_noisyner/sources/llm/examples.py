"""The labelled sentences that a prompt shows."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ...corpus.account import Account, plural
from ...corpus.options import ReadOptions
from ...corpus.reading import read_docs
from ...corpus.records import Place, show
from ...corpus.sentences import sentence_ranges
from ...log import logger
from .entity_types import EntityTypes

# Each request pays for them, and a local server's context is often only 4,096 tokens.
MAX_EXAMPLES = 20
MAX_EXAMPLE_WORDS = 400


class Example(NamedTuple):
    text: str
    words: int
    # Each label and string.
    entities: tuple[tuple[str, str], ...]

    @property
    def kinds(self) -> set[str]:
        """Having no entity is worth showing too."""
        return {label for label, _ in self.entities} or {""}


def read_examples(
    path: Path, types: EntityTypes, nlp: Language, options: ReadOptions
) -> list[Example]:
    account = Account()
    docs = read_docs(path, nlp, options.for_second_file(path.name), account)
    found = {
        example.text: example
        for number, doc in enumerate(docs, 1)
        for example in _sentences(doc, types, Place(str(path), record=number))
    }
    if not found:
        raise Place(str(path)).error("has no sentence that is labelled in full. Give one that is.")
    chosen = _covering(list(found.values()))
    shown = f"The prompt shows {len(chosen)} of the {plural(len(found), 'example')} in {path}."
    logger.info("\n".join([shown, *account.changes()]))
    return chosen


def _sentences(doc: Doc, types: EntityTypes, place: Place) -> Iterator[Example]:
    for start, end in sentence_ranges(doc, [(span.start, span.end) for span in doc.ents]):
        sentence = doc[start:end]
        entities = []
        for span in sentence.ents:
            if not (label := types.spelled(span.label_)):
                raise place.error(
                    f"the label {show(span.label_)} is not among the types, "
                    f"{show(list(types.descriptions), 100)}. Add it to them, or rename it."
                )
            entities.append((label, span.text))
        # The model would take an unknown word for O.
        if sentence.text.strip() and all(token.ent_iob or token.is_space for token in sentence):
            yield Example(sentence.text.strip(), len(sentence), tuple(dict.fromkeys(entities)))


def _covering(examples: list[Example]) -> list[Example]:
    """In turn, the first sentence of the kind that has been shown least."""
    chosen: list[Example] = []
    shown: Counter[str] = Counter()
    room = MAX_EXAMPLE_WORDS
    while len(chosen) < MAX_EXAMPLES:
        examples = [example for example in examples if example.words <= room or not chosen]
        if not examples:
            break
        best = min(examples, key=lambda example: min(shown[kind] for kind in example.kinds))
        examples.remove(best)
        chosen.append(best)
        shown.update(best.kinds)
        room -= best.words
    return chosen
