"""A probability for each tag of each word: all that an audit knows besides the labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc

from ...data.docs import marks_of
from ...data.progress import with_progress
from ...data.records import Mark
from ...data.tags import OUTSIDE, TagSet, labels_in, visible_tokens

# For what a prediction does not say how sure it is of, which includes every O.
USUAL_CONFIDENCE = 0.8


@dataclass(frozen=True)
class Opinions:
    tag_set: TagSet
    # A row for each visible token, with the texts end to end, and a column a tag.
    probabilities: NDArray[np.floating]

    @classmethod
    def from_predictions(cls, docs: Sequence[Doc], predictions: Sequence[Doc]) -> "Opinions":
        """Each prediction has its doc's text, apart from white space, on any tokens."""
        tag_set = TagSet(sorted(labels_in([*docs, *predictions])))
        rows = [
            _rows(*pair, tag_set)
            for pair in zip(with_progress(docs, "Aligning"), predictions, strict=True)
        ]
        return cls(tag_set, np.concatenate(rows))


def _rows(doc: Doc, prediction: Doc, tag_set: TagSet) -> NDArray[np.float32]:
    tokens = visible_tokens(doc)
    own, theirs = _shown_before(doc.text), _shown_before(prediction.text)
    starts, ends = own[[t.idx for t in tokens]], own[[t.idx + len(t) for t in tokens]]
    rows = np.empty((len(tokens), len(tag_set)), dtype=np.float32)
    _fill(rows, np.full(len(rows), OUTSIDE), USUAL_CONFIDENCE)
    for mark in marks_of(prediction):
        first = ends.searchsorted(theirs[mark.start], side="right")
        touched = rows[first : starts.searchsorted(theirs[mark.end])]
        if len(mark.labels) != 1:
            touched[:] = np.nan
        elif len(touched):
            tags = tag_set.begin_tag(mark.labels[0]) + (np.arange(len(touched)) > 0)
            _fill(touched, tags, _confidence(mark))
    return rows


def _fill(rows: NDArray, tags: NDArray, confidence: float) -> None:
    """Give each tag over half, so that decoding comes back to the prediction."""
    share = (0.51 + 0.49 * confidence) ** (1 / (len(rows) if tags[:1].any() else 1))
    rows[:] = (1 - share) / max(1, rows.shape[1] - 1)
    rows[np.arange(len(rows)), tags] = share


def _confidence(mark: Mark) -> float:
    return USUAL_CONFIDENCE if mark.confidence is None else min(max(mark.confidence, 0.0), 1.0)


def _shown_before(text: str) -> NDArray[np.int64]:
    """For each offset, the characters before it that are not white space."""
    return np.cumsum([0, *(not char.isspace() for char in text)])
