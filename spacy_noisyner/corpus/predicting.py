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


def predictions_for(
    student: Language, teacher: Language, docs: Sequence[Doc]
) -> tuple[list[Doc], int]:
    """As `predictions`, but the teacher has its own tokens where the two tokenizers differ.

    Also counts the entities that cut a student's token, which become unknown.
    """
    shown = []
    for doc in docs:
        its_own, the_students = teacher.tokenizer(doc.text), student.tokenizer(doc.text)
        agree = [t.text for t in its_own] == [t.text for t in the_students]
        shown.append(doc if agree else its_own)
    labelled, n_unknown = [], 0
    for doc, seen, found in zip(docs, shown, predictions(teacher, shown), strict=True):
        labelled.append(found if seen is doc else _move_entities(found, onto=doc))
        n_unknown += len(found.ents) - len(labelled[-1].ents)
    return labelled, n_unknown


def _move_entities(source: Doc, onto: Doc) -> Doc:
    doc = unlabelled_copy(onto, vocab=source.vocab)
    entities, unknown = [], set[int]()
    for entity in source.ents:
        start, end = entity.start_char, entity.end_char
        if span := doc.char_span(start, end, entity.label):
            entities.append(span)
        elif touched := doc.char_span(start, end, alignment_mode="expand"):
            unknown.update(range(touched.start, touched.end))
    doc.set_ents(entities, missing=[doc[i : i + 1] for i in unknown], default="outside")
    return doc


def labelled_by(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    for doc in nlp.pipe(docs):
        # A rule-based component leaves the tags of a text without matches missing.
        doc.set_ents(list(doc.ents), default="outside")
        yield doc
