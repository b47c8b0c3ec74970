"""The GPU path, as far as a CPU can show it."""

import numpy as np
import pytest
import spacy
import torch

from spacy_noisyner.corpus.passages import Passage
from spacy_noisyner.models import packed_stack, transformer
from spacy_noisyner.models.devices import to_device
from spacy_noisyner.training.batches import Batches
from spacy_noisyner.training.merging import MergingPhase
from spacy_noisyner.training.phase import Ramp, SupervisedPhase
from spacy_noisyner.training.scdl import DenoisingPhase, DenoisingSettings
from spacy_noisyner.training.student import Student
from tests import toy
from tests.jobs.support import train_recipe

CORPUS = [
    Passage(("we", "saw", "Ann"), np.eye(5, dtype=bool)[[0, 0, 3]]),
    Passage(("Rome",), np.eye(5, dtype=bool)[[1]]),
]


def tagger_of(encoder, **settings):
    return toy.pipeline(encoder, **settings).get_pipe("noisy_ner").model


@pytest.mark.parametrize("head", toy.HEADS)
def test_learning_stays_on_the_device_and_reads_nothing_back(bert, head):
    tagger = tagger_of(bert, head=head, epsilon=1.0)
    list(tagger.encoder.remember([CORPUS[0].words]))
    # A meta tensor has no values to read, and does not mix with a tensor on the CPU.
    students, steps = [Student(tagger.to("meta"))], range(4)
    settings = DenoisingSettings(0.9, 0.9, 0.5, None, True, True, True, False)
    for phase in (
        SupervisedPhase("warm-up", students, steps, Ramp(steps, 0), [None]),
        scdl := DenoisingPhase(students, steps, Ramp(steps, 0), CORPUS, settings),
        MergingPhase(scdl, Ramp(steps, 0), Batches(CORPUS, 2, 0)),
    ):
        phase.begin()
        assert all(value.is_meta for value in phase.learn(CORPUS, 0.1).values())
    assert all(weight.grad.is_meta for weight in tagger.trainable_weights().values())


def test_the_gpus_masked_attention_is_the_cpus_loop():
    torch.manual_seed(0)
    inputs = None, *torch.randn(3, 1, 2, 5, 4)
    mask = packed_stack.window_mask(torch.tensor([0, 1, 2, 0, 1]))

    def attend(mask, dropout):
        settings = {"window_lengths": [3, 2], "dropout": dropout, "scaling": 0.5}
        return packed_stack.packed_attention(*inputs, mask, **settings)[0]

    torch.testing.assert_close(attend(mask, 0.0), attend(None, 0.0))
    assert not torch.allclose(attend(mask, 0.5), attend(mask, 0.0))


def test_only_the_encoder_runs_in_bf16_and_on_a_cpu_only_in_a_run(bert, monkeypatch):
    tagger = tagger_of(bert, head="BiLSTMCRF")
    texts = [passage.words for passage in CORPUS]
    exact = tagger.predict(texts).log_marginals()
    seen = []
    for module in (tagger.encoder.layers[-1].output.dense, tagger.head.linear):
        module.register_forward_hook(lambda _module, _inputs, output: seen.append(output.dtype))
    monkeypatch.setattr(transformer, "has_bf16", lambda device: True)
    monkeypatch.setattr(transformer, "NARROWEST_FOR_BF16", 1)
    assert torch.equal(tagger.predict(texts).log_marginals(), exact)
    seen.clear()
    tagger.encoder.is_in_run = True

    mixed = tagger.predict(texts).log_marginals()

    assert seen == [torch.bfloat16, torch.float32]
    torch.testing.assert_close(mixed, exact, atol=0.01, rtol=0)


@pytest.mark.parametrize("bf16", [True, False])
def test_a_run_learns_in_bf16_unless_told_not_to(make_job, tmp_path, monkeypatch, bf16):
    monkeypatch.setattr(transformer, "has_bf16", lambda device: True)
    monkeypatch.setattr(transformer, "NARROWEST_FOR_BF16", 1)
    run_layers, seen = packed_stack.run_layers, set()

    def watched(*arguments, **settings):
        seen.add(torch.is_autocast_enabled("cpu"))
        return run_layers(*arguments, **settings)

    monkeypatch.setattr(packed_stack, "run_layers", watched)
    overrides = {"components.noisy_ner.model.encoder.bf16": bf16, "training.max_epochs": 10}
    nlp = spacy.load(train_recipe(make_job(tmp_path, overrides, recipe="plain")))
    assert seen == {bf16}
    assert nlp.meta["performance"]["ents_f"] > 0.8
    assert not nlp.get_pipe("noisy_ner").model.encoder.uses_bf16


@pytest.mark.parametrize(("device", "waits"), [("cuda", False), ("mps", True), ("xpu", True)])
def test_only_a_copy_to_cuda_does_not_wait(monkeypatch, device, waits):
    monkeypatch.setattr(torch.Tensor, "to", lambda _self, _device, non_blocking: not non_blocking)
    assert to_device([1], torch.device(device)) is waits
