import pytest
import spacy
import torch
from thinc.api import Adam

from spacy_noisyner.training.student import Student
from spacy_noisyner.training.trainer import passages_of
from tests import toy

TEXT = "we met Bob Lee in Rome."


@pytest.mark.parametrize("head", toy.HEADS[1:])
def test_a_head_learns_and_is_saved(bert, head, tmp_path):
    nlp = toy.train(toy.pipeline(bert, head=head), 400)
    assert nlp.evaluate(toy.toy_examples(nlp, 50, seed=9))["ents_f"] > 0.95
    nlp.to_disk(tmp_path)
    first, second = (
        [(s.text, s._.confidence) for s in n(TEXT).ents] for n in (nlp, spacy.load(tmp_path))
    )
    assert first == second
    assert [text for text, confidence in first if 0.5 < confidence <= 1] == ["Bob Lee", "Rome"]
    assert nlp.get_pipe("noisy_ner").predict([]) == []
    texts = ["", " ", "\n\n"]
    assert [doc.ents for doc in (*nlp.pipe(texts), *map(nlp, texts))] == [()] * 6


def test_the_bilstm_reads_each_text_alone(bert):
    head = toy.pipeline(bert, head="BiLSTMCRF").get_pipe("noisy_ner").model.head.eval()
    lengths = [3, 5, 0, 1, 40, 5, 2]
    vectors = torch.randn(sum(lengths), 32)
    stock = torch.nn.LSTM(32, head.hidden_width, bidirectional=True)
    backwards = {f"{name}_reverse": w for name, w in head.lstm.backwards.state_dict().items()}
    stock.load_state_dict(head.lstm.forwards.state_dict() | backwards)
    alone = [head.linear(stock(text)[0]) for text in vectors.split(lengths) if len(text)]
    torch.testing.assert_close(head.emissions(vectors, lengths), torch.cat(alone))


def test_each_part_has_its_own_learning_rate(bert):
    nlp = toy.pipeline(bert, head="BiLSTMCRF")
    tagger = nlp.get_pipe("noisy_ner").model
    before = tagger.twin().trainable_weights()
    student = Student(tagger)
    student.learn_labels(passages_of(toy.toy_examples(nlp, 6, seed=3), tagger.tag_set), 0.0)
    student.step(Adam(0.001, L2=0.0, use_averages=False))
    # Adam's first step is as long as its rate.
    for part, scale in [("encoder", 1), ("head.lstm", 10), ("head.linear", 10), ("head.crf", 100)]:
        weights = tagger.trainable_weights().items()
        moved = max((w - before[name]).abs().max() for name, w in weights if name.startswith(part))
        assert moved.item() == pytest.approx(0.001 * scale, rel=0.01)
