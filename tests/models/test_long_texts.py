import pytest
import torch

from spacy_noisyner.models import tagger as tagger_module
from tests import toy


@pytest.mark.parametrize("head", toy.HEADS)
def test_a_text_predicted_in_stretches_scores_as_it_does_whole(bert, head, monkeypatch):
    tagger = toy.pipeline(bert, head=head, window=16).get_pipe("noisy_ner").model
    # A window answers for 10 of these words, so the cuts leave the windows where they were.
    monkeypatch.setattr(tagger_module, "WORDS_IN_STRETCH", 100)
    monkeypatch.setattr(tagger_module, "CONTEXT_WORDS", 50)
    words = tuple(t.text for doc in toy.toy_docs(60, seed=4) for t in doc)
    texts = [words[:3], (), words, words[:100]]
    sizes = []
    tagger.encoder.register_forward_hook(lambda _module, _inputs, out: sizes.append(len(out)))

    cut = tagger.predict(texts)

    assert max(sizes) == 200 < len(words)
    assert cut.lengths == [3, 0, len(words), 100]
    torch.testing.assert_close(cut.log_marginals(), tagger(texts).log_marginals().detach())
