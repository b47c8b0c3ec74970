"""Labels texts with a pipeline."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from .account import Account
from .options import ReadOptions
from .reading import count_doc, read_texts


def predict_texts(
    paths: Sequence[Path], nlp: Language, options: ReadOptions | None, account: Account
) -> Iterator[Doc]:
    """Stream the texts with the pipeline's entities, and the rest as O."""
    for doc in nlp.pipe(doc for _, doc in read_texts(paths, nlp, options, account)):
        # A rule-based component leaves the tags of a text without matches missing.
        doc.set_ents(list(doc.ents), default="outside")
        yield count_doc(doc, account)
