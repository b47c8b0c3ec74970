"""BIO tags as numbers, and the set of tags that each label allows."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc, Span, Token
from spacy.training import Example

from ..errors import NoisyNerError
from .labels import CANDIDATES_KEY, is_blank

OUTSIDE = 0
Words = tuple[str, ...]
Tags = NDArray[np.int64]
# One row a word and one column a tag: true where the word's label allows the tag.
Allowed = NDArray[np.bool_]


def visible_tokens(doc: Doc) -> list[Token]:
    """The tokens that a network sees. No entity starts or ends on any other."""
    return [token for token in doc if not is_blank(token.text)]


def visible_words(doc: Doc) -> Words:
    return tuple(filterfalse(is_blank, [token.text for token in doc]))


def labelled_spans(docs: Iterable[Doc]) -> Iterator[Span]:
    """The entities, and the candidates of those whose type is open."""
    return (span for doc in docs for span in (*doc.ents, *doc.spans.get(CANDIDATES_KEY, ())))


def labels_in(docs: Iterable[Doc]) -> set[str]:
    return {span.label_ for span in labelled_spans(docs)}


def is_inside(tags: Tags) -> NDArray[np.bool_]:
    return (tags != OUTSIDE) & (tags % 2 == 0)


@cache
def valid_transitions(n_tags: int) -> NDArray[np.bool_]:
    """True where the column's tag may follow the row's. A text starts as if after O."""
    before, after = np.indices((n_tags, n_tags))
    return ~is_inside(after) | (before == after) | (before == after - 1)


def tag_runs(tags: Tags) -> list[tuple[int, int]]:
    """The start and end of each entity in a sequence of tags."""
    continues = [*is_inside(tags).tolist(), False]
    runs = []
    for start in np.flatnonzero(tags % 2 == 1).tolist():
        end = start + 1
        while continues[end]:
            end += 1
        runs.append((start, end))
    return runs


def _aligned_labels(example: Example) -> tuple[list[Span], list[bool]]:
    """The entities and candidates on the tokens of `example.predicted`, and which are O."""
    true = example.reference
    if np.array_equal(example.predicted.to_array("ORTH"), true.to_array("ORTH")):
        # spaCy's alignment would take a sixth of a quick run's steps.
        return list(labelled_spans([true])), [token.ent_iob_ == "O" for token in true]
    entities, biluo = example.get_aligned_ents_and_ner()
    candidates = example.get_aligned_spans_y2x(
        true.spans.get(CANDIDATES_KEY, []), allow_overlap=True
    )
    return [*entities, *candidates], [tag == "O" for tag in biluo]


class TagSet:
    """O is tag 0. Each label has an odd tag for B, and the next one for I."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = tuple(labels)
        self.names = ("O", *(f"{prefix}-{label}" for label in labels for prefix in "BI"))
        self._begin = {label: 2 * i + 1 for i, label in enumerate(labels)}

    def __len__(self) -> int:
        return len(self.names)

    def label_of(self, tag: int) -> str:
        return self.labels[(tag - 1) // 2]

    def allowed(self, example: Example) -> Allowed:
        """What the example's labels allow for each visible token of `example.predicted`."""
        doc = example.predicted
        spans, is_outside = _aligned_labels(example)
        visible = np.array([not is_blank(token.text) for token in doc], dtype=bool)
        allowed = np.zeros((len(doc), len(self)), dtype=bool)
        allowed[:, OUTSIDE] = is_outside
        for span in spans:
            begin = self.begin_tag(span.label_)
            rows = span.start + np.flatnonzero(visible[span.start : span.end])
            allowed[rows[:1], begin] = True
            allowed[rows[1:], begin + 1] = True
        allowed[~allowed.any(axis=1)] = True
        return allowed[visible]

    def begin_tag(self, label: str) -> int:
        if label not in self._begin:
            raise NoisyNerError(
                f"The label {label!r} is not one of the model's ({', '.join(self.labels)}). "
                "Initialize a new model on examples that include it."
            )
        return self._begin[label]
