"""Labels texts with a pipeline."""

from collections.abc import Iterable, Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from .passages import unlabelled_copy


def predictions(nlp: Language, docs: Sequence[Doc]) -> list[Doc]:
    """Copies of `docs`, with the pipeline's entities in place of their own."""
    found = labelled_by(nlp, (unlabelled_copy(doc, vocab=nlp.vocab) for doc in docs))
    return list(tqdm(found, "Labelling", len(docs), leave=False, delay=2, disable=None))


def labelled_by(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    for doc in nlp.pipe(docs):
        # A rule-based component leaves the tags of a text without matches missing.
        doc.set_ents(list(doc.ents), default="outside")
        yield doc
