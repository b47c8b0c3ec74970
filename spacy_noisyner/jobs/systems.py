"""Running the systems that a report compares."""

from collections.abc import Callable, Iterable, Sequence

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from tqdm.auto import tqdm

from ..corpus.docs import model_input
from ..training.phase import WARM_UP
from ..training.selection import META_KEY

DENOISED, PLAIN = "denoised model", "plain model"
KINDS = {"spacy-noisyner.SCDL.v1": DENOISED, "spacy-noisyner.Plain.v1": PLAIN}


def kind_of(nlp: Language) -> str:
    """SCDL's recipe trains plainly on little noise, and can ship a network from before SCDL."""
    shipped = nlp.meta.get(META_KEY, {})
    if shipped.get("noise") == "little":
        return PLAIN
    if shipped.get("phase") == WARM_UP or shipped.get("noise") == "unknown":
        return "model"
    callback = nlp.config["training"].get("before_update") or {}
    return KINDS.get(callback.get("@callbacks", ""), "model")


def name_of_baseline(baseline: Language, nlp: Language) -> str:
    """Its kind, where denoising is what tells the two apart."""
    kind = kind_of(baseline)
    return kind if {kind, kind_of(nlp)} == {DENOISED, PLAIN} else "baseline"


def examples_of(
    annotate: Callable[[Iterable[Doc]], Iterable[Doc]],
    gold: Sequence[Doc],
    title: str,
    make_input: Callable[[Doc], Doc] = model_input,
) -> list[Example]:
    found = annotate(map(make_input, gold))
    shown = tqdm(found, title, len(gold), leave=False, delay=2, disable=None)
    return [Example(*pair) for pair in zip(shown, gold, strict=True)]
