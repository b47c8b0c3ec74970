"""Running the systems that a report compares."""

from collections.abc import Callable, Iterable, Sequence

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from tqdm import tqdm

from ..data.passages import unlabelled_copy

KINDS = {"spacy-noisyner.SCDL.v1": "denoised model", "spacy-noisyner.Plain.v1": "plain model"}


def kind_of(nlp: Language) -> str:
    callback = nlp.config["training"].get("before_update") or {}
    return KINDS.get(callback.get("@callbacks", ""), "model")


def examples_of(
    annotate: Callable[[Iterable[Doc]], Iterable[Doc]],
    gold: Sequence[Doc],
    title: str,
    make_input: Callable[[Doc], Doc] = unlabelled_copy,
) -> list[Example]:
    found = annotate(map(make_input, gold))
    shown = tqdm(found, title, len(gold), leave=False, delay=2, disable=None)
    return [Example(*pair) for pair in zip(shown, gold, strict=True)]
