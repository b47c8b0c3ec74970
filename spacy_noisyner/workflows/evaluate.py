"""Scoring a pipeline, and a term list beside it, on labelled text."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from tqdm import tqdm

from ..data.passages import unlabelled_copy
from ..data.terms import TermMatcher
from ..evaluation.scores import recall_among, score_entities


def evaluate_pipeline(
    nlp: Language, gold: Sequence[Doc], *, raw_text: bool, terms: TermMatcher | None
) -> dict[str, dict[str, Any]]:
    """Scores under "model", and under "term_list" if there is one."""
    systems: dict[str, Callable[[Iterable[Doc]], Iterable[Doc]]] = {"model": nlp.pipe}
    if terms:
        systems["term_list"] = lambda docs: map(terms, docs)
    results = {}
    for name, annotate in systems.items():
        inputs = (nlp.make_doc(doc.text) if raw_text else unlabelled_copy(doc) for doc in gold)
        found = tqdm(annotate(inputs), name, len(gold), leave=False, delay=2, disable=None)
        examples = [Example(*pair) for pair in zip(found, gold, strict=True)]
        results[name] = score_entities(examples)
        if terms:
            unlisted = recall_among(examples, lambda span: not terms.knows(span.text))
            results[name]["ents_r_unlisted"] = unlisted
    return results
