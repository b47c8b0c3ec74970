import time
from types import SimpleNamespace

from spacy_noisyner.training.forecast import Forecast
from spacy_noisyner.training.student import Student
from spacy_noisyner.training.trainer import passages_of
from tests import toy


def test_steps_take_time_when_only_the_head_trains(bert):
    nlp = toy.pipeline(bert, lexicon=True, trainable_layers=0)
    tagger = nlp.get_pipe("noisy_ner").model
    tagger.head.linear.register_forward_hook(lambda *_: time.sleep(0.05))
    phase = SimpleNamespace(
        students=[Student(tagger)],
        steps=range(10),
        passes_in_step=3,
        passes_in_evaluation=1,
        relabels_at=lambda step: False,
    )
    corpus = passages_of(toy.toy_examples(nlp, 5, seed=0), tagger.tag_set)
    forecast = Forecast([phase], corpus, [], 5, lambda step: False)
    # Two epochs, of three passes each.
    assert forecast.seconds_left(0) > 6 * 0.025
