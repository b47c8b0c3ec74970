import itertools
import math

import numpy as np
import pytest

from spacy_noisyner.data.tags import TagSet
from spacy_noisyner.models.decoding import best_valid_tags, span_confidence

NAMES = TagSet(["A", "B"]).names
PATHS = list(itertools.product(range(5), repeat=4))


def is_valid(path):
    names = ["O", *(NAMES[tag] for tag in path)]
    return all(b[0] != "I" or a[2:] == b[2:] for a, b in itertools.pairwise(names))


@pytest.mark.parametrize("seed", range(20))
def test_best_path_and_confidence_equal_brute_force(seed):
    probs = np.random.default_rng(seed).dirichlet(np.ones(5), size=4)
    chance = {path: math.prod(probs[i, tag] for i, tag in enumerate(path)) for path in PATHS}

    assert tuple(best_valid_tags(np.log(probs))) == max(filter(is_valid, PATHS), key=chance.get)
    with_span = sum(chance[path] for path in PATHS if path[1:3] == (3, 4) and path[3] != 4)
    assert span_confidence(np.log(probs), 3, 1, 3) == pytest.approx(with_span)
