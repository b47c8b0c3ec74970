"""Everything that takes --gpu-id, against the CPU."""

import signal
from dataclasses import replace

import numpy as np
import pytest
import spacy
import srsly
import torch
from spacy.pipeline.tok2vec import DEFAULT_TOK2VEC_MODEL
from spacy.tokens import DocBin
from thinc.compat import has_cupy_gpu
from typer.testing import CliRunner

from spacy_noisyner.cli.app import app
from spacy_noisyner.corpus.passages import Passage
from spacy_noisyner.errors import Interrupted
from spacy_noisyner.training.batches import Batches
from spacy_noisyner.training.merging import MergingPhase
from spacy_noisyner.training.phase import Ramp, SupervisedPhase
from spacy_noisyner.training.run import Run
from spacy_noisyner.training.scdl import DenoisingPhase, DenoisingSettings
from spacy_noisyner.training.student import Student
from tests import toy
from tests.corpus.support import read
from tests.jobs.support import train_recipe

pytestmark = pytest.mark.skipif(
    not (torch.cuda.device_count() and has_cupy_gpu), reason="needs a GPU and the cuda extra"
)

TEXTS = [tuple(token.text for token in doc) for doc in toy.toy_docs(8, seed=3)]


@pytest.fixture(autouse=True)
def back_to_the_cpu():
    yield
    spacy.require_cpu()


@pytest.fixture(scope="module")
def saved(trained, tmp_path_factory):
    trained.to_disk(folder := tmp_path_factory.mktemp("saved"))
    return folder


def noisyner(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def f1(nlp):
    return nlp.evaluate(toy.toy_examples(nlp, 50, seed=9))["ents_f"]


def f1_on_the_cpu(model):
    spacy.require_cpu()
    return f1(spacy.load(model))


def tagger_of(nlp):
    return nlp.get_pipe("noisy_ner").model


@pytest.mark.parametrize("head", toy.HEADS)
# Even without bf16, cuDNN's LSTM rounds to TF32.
@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 0.005), (True, 0.03)])
def test_a_gpu_gives_the_cpus_probabilities(roberta, tmp_path, head, bf16, tolerance):
    nlp = toy.train(toy.pipeline(roberta, head=head, window=16, bf16=bf16), 80)
    nlp.to_disk(tmp_path)
    spacy.require_gpu()
    on_gpu = tagger_of(spacy.load(tmp_path)).predict(TEXTS).log_marginals().exp()

    assert (on_gpu.is_cuda, on_gpu.dtype) == (True, torch.float32)
    on_cpu = tagger_of(nlp).predict(TEXTS).log_marginals().exp()
    torch.testing.assert_close(on_gpu.cpu(), on_cpu, atol=tolerance, rtol=0)


@pytest.mark.parametrize("head", toy.HEADS)
def test_the_host_does_not_wait_while_a_network_learns(bert, head):
    spacy.require_gpu()
    tagger = tagger_of(toy.pipeline(bert, head=head, epsilon=1.0))
    list(tagger.encoder.remember(TEXTS[:4]))
    corpus = [Passage(words, np.eye(5, dtype=bool)[[0] * len(words)]) for words in TEXTS]
    students, steps = [Student(tagger)], range(4)
    settings = DenoisingSettings(0.9, 0.9, 0.5, None, True, True, True, True)
    for phase in (
        SupervisedPhase("warm-up", students, steps, Ramp(steps, 0), [None]),
        scdl := DenoisingPhase(students, steps, Ramp(steps, 0), corpus, settings),
        MergingPhase(scdl, Ramp(steps, 0), Batches(corpus, 2, 0)),
    ):
        phase.begin()
        torch.cuda.set_sync_debug_mode("error")
        try:
            loss = phase.learn(corpus, 0.1)["loss"]
        finally:
            torch.cuda.set_sync_debug_mode("default")
        assert loss.is_cuda and loss.isfinite()


