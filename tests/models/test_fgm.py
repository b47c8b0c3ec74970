import pytest
import torch

from spacy_noisyner.models import encoder, fgm
from spacy_noisyner.training.equations import label_loss
from spacy_noisyner.training.student import Student
from spacy_noisyner.training.trainer import passages_of
from tests import toy


def lesson(bert, **settings):
    nlp = toy.pipeline(bert, **settings)
    tagger = nlp.get_pipe("noisy_ner").model
    return Student(tagger), passages_of(toy.toy_examples(nlp, 6, seed=3), tagger.tag_set)


def gradients(student):
    return {name: weight.grad for name, weight in student.tagger.trainable_weights().items()}


def test_equation_2_has_one_norm_for_all_the_gradients():
    shifts = fgm.perturbations([torch.tensor([3.0, 0.0]), torch.tensor([-4.0])], epsilon=10.0)
    assert torch.cat(shifts).tolist() == pytest.approx([6.0, 0.0, -8.0])
    assert fgm.perturbations([torch.zeros(2)], epsilon=10.0)[0].tolist() == [0.0, 0.0]


@pytest.mark.parametrize("trainable_layers", [None, 1, 0])
@pytest.mark.parametrize("head", toy.HEADS)
def test_the_second_pass_goes_up_the_gradient_by_epsilon(bert, head, trainable_layers, monkeypatch):
    monkeypatch.setattr(encoder.Encoder, "pieces_in_row", 30)
    student, passages = lesson(bert, head=head, trainable_layers=trainable_layers, epsilon=0.01)
    tagger = student.tagger
    weights = {name: weight.clone() for name, weight in tagger.state_dict().items()}
    texts, allowed = [p.words for p in passages], student.allowed_tags(passages)

    # Equation 3, from the inputs of the layer above the perturbation.
    inputs = []
    if trainable_layers == 0:
        tagger.encoder.register_forward_hook(lambda _, __, out: inputs.append(out.requires_grad_()))
    else:
        embeddings = tagger.encoder.transformer.embeddings
        above = tagger.encoder.layers[-1] if trainable_layers else embeddings.LayerNorm
        above.register_forward_pre_hook(lambda _, args: inputs.append(args[0].requires_grad_()))
    clean = label_loss(tagger(texts, 0.0), allowed)
    g = torch.cat([each.flatten() for each in torch.autograd.grad(clean, inputs)])

    inputs.clear()
    losses = []
    student.learn(texts, lambda tags: losses.append(label_loss(tags, allowed)) or losses[-1], 0.0)
    first, second = torch.cat([each.flatten() for each in inputs]).chunk(2)
    torch.testing.assert_close(second - first, 0.01 * g / g.norm(), atol=1e-6, rtol=1e-2)
    assert losses[1] > losses[0] == clean
    torch.testing.assert_close(tagger.state_dict(), weights, atol=0, rtol=0)
    assert label_loss(tagger.predict(texts), allowed).item() == pytest.approx(clean.item())


def test_gradients_gathered_earlier_do_not_steer_the_perturbation(bert):
    together, passages = lesson(bert, epsilon=1.0)
    apart = []
    for part in (passages[:3], passages[3:]):
        together.learn_labels(part, 0.0)
        alone, _ = lesson(bert, epsilon=1.0)
        alone.learn_labels(part, 0.0)
        apart.append(gradients(alone))
    expected = {name: apart[0][name] + apart[1][name] for name in apart[0]}
    torch.testing.assert_close(gradients(together), expected)


@pytest.mark.parametrize(("epsilon", "passes_to_train"), [(0.0, 1), (1.0, 2)])
def test_prediction_takes_one_pass(bert, epsilon, passes_to_train):
    nlp = toy.pipeline(bert, epsilon=epsilon)
    passes = []
    nlp.get_pipe("noisy_ner").model.encoder.register_forward_hook(lambda *_: passes.append(1))
    nlp.update(toy.toy_examples(nlp, 2, seed=0))
    assert len(passes) == passes_to_train
    nlp("we met Ann")
    assert len(passes) == passes_to_train + 1
