import errno
import multiprocessing
import os
import shutil
import signal
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
import srsly
import transformers
from filelock import FileLock
from spacy.tokens import DocBin

from spacy_noisyner.errors import Interrupted, NoisyNerError
from spacy_noisyner.jobs.recipe import load_recipe
from spacy_noisyner.jobs.run_folder import fingerprint
from spacy_noisyner.training import checkpoint
from spacy_noisyner.training.run import Run
from tests import toy
from tests.jobs.support import train_recipe

# Schedules and accumulation have state of their own to get right on a resume.
OVERRIDES = {
    "training.accumulate_gradient": 2,
    "training.optimizer.learn_rate": {
        "@schedules": "decaying.v1",
        "base_rate": 0.005,
        "decay": 0.01,
    },
}


def results(job):
    files = [*sorted(job.output.rglob("*.safetensors")), job.output / "metrics.jsonl"]
    return {str(file.relative_to(job.output)): file.read_bytes() for file in files}


def train_until(job, step, signal_number):
    """Run in a process that gets the signal in the middle of a step, and return its exit code."""

    def child():
        finish_update = Run.finish_update

        def signalled(run, optimizer):
            if run.step + 1 == step:
                os.kill(os.getpid(), signal_number)
            finish_update(run, optimizer)

        Run.finish_update = signalled
        try:
            train_recipe(job)
        except Interrupted as stop:
            sys.exit(stop.exit_code)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    return process.exitcode


@pytest.fixture(scope="module")
def unbroken(make_job, tmp_path_factory):
    job = make_job(tmp_path_factory.mktemp("unbroken"), OVERRIDES)
    train_recipe(job)
    return results(job)


@pytest.fixture
def stopped(make_job, tmp_path):
    job = make_job(tmp_path / "run", OVERRIDES)
    assert train_until(job, 3, signal.SIGTERM) == 143
    return job


@pytest.mark.parametrize(
    ("signal_number", "step", "exit_code", "resumes_from"),
    [
        pytest.param(signal.SIGINT, 8, 130, 8, id="Ctrl-C in the warm-up"),
        pytest.param(signal.SIGTERM, 12, 143, 12, id="SIGTERM between the phases"),
        pytest.param(signal.SIGKILL, 16, -9, 15, id="SIGKILL before the swap"),
        pytest.param(signal.SIGKILL, 21, -9, 20, id="SIGKILL after the swap"),
        pytest.param(signal.SIGTERM, 24, 143, 24, id="SIGTERM before merging"),
        pytest.param(signal.SIGTERM, 27, 143, 27, id="SIGTERM while merging"),
    ],
)
def test_a_resumed_run_ends_with_the_same_weights(
    make_job, tmp_path, unbroken, capsys, signal_number, step, exit_code, resumes_from
):
    job = make_job(tmp_path, OVERRIDES)
    if signal_number == signal.SIGKILL:
        job = replace(job, checkpoint_seconds=0)
    assert train_until(job, step, signal_number) == exit_code
    assert not (tmp_path / "model-best").exists()
    train_recipe(job)
    assert f"Resuming from step {resumes_from}\n" in capsys.readouterr().out
    assert results(job) == unbroken


@pytest.mark.parametrize("step", [24, 26])
def test_a_run_resumes_on_its_clean_set_too(make_job, corpus, tmp_path, step):
    clean = {"paths.clean": str(corpus / "dev.spacy"), "training.before_update.clean_epochs": 3}
    whole, broken = (
        make_job(tmp_path / name, OVERRIDES | clean | {"paths.dev": None}) for name in "ab"
    )
    assert train_until(broken, step, signal.SIGTERM) == 143
    for job in (whole, broken):
        train_recipe(job)
    assert results(broken) == results(whole)


@pytest.mark.parametrize(("has_clean", "step"), [(False, 3), (False, 10), (True, 3), (True, 13)])
def test_a_run_that_starts_quick_resumes_without_training_its_heads_again(
    make_job, tmp_path, monkeypatch, has_clean, step
):
    settings = {"quick_start": True, "noise": "auto", "quick_steps": 8, "clean_epochs": 3}
    overrides = {f"training.before_update.{key}": value for key, value in settings.items()}
    overrides["training.max_epochs"] = 2
    if has_clean:
        DocBin(docs=toy.toy_docs(16, seed=5)).to_disk(clean := tmp_path / "clean.spacy")
        overrides["paths.clean"] = str(clean)
    whole, broken = (make_job(tmp_path / name, overrides) for name in "ab")
    assert train_until(broken, step, signal.SIGTERM) == 143
    train_recipe(whole)
    monkeypatch.setattr("spacy_noisyner.training.quick.steps_through", None)
    train_recipe(broken)
    assert results(broken) == results(whole)


