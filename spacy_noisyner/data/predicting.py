"""Labels texts with a pipeline."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from .account import Account
from .options import ReadOptions
from .passages import unlabelled_copy
from .reading import count_doc, read_texts


def predict_texts(
    paths: Sequence[Path], nlp: Language, options: ReadOptions | None, account: Account
) -> Iterator[Doc]:
    """Stream the texts with the pipeline's entities, and the rest as O."""
    docs = (doc for _, doc in read_texts(paths, nlp, options, account))
    return (count_doc(doc, account) for doc in _labelled(nlp, docs))


def predictions(nlp: Language, docs: Sequence[Doc]) -> list[Doc]:
    """Copies of `docs`, with the pipeline's entities in place of their own."""
    found = _labelled(nlp, (unlabelled_copy(doc, vocab=nlp.vocab) for doc in docs))
    return list(tqdm(found, "Labelling", len(docs), leave=False, delay=2, disable=None))


def _labelled(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    for doc in nlp.pipe(docs):
        # A rule-based component leaves the tags of a text without matches missing.
        doc.set_ents(list(doc.ents), default="outside")
        yield doc
