"""The kinds of noise, and how a run treats each."""

from dataclasses import dataclass
from typing import Literal

from ..corpus.origin import Origin

NoiseKind = Literal["missing", "sparse", "extra", "little", "unknown"]
NoiseSetting = Literal["auto", "missing", "sparse", "extra", "little", "unknown"]


@dataclass(frozen=True)
class Treatment:
    description: str
    # Whether SCDL follows the warm-up. Otherwise the warm-up is the whole run.
    denoises: bool
    # The share of texts in which a network's doubt applies.
    doubt: float = 0.0
    favours_recall: bool = False
    # The share of O words that every network ignores besides.
    ignored: float = 0.0
    # Whether a quick model, where there is one, sets aside the labels that it disputes.
    screens: bool = True


TREATMENTS: dict[NoiseKind, Treatment] = {
    "missing": Treatment(
        "SCDL favours recall, to find more entities than the labels have", True, 1.0, True
    ),
    "sparse": Treatment(
        "SCDL favours recall, and its warm-up ignores most O labels", True, 1.0, True, 0.8
    ),
    "extra": Treatment("SCDL does not favour recall: every O is learned", True),
    "little": Treatment("one network learns the labels plainly", False, screens=False),
    # The rest of the texts still teach a true O, so good labels lose next to nothing.
    "unknown": Treatment("one network learns the labels, and relies less on O", False, 0.7),
}

# The treatment for each source of labels, and the source in words. With no record of one, it is
# the treatment that never falls far behind plain training, which benchmarks/panel.py checks.
BY_ORIGIN: dict[Origin | None, tuple[NoiseKind, str]] = {
    "terms": ("missing", "the labels come from a term list"),
    "llm": ("unknown", "the labels come from a language model"),
    None: ("unknown", "the corpus does not say where its labels come from"),
}