def test_a_config_of_the_first_release_keeps_its_fingerprint(tmp_path):
    run = Path(__file__).parents[1] / "released/76f4895/run"
    config = load_recipe(str(run / "config.cfg"), {}).interpolate()
    recorded = srsly.read_json(run / "summary.json")["fingerprint"]
    assert config["training"]["before_update"]["quick_steps"]
    assert fingerprint(config, [[], [], []], "")["config"] == recorded["config"]


def test_the_first_releases_checksum_is_of_the_weights_before_rounding(
    make_job, bert, tmp_path, monkeypatch
):
    checksum = 0
    for weight in transformers.AutoModel.from_pretrained(
        bert, add_pooling_layer=False
    ).parameters():
        checksum = zlib.crc32(weight.detach().numpy().data, checksum)
    monkeypatch.setattr("spacy_noisyner.models.half_precision.FEWEST_WEIGHTS", 1)
    job = make_job(tmp_path, recipe="plain")
    train_until(job, 3, signal.SIGTERM)
    read_header = checkpoint._read_header

    def as_released(stored):
        return lambda path: read_header(path) | {"fingerprint": {"encoder weights": stored}}

    monkeypatch.setattr(checkpoint, "_read_header", as_released("00000000"))
    with pytest.raises(NoisyNerError, match="the encoder weights changed"):
        train_recipe(job)
    monkeypatch.setattr(checkpoint, "_read_header", as_released(f"{checksum:08x}"))
    assert train_recipe(job).is_dir()


def test_a_span_head_with_a_lexicon_resumes(make_job, tmp_path, capsys):
    model = {
        "components.noisy_ner.model.head": toy.head_config("Span"),
        "components.noisy_ner.model.lexicon": True,
        "paths.dev": None,
    }
    whole, broken = (make_job(tmp_path / name, OVERRIDES | model, recipe="plain") for name in "ab")
    assert train_until(broken, 9, signal.SIGTERM) == 143
    for job in (whole, broken):
        train_recipe(job)
    assert "Resuming from step 9\n" in capsys.readouterr().out
    assert results(broken) == results(whole)


def test_a_checkpoint_left_beside_its_finished_model_is_cleared(stopped, tmp_path):
    unfinished = stopped.output / "noisyner-unfinished"
    shutil.copytree(unfinished, tmp_path / "copy")
    train_recipe(stopped)
    shutil.copytree(tmp_path / "copy", unfinished)
    train_recipe(stopped)
    assert not unfinished.exists()


def test_other_data_or_another_config_is_not_resumed(stopped, corpus, unbroken):
    for change, part in [
        ({"paths.train": str(corpus / "dev.spacy")}, "training data"),
        ({"paths.dev": None}, "dev data"),
        ({"training.before_update.ema": 0.5}, "config"),
    ]:
        with pytest.raises(NoisyNerError, match=f"the {part} changed since"):
            train_recipe(replace(stopped, overrides=stopped.overrides | change))
    train_recipe(stopped)
    assert results(stopped) == unbroken


def test_a_changed_encoder_is_not_resumed_until_a_restart(make_job, tmp_path, capsys):
    job = make_job(tmp_path / "run", encoder=toy.save_encoder(tmp_path / "encoder", "bert"))
    train_until(job, 3, signal.SIGTERM)
    toy.save_encoder(tmp_path / "encoder", "bert", seed=1)
    with pytest.raises(NoisyNerError, match="the pretrained weights changed since"):
        train_recipe(job)
    capsys.readouterr()
    assert train_recipe(replace(job, restart=True)).is_dir()
    assert "Resuming" not in capsys.readouterr().out


def test_the_same_command_resumes_even_with_restart_and_a_killed_runs_leftovers(stopped, capsys):
    for name in ("new", "noisyner-data"):
        (stopped.output / "noisyner-unfinished" / name).mkdir()
    train_recipe(replace(stopped, restart=True, checkpoint_seconds=0))
    assert "Resuming from step 3" in capsys.readouterr().out


def test_a_disk_that_fills_keeps_the_last_checkpoint(stopped, unbroken, monkeypatch):
    def write_half(tensors, path, metadata):
        Path(path).write_bytes(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "save_file", write_half)
        with pytest.raises(NoisyNerError, match=r"run: no space is left"):
            train_recipe(replace(stopped, checkpoint_seconds=0))
    train_recipe(stopped)
    assert results(stopped) == unbroken


def test_too_little_disk_is_found_before_training(make_job, tmp_path, monkeypatch, capsys):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(NoisyNerError, match="too full"):
        train_recipe(make_job(tmp_path))
    assert "warm-up" not in capsys.readouterr().out


def test_a_damaged_checkpoint_gives_one_message(stopped):
    (file,) = stopped.output.rglob("checkpoint.safetensors")
    file.write_bytes(file.read_bytes()[:-10])
    with pytest.raises(NoisyNerError, match=r"is damaged.*--restart"):
        train_recipe(stopped)


def test_two_runs_cannot_share_a_folder(stopped):
    lock = FileLock(stopped.output / "noisyner-unfinished/lock")
    with lock, pytest.raises(NoisyNerError, match="Another run"):
        train_recipe(stopped)
