"""A probability for each tag of each word: all that an audit knows besides the labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc
from thinc.api import Config

from ..corpus.docs import marks_of
from ..corpus.passages import Passage
from ..corpus.progress import with_progress
from ..corpus.tags import OUTSIDE, Tags, TagSet, Words, labels_in, visible_tokens
from ..log import logger
from ..training.label_rules import LabelRules, SetAside, list_counts

# For what a prediction does not say how sure it is of, which includes every O.
USUAL_CONFIDENCE = 0.8


@dataclass(frozen=True)
class Opinions:
    tag_set: TagSet
    # A row for each visible token, with the texts end to end, and a column a tag. NaN: no opinion.
    probabilities: NDArray[np.floating]
    # The tags to suggest, if not the likeliest.
    tags: Tags | None = None

    @classmethod
    def from_predictions(cls, docs: Sequence[Doc], predictions: Sequence[Doc]) -> "Opinions":
        """Each prediction has its doc's text, apart from white space, on any tokens."""
        tag_set = TagSet(sorted(labels_in(docs)))
        pairs = zip(with_progress(docs, "Aligning"), predictions, strict=True)
        tags, shares = map(
            np.concatenate, zip(*(_tags(*each, tag_set) for each in pairs), strict=True)
        )
        rows = np.repeat((1 - shares[:, None]) / (len(tag_set) - 1), len(tag_set), axis=1)
        rows[np.arange(len(rows)), tags] = shares
        return cls(tag_set, rows, tags)

    def without_set_aside(self, docs: Sequence[Doc], config: Config) -> "Opinions":
        """With no opinion on the labels that training set aside, since no network saw those.

        `config` is the model's. Unless it has a callback to say otherwise, all the rules were on.
        """
        callback = config["training"].get("before_update")
        rules = LabelRules(
            *(not callback or bool(callback.get(f.name)) for f in fields(LabelRules))
        )
        corpus = [_passage(doc, self.tag_set) for doc in docs]
        left = map(set_aside := SetAside(rules, corpus, config["nlp"]["lang"]), corpus)
        if counts := sum(set_aside.counts.values(), Counter[Words]()):
            logger.info(
                f"The audit does not judge {counts.total():,} labels that the label rules set "
                f"aside. Check the commonest yourself: {list_counts(counts, 10)}."
            )
        changed = [(a.allowed != b.allowed).any(axis=1) for a, b in zip(corpus, left, strict=True)]
        rows = np.where(np.concatenate(changed)[:, None], np.nan, self.probabilities)
        return replace(self, probabilities=rows)


def _passage(doc: Doc, tag_set: TagSet) -> Passage:
    """From the tokens alone: aligning an Example would take most of an audit's time."""
    tokens = visible_tokens(doc)
    allowed = np.zeros((len(tokens), len(tag_set)), dtype=bool)
    for row, token in zip(allowed, tokens, strict=True):
        if token.ent_type_:
            row[tag_set.begin_tag(token.ent_type_) + (token.ent_iob_ == "I")] = True
        else:
            row[OUTSIDE if token.ent_iob_ == "O" else slice(None)] = True
    return Passage(tuple(token.text for token in tokens), allowed)


def _tags(doc: Doc, prediction: Doc, tag_set: TagSet) -> tuple[Tags, NDArray[np.float32]]:
    """Each visible token's tag and its probability. Those of an entity multiply to its own."""
    tokens = visible_tokens(doc)
    own, theirs = _shown_before(doc.text), _shown_before(prediction.text)
    starts, ends = own[[t.idx for t in tokens]], own[[t.idx + len(t) for t in tokens]]
    tags, shares = np.full(len(tokens), OUTSIDE), np.full(len(tokens), USUAL_CONFIDENCE, np.float32)
    reach = 0
    for mark in marks_of(prediction):
        # Two of its entities may lie in one of the doc's tokens.
        first = max(reach, int(ends.searchsorted(theirs[mark.start], side="right")))
        reach = max(first, int(starts.searchsorted(theirs[mark.end])))
        if len(mark.labels) != 1 or mark.labels[0] not in tag_set.labels:
            shares[first:reach] = np.nan
        elif first < reach:
            tags[first:reach] = tag_set.begin_tag(mark.labels[0]) + (np.arange(reach - first) > 0)
            confidence = USUAL_CONFIDENCE if mark.confidence is None else mark.confidence
            shares[first:reach] = min(max(confidence, 0.0), 1.0) ** (1 / (reach - first))
    return tags, shares


def _shown_before(text: str) -> NDArray[np.int64]:
    """For each offset, the characters before it that are not white space."""
    return np.cumsum([0, *(not char.isspace() for char in text)])
