"""`mixed_layers`, `pooling` and `context` do what their docstrings say, in int8 too."""

import pytest
import spacy
import torch
import transformers

from spacy_noisyner import api
from tests import toy
from tests.models.test_encoder import TEXTS, load


def stock_vectors(name, words, layers, pool):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    inputs = tokenizer(list(words), is_split_into_words=True, return_tensors="pt")
    stock = transformers.AutoModel.from_pretrained(name)
    states = stock(inputs["input_ids"], output_hidden_states=True).hidden_states
    pieces = sum(states[layer][0] for layer in layers)
    return torch.stack([pool(pieces[slice(*inputs.word_to_tokens(i))]) for i in range(len(words))])


@pytest.mark.parametrize("trainable_layers", [0, 1, None])
@pytest.mark.parametrize(("mixed", "layers"), [(1, [4]), (2, [2, 4]), (9, [0, 2, 4])])
def test_the_mix_is_the_last_layer_and_every_second_below(
    tmp_path, mixed, layers, trainable_layers
):
    name = toy.save_encoder(tmp_path, "bert", num_hidden_layers=5, initializer_range=0.2)
    encoder = load(name, layers=4, mixed_layers=mixed, trainable_layers=trainable_layers)
    expected = stock_vectors(name, TEXTS[0], layers, lambda pieces: pieces[0])
    torch.testing.assert_close(encoder(TEXTS[:1]), expected)
    list(encoder.remember(TEXTS))
    torch.testing.assert_close(encoder(TEXTS[:1]), expected, atol=2e-2, rtol=0)


def test_mean_pooling_takes_all_of_a_words_pieces_and_no_marker(bert):
    texts = [*TEXTS, ("Zorvex",)]
    expected = [stock_vectors(bert, words, [3], lambda pieces: pieces.mean(0)) for words in texts]
    torch.testing.assert_close(load(bert, pooling="mean")(texts), torch.cat(expected))


@pytest.mark.parametrize(("context", "shown"), [(None, 4), (0, 0), (6, 6), (100, 8)])
def test_a_window_shows_this_much_of_each_neighbour(bert, context, shown):
    first, *middle, _ = load(bert, window=32, context=context).split(("ok",) * 100)
    assert first.word_starts[0] == 1
    assert {(w.word_starts[0] - 1, len(w) - 1 - w.words_end) for w in middle} == {(shown, shown)}


def test_quantize_keeps_all_three(bert, tmp_path):
    settings = {"mixed_layers": 2, "pooling": "mean", "context": 0}
    toy.pipeline(bert, window=32, **settings).to_disk(tmp_path / "fp32")
    api.quantize(tmp_path / "fp32", tmp_path / "int8")
    texts = [("Zorvex", "saw", "Ann") * 20]
    int8 = spacy.load(tmp_path / "int8").get_pipe("noisy_ner").model.encoder(texts)

    def error(**changed):
        exact = load(bert, window=32, **settings | changed)(texts)
        return (int8 - exact).norm() / exact.norm()

    assert error() < 0.03
    assert min(error(mixed_layers=1), error(pooling="first"), error(context=8)) > 0.06
