"""How good a training set's labels are, by a few clean sentences."""

from typing import Any

from numpy.typing import NDArray

from .significance import f1_interval

# Plain JSON, which a run keeps in its metrics.
LabelQuality = dict[str, Any]


def measure_labels(counts: NDArray, is_direct: bool) -> LabelQuality:
    """`counts` are from `count_entities`: of the labels, or else of a head that imitates them."""
    quality: LabelQuality = {"sentences": len(counts), "is_direct": is_direct}
    for key, terms in (("p", counts[:, [0, 1]]), ("r", counts[:, [0, 2]])):
        right, total = terms.sum(axis=0)
        quality |= {key: float(right / max(1, total)), f"{key}_interval": f1_interval(terms)}
    return quality


def describe_labels(quality: LabelQuality) -> str:
    precision, recall = (
        "{:.0%} ({:.0%} to {:.0%})".format(quality[key], *quality[f"{key}_interval"])
        for key in "pr"
    )
    figures = f"a precision of {precision} and a recall of {recall}"
    if quality["is_direct"]:
        return f"On {quality['sentences']:,} clean sentences, the training labels have {figures}."
    return (
        f"On {quality['sentences']:,} clean sentences, which have no training labels to compare, "
        f"a quick model that learns those labels as they are has {figures}."
    )
