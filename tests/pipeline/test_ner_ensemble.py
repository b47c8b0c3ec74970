import pytest
import spacy
import torch
from spacy.tokens import Span

from spacy_noisyner.errors import NoisyNerError
from tests import toy

OUTSIDE, B_PER = 0, 3


def ensemble(members, **config):
    nlp = spacy.blank("en")
    component = nlp.add_pipe("ner_ensemble", config=config)
    for (recipe, fold), member in members.items():
        component.add_member(member, recipe=recipe, fold=fold)
    return nlp


def found(doc):
    return [(span.text, span.label_, span._.confidence) for span in doc.ents]


@torch.no_grad()
def always(bert, tag):
    nlp = toy.pipeline(bert)
    linear = nlp.get_pipe("noisy_ner").model.head.linear
    linear.weight.zero_()
    linear.bias.copy_(30 * torch.eye(5)[tag])
    return nlp


@pytest.mark.parametrize(("order", "expected"), [("folds", ["Ann"]), ("recipes", [])])
def test_the_two_orders_of_figure_3(bert, order, expected):
    # Two recipes have a majority of their folds. Only one fold has a majority of its recipes.
    votes = {"a": "110", "b": "101", "c": "000"}
    voter = {"1": always(bert, B_PER), "0": always(bert, OUTSIDE)}
    members = {(name, i): voter[vote] for name in votes for i, vote in enumerate(votes[name])}
    assert [span.text for span in ensemble(members, order=order)("Ann").ents] == expected


def test_it_saves_members_of_different_kinds(trained, roberta, tmp_path):
    other = toy.pipeline(roberta, head="BiLSTMCRF", epsilon=1.0)
    nlp = ensemble({("a", 1): trained, ("a", 2): other, ("a", 3): trained})
    expected = found(nlp("we met Bob Lee in Rome."))
    assert [entity[:2] for entity in expected] == [("Bob Lee", "PER"), ("Rome", "LOC")]
    nlp.to_disk(tmp_path)
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for loaded in (spacy.load(tmp_path), from_bytes):
        assert found(loaded("we met Bob Lee in Rome.")) == expected
        assert loaded.meta["labels"]["ner_ensemble"] == ["LOC", "PER"]
        assert [doc.ents for doc in loaded.pipe(["", " "])] == [(), ()]


def test_it_keeps_earlier_entities_and_sits_out_training(trained):
    nlp = ensemble({("a", 1): trained})
    examples = toy.toy_examples(nlp, 4, seed=0)
    nlp.update(examples, sgd=nlp.initialize(lambda: examples))
    doc = nlp.make_doc("we met Bob Lee in Rome.")
    doc.set_ents([Span(doc, 2, 4, "ORG")], default="unmodified")
    assert [(s.text, s.label_) for s in nlp(doc).ents] == [("Bob Lee", "ORG"), ("Rome", "LOC")]


def test_it_needs_trained_members():
    with pytest.raises(NoisyNerError, match="no members"):
        ensemble({})("Ann")
    with pytest.raises(NoisyNerError, match="cannot join"):
        ensemble({("a", 1): spacy.blank("en")})


def test_an_ensemble_tags_a_long_text_to_its_end(bert):
    doc = ensemble({("a", 1): always(bert, B_PER), ("a", 2): always(bert, B_PER)})("Ann " * 1500)
    assert len(doc.ents) == 1500


def test_frozen_components_save_while_others_train_with_averages(bert):
    member = always(bert, B_PER)
    for nlp in (member, ensemble({("a", 1): member})):
        with nlp.use_params({(0, "W"): None}):
            assert len(nlp("Ann").ents) == 1
