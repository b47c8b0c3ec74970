"""Choosing sentences that between them resemble all that the model is unsure of."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..corpus.tags import OUTSIDE

WORDS_TO_COVER = 3000
# What noisy labels teach wrongly, the model is sure of. So any word of an entity counts a little.
WEIGHT_OF_ENTITY = 0.3
# What it costs to take up a sentence at all, in words.
WORDS_TO_BEGIN = 5


def worth_of_words(probabilities: Tensor) -> Tensor:
    unsure = 1 - probabilities.max(dim=1).values
    return unsure + WEIGHT_OF_ENTITY * (1 - probabilities[:, OUTSIDE])


def choose_to_cover(
    vectors: Tensor, worth: Tensor, lengths: Sequence[int], n_words: int
) -> list[int]:
    """The numbers of the sentences to review next, best first, about `n_words` in all.

    `vectors` and `worth` have a row a word, with the sentences end to end. A word is covered by the
    most similar one chosen, and each choice adds the most covered worth for its length.
    """
    sizes = torch.tensor(lengths)
    worth, words = worth.topk(min(WORDS_TO_COVER, len(worth)))
    directions = normalize(vectors[words].float())
    similarity = (directions @ directions.T).clamp_(min=0).square_()
    sentences, rows = (
        torch.arange(len(sizes)).repeat_interleave(sizes)[words].unique(return_inverse=True)
    )
    covers = torch.zeros(len(sentences), len(words))
    covers.scatter_reduce_(0, rows[:, None].expand_as(similarity), similarity, "amax")
    costs = sizes[sentences] + WORDS_TO_BEGIN
    chosen: list[int] = []
    # `covers` always holds what each sentence would add.
    while n_words > 0 and (gains := covers @ worth / costs).max() > 0:
        best = int(gains.argmax())
        covers.sub_(covers[best].clone()).clamp_(min=0)
        chosen.append(int(sentences[best]))
        n_words -= lengths[chosen[-1]]
    return chosen
