"""A head that scores whole spans, where the others score each word's tag."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

import torch
from spacy.tokens import Doc
from torch import Tensor, nn
from torch.nn.functional import pad

from ..corpus.labels import is_blank
from ..corpus.tags import labelled_spans
from ..errors import NoisyNerError, require_at_least
from .bilstm import BiLSTM
from .convolution import Convolutions
from .distributions import TagDistribution
from .heads import Head
from .spans import NO_ENTITY, IndependentSpans

Context = Literal["bilstm", "cnn"]
# Nearly every span is no entity. Starting there saves the first steps from learning only that.
NO_ENTITY_BIAS = 4.0


class SpanHead(Head):
    """A span is described by its first word, its last, the mean of its words, and its length."""

    has_exact_marginals = False

    def __init__(
        self,
        learn_rate_scale: float,
        hidden_width: int,
        context: Context,
        max_length: int,
        min_probability: float,
    ) -> None:
        super().__init__(learn_rate_scale)
        require_at_least("head.hidden_width", hidden_width, 1)
        require_at_least("head.max_length", max_length, 1)
        if context not in get_args(Context):
            raise NoisyNerError(f"The setting head.context is {context!r}. Use 'cnn' or 'bilstm'.")
        if not 0 < min_probability < 1:
            raise NoisyNerError(
                f"The setting head.min_probability is {min_probability}. "
                "Use a number above 0 and below 1."
            )
        self.hidden_width = hidden_width
        self.context = context
        self.max_length = max_length
        self.min_probability = min_probability

    @property
    def n_emissions(self) -> int:
        return self.max_length * self.linear.out_features

    def initialize(self, width: int, n_tags: int) -> None:
        hidden = self.hidden_width
        super().initialize(hidden, n_tags // 2 + 1)
        self.linear.bias.data[NO_ENTITY] = NO_ENTITY_BIAS
        is_bilstm = self.context == "bilstm"
        self.reader = BiLSTM(width, hidden) if is_bilstm else Convolutions(width, 2 * hidden)
        self.roles = nn.Linear(2 * hidden, 3 * hidden)
        self.length_vectors = nn.Parameter(torch.zeros(self.max_length, hidden))

    def warn_of_unlearnable(self, docs: Iterable[Doc], corpus_name: str) -> None:
        lengths = (sum(not is_blank(token.text) for token in span) for span in labelled_spans(docs))
        if too_long := [length for length in lengths if length > self.max_length]:
            warnings.warn(
                f"The span head's max_length is {self.max_length}, so it can neither learn nor "
                f"find {len(too_long):,} of the {corpus_name}'s entities. To cover them all, set "
                f"the model's head.max_length to {max(too_long)}.",
                stacklevel=1,
            )

    def rate_scales(self) -> list[tuple[nn.Module, float]]:
        return [(self, self.learn_rate_scale)]

    def emissions(self, vectors: Tensor, lengths: Sequence[int]) -> Tensor:
        """A word's row has the scores of the spans that it begins, the shortest first."""
        roles = self.roles(self.dropout(self.reader(self.dropout(vectors), lengths)))
        as_first, as_last, as_member = roles.chunk(3, dim=1)
        as_last, as_member = (
            pad(role, (0, 0, 0, self.max_length)) for role in (as_last, as_member)
        )
        scores, members = [], torch.zeros_like(as_first)
        for distance, length_vector in enumerate(self.length_vectors):
            last = slice(distance, distance + len(vectors))
            members = members + as_member[last]
            spans = as_first + as_last[last] + members / (distance + 1) + length_vector
            scores.append(self.linear(spans.relu()))
        return torch.cat(scores, dim=1)

    def distribution(self, emissions: Tensor, lengths: Sequence[int]) -> TagDistribution:
        scores = emissions.unflatten(1, (self.max_length, self.linear.out_features))
        return IndependentSpans(scores, lengths, self.min_probability)