@pytest.mark.parametrize("recipe", ["scdl", "quick", "plain", "scdl-crf-fgm"])
def test_a_model_trained_on_a_gpu_loads_on_the_cpu(make_job, corpus, tmp_path, recipe):
    job = make_job(tmp_path, {"training.max_epochs": 12}, recipe=recipe, gpu_id=0)
    overrides = {name: value for name, value in job.overrides.items() if "layers" not in name}
    overrides["paths.clean"] = str(corpus / "dev.spacy")
    del overrides["paths.dev"]
    before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)

    model = train_recipe(replace(job, overrides=overrides))

    assert torch.cuda.memory_stats()["allocation.all.allocated"] > before
    assert f1_on_the_cpu(model) > 0.9


@pytest.mark.parametrize("step", [3, 50])
def test_a_stopped_run_resumes(make_job, tmp_path, monkeypatch, capsys, step):
    job = make_job(tmp_path, {"training.max_epochs": 12}, gpu_id=0)
    finish_update = Run.finish_update

    def signalled(run, optimizer):
        if run.step + 1 == step:
            signal.raise_signal(signal.SIGTERM)
        finish_update(run, optimizer)

    monkeypatch.setattr(Run, "finish_update", signalled)
    with pytest.raises(Interrupted):
        train_recipe(job)

    assert f1_on_the_cpu(train_recipe(job)) > 0.8
    assert f"Resuming from step {step}" in capsys.readouterr().out


def test_a_head_learns_on_a_tok2vec():
    spacy.require_gpu()
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    cnn = DEFAULT_TOK2VEC_MODEL | {"width": 32, "depth": 1, "embed_size": 200}
    model = toy.architecture("Tok2VecTagger", tok2vec=cnn, head=toy.head_config("BiLSTMCRF"))
    nlp.add_pipe("noisy_ner", config={"model": model})
    nlp.initialize(lambda: toy.toy_examples(nlp, 5, seed=0))

    assert f1(toy.train(nlp, 320)) > 0.9
    assert tagger_of(nlp).head.linear.weight.is_cuda


def test_apply_evaluate_and_audit_agree_with_the_cpu(saved, corpus, tmp_path):
    results = []
    for gpu_id in (-1, 0):
        out, flags = tmp_path / f"on{gpu_id}", ["--gpu-id", gpu_id]
        noisyner("apply", saved, corpus / "dev.spacy", "-o", out / "tagged.spacy", *flags)
        noisyner("evaluate", saved, corpus / "dev.spacy", "--json", out / "scores.json", *flags)
        noisyner("audit", corpus / "train.spacy", "--model", saved, "-o", out / "audit", *flags)
        docs = [*read(out / "tagged.spacy")[0], *read(out / "audit/repaired.spacy")[0]]
        entities = [[(e.start, e.end, e.label_) for e in doc.ents] for doc in docs]
        results.append((entities, srsly.read_json(out / "scores.json")["ents_f"]))
    assert results[0] == results[1]
    assert results[0][1] > 0.9


def test_an_ensemble_is_trained_and_distilled(bert, corpus, tmp_path):
    DocBin(docs=toy.toy_docs(96, seed=4)).to_disk(tmp_path / "train.spacy")
    shared = [tmp_path / "train.spacy", "--dev", corpus / "dev.spacy", "--gpu-id", 0]
    quick = ["--training.max_steps", 80, "--training.optimizer.learn_rate", 0.005]
    members = ["--recipe", "plain", "--folds", 2, "--encoder", bert]
    noisyner("crossval", *shared, *members, "-o", tmp_path / "folds", *quick)
    ensemble = tmp_path / "folds/model-best"
    noisyner("distill", ensemble, *shared, "-o", tmp_path / "small", *quick)

    assert f1_on_the_cpu(ensemble) > 0.8
    assert f1_on_the_cpu(tmp_path / "small/model-best") > 0.8
