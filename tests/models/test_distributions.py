"""Each distribution against brute force, and the CRF against pytorch-crf too."""

import itertools
import tracemalloc

import numpy as np
import pytest
import torch
from torchcrf import CRF

from spacy_noisyner.corpus.tags import TagSet
from spacy_noisyner.models.crf import ChainTags
from spacy_noisyner.models.distributions import IndependentTags, split_texts

NAMES = TagSet(["A", "B"]).names
LENGTHS = [3, 0, 1, 4, 2, 3]


def is_valid(path):
    names = ["O", *(NAMES[tag] for tag in path)]
    return all(b[0] != "I" or a[2:] == b[2:] for a, b in itertools.pairwise(names))


def random_crf(seed):
    torch.manual_seed(seed)
    crf = CRF(len(NAMES))
    for weight in crf.parameters():
        torch.nn.init.normal_(weight)
    return crf


@pytest.fixture(params=itertools.product(["independent", "chain"], range(5)), ids=str)
def case(request):
    """A distribution, and for each of its texts the first row and each path's probability."""
    kind, seed = request.param
    crf = random_crf(seed).requires_grad_(False)
    scores = torch.randn(sum(LENGTHS), len(NAMES)).log_softmax(dim=1)
    texts = []
    for offset, length in zip(np.cumsum([0, *LENGTHS]).tolist(), LENGTHS, strict=False):
        weights = {}
        for path in itertools.product(range(len(NAMES)), repeat=length):
            score = sum(scores[offset + i, tag].item() for i, tag in enumerate(path))
            if kind == "chain" and path:
                score += float(crf.start_transitions[path[0]] + crf.end_transitions[path[-1]])
                score += sum(crf.transitions[pair].item() for pair in itertools.pairwise(path))
            weights[path] = np.exp(score) * (kind == "independent" or is_valid(path))
        total = sum(weights.values())
        texts.append((offset, {path: weight / total for path, weight in weights.items()}))
    if kind == "chain":
        return ChainTags(crf, scores, LENGTHS), texts
    return IndependentTags(scores, LENGTHS), texts


def partial_labels():
    allowed = np.random.default_rng(0).random((sum(LENGTHS), len(NAMES))) < 0.5
    allowed[:, 1] |= ~allowed[:, 0]
    allowed[5] = True
    return allowed


def fits(path, allowed, offset):
    return all(allowed[offset + i, tag] for i, tag in enumerate(path))


def test_marginals(case):
    distribution, texts = case
    expected = np.zeros((sum(LENGTHS), len(NAMES)))
    for offset, chances in texts:
        for path, chance in chances.items():
            expected[range(offset, offset + len(path)), list(path)] += chance
    assert distribution.log_marginals().exp().numpy() == pytest.approx(expected, abs=1e-5)


def test_the_likelihood_sums_over_the_allowed_paths(case):
    distribution, texts = case
    allowed = partial_labels()
    expected = sum(
        np.log(sum(chance for path, chance in chances.items() if fits(path, allowed, offset)))
        for offset, chances in texts
    )
    found = distribution.log_likelihood(torch.from_numpy(allowed)).item()
    assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("allowed", [None, partial_labels()], ids=["free", "constrained"])
def test_the_best_path_is_the_likeliest_valid_one(case, allowed):
    distribution, texts = case
    found = split_texts(distribution.best_tags(allowed), LENGTHS)
    for tags, (offset, chances) in zip(found, texts, strict=True):
        paths = [p for p in chances if allowed is None or fits(p, allowed, offset)]
        assert tuple(tags) == max(filter(is_valid, paths), key=chances.get)


def test_span_confidence(case):
    distribution, texts = case
    for (offset, chances), length in zip(texts, LENGTHS, strict=True):
        for start, end in itertools.combinations(range(length + 1), 2):
            span = (3, *[4] * (end - start - 1))
            paths = [p for p in chances if p[start:end] == span and p[end : end + 1] != (4,)]
            found = distribution.span_confidence(
                3, offset + start, offset + end, ends_text=end == length
            )
            assert found == pytest.approx(sum(map(chances.get, paths)), abs=1e-5)


def test_the_crf_has_the_likelihood_gradients_and_paths_of_pytorch_crf():
    crf = random_crf(0)
    for before, after in itertools.product(range(5), repeat=2):
        if not is_valid((1, before, after) if before == 2 else (3, before, after)):
            crf.transitions.data[before, after] = -1e4
    crf.start_transitions.data[[2, 4]] = -1e4
    lengths = [7, 30, 1, 12]
    emissions = torch.randn(30, 4, 5, requires_grad=True)
    mask = torch.arange(30)[:, None] < torch.tensor(lengths)
    ours = ChainTags(crf, emissions.transpose(0, 1)[mask.T], lengths)
    assert ours.best_tags().tolist() == [
        tag for path in crf.decode(emissions, mask) for tag in path
    ]

    paths = crf.decode(torch.randn(30, 4, 5), mask)
    tags = torch.nn.utils.rnn.pad_sequence([torch.tensor(path) for path in paths])
    allowed = torch.eye(5, dtype=torch.bool)[tags.T[mask.T]]
    likelihoods = ours.log_likelihood(allowed), crf(emissions, tags, mask)
    torch.testing.assert_close(*likelihoods)
    gradients = [torch.autograd.grad(each, [emissions, *crf.parameters()]) for each in likelihoods]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_the_crf_keeps_its_precision_in_a_long_text():
    crf = random_crf(0).requires_grad_(False)
    emissions = 5 * torch.randn(3000, 5) + 300
    single = ChainTags(crf, emissions, [3000]).log_marginals().exp()
    double = ChainTags(crf.double(), emissions.double(), [3000]).log_marginals().exp()
    assert (single - double).abs().max() < 1e-3


def test_decoding_takes_memory_in_proportion_to_the_labels():
    scores = torch.full((3, 4001), -9.0)
    # Each word's best tag is an I that cannot follow the one before.
    scores[[0, 1, 2], [2, 4000, 4]] = 0.0
    scores[0, 3999] = scores[2, 0] = -1.0
    tracemalloc.start()
    tags = IndependentTags(scores, [3]).best_tags()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert tags.tolist() == [3999, 4000, 0]
    assert peak < 100 * scores.numel()
