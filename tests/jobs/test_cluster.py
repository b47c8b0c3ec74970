import subprocess
import sys
from contextlib import chdir, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch
from typer.testing import CliRunner

from spacy_noisyner.cli.app import app
from spacy_noisyner.errors import NoisyNerError
from spacy_noisyner.jobs.cluster import Cluster, _run_on_worker, connect
from tests import local_ray, toy


@pytest.fixture(scope="module")
def cluster():
    with local_ray.two_nodes() as cluster:
        yield cluster


def run_here(folder, *arguments):
    with chdir(folder):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def start_on(cluster, folder, *arguments):
    command = [
        sys.executable,
        "-m",
        "spacy_noisyner",
        *map(str, arguments),
        "--ray",
        cluster.address,
    ]
    with (folder / "log").open("w") as log:
        return subprocess.Popen(
            command, cwd=folder, env=cluster.environment, stdout=log, stderr=log
        )


def finish(cluster, folder, process):
    try:
        code = process.wait(240)
    finally:
        process.kill()
    assert cluster.refused_hosts.read_text() == ""
    return code, (folder / "log").read_text()


def busy_workers(cluster):
    found = []
    for child in psutil.Process(cluster.process.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if "_run_on_worker" in " ".join(child.cmdline()) else []
    return found


def kill_a_busy_worker(cluster):
    local_ray.wait_for(lambda: busy_workers(cluster))[0].kill()


def test_members_equal_a_local_runs_though_a_worker_is_killed(
    cluster, corpus, bert, tmp_path, request
):
    command = ["crossval", corpus / "train.spacy", "--dev", corpus / "dev.spacy", "--folds", 2]
    command += ["--recipe", "plain", "--encoder", bert, "--checkpoint-seconds", 0]
    command += ["--training.max_epochs", 15, "--training.optimizer.learn_rate", 0.005]
    process = start_on(cluster, tmp_path, *command, "-o", "ray")
    request.addfinalizer(process.kill)
    local_ray.wait_for(lambda: list(tmp_path.glob("ray/members/*/*/*/checkpoint.safetensors")))
    for worker in busy_workers(cluster):
        worker.kill()
    run_here(tmp_path, *command, "-o", "local")

    code, log = finish(cluster, tmp_path, process)

    assert code == 0, log
    assert "Resuming from step" in log
    files = [
        *tmp_path.glob("local/model-best/**/*.safetensors"),
        tmp_path / "local/out-of-fold.spacy",
    ]
    assert len(files) == 5
    for file in files:
        assert (
            file.read_bytes()
            == (tmp_path / "ray" / file.relative_to(tmp_path / "local")).read_bytes()
        )


def test_shards_equal_a_local_runs_though_a_worker_is_killed(cluster, trained, tmp_path, request):
    trained.to_disk(tmp_path / "model")
    (tmp_path / "in.txt").write_text("\n".join(doc.text for doc in toy.toy_docs(5000, seed=8)))
    process = start_on(cluster, tmp_path, "apply", "model", "in.txt", "-o", "ray.jsonl")
    request.addfinalizer(process.kill)
    kill_a_busy_worker(cluster)
    run_here(tmp_path, "apply", "model", "in.txt", "-o", "local.jsonl")
    code, log = finish(cluster, tmp_path, process)
    assert code == 0, log
    assert (tmp_path / "ray.jsonl").read_text() == (tmp_path / "local.jsonl").read_text()
    assert "5,000 texts. Entities: " in log and "PER" in log


def test_a_workers_refusal_is_one_message(cluster, corpus, bert, tmp_path):
    command = ["crossval", corpus / "train.spacy", "--recipe", "plain", "--encoder", bert]
    command += ["--folds", 2, "-o", "run", "--training.optimizer.use_averages", "true"]
    code, log = finish(cluster, tmp_path, start_on(cluster, tmp_path, *command))
    assert code == 1
    assert "Error: On a Ray worker: noisy_ner trains with AdamW" in log
    assert "Traceback" not in log


def test_a_missing_token_is_one_message(cluster, trained, tmp_path, monkeypatch):
    trained.to_disk(tmp_path / "model")
    (tmp_path / "in.txt").write_text("Ann")
    monkeypatch.delitem(cluster.environment, "RAY_AUTH_TOKEN")
    process = start_on(cluster, tmp_path, "apply", "model", "in.txt", "-o", "out.jsonl")
    code, log = finish(cluster, tmp_path, process)
    assert code == 1
    assert "Error: Cannot join the Ray cluster" in log and "Traceback" not in log


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ([{}, {"CPU": 16}], (4, 0)),
        ([{"CPU": 16}, {"CPU": 2}], (2, 0)),
        ([{"CPU": 16}, {"CPU": 8, "GPU": 4}], (2, 1)),
    ],
)
def test_a_task_asks_for_the_local_threads_and_any_gpu(nodes, expected, monkeypatch):
    asked = {}
    ray = SimpleNamespace(
        nodes=lambda: [{"Alive": True, "Resources": node} for node in nodes],
        cluster_resources=dict,
        remote=lambda **options: asked.update(options) or (lambda function: None),
    )
    monkeypatch.setattr(torch, "get_num_threads", lambda: 4)
    assert list(Cluster(ray).map(print, [])) == []
    assert (asked["num_cpus"], asked["num_gpus"]) == expected


@pytest.mark.parametrize("address", ["", "local", "auto", "ray://127.0.0.1:10001"])
def test_an_address_is_a_host_and_a_port(address):
    with pytest.raises(NoisyNerError, match="HOST:PORT"), connect(address):
        pass


def test_a_cluster_that_is_not_there_is_refused_at_once():
    with pytest.raises(NoisyNerError, match="No Ray cluster answers"):
        connect(f"127.0.0.1:{local_ray.free_port()}").__enter__()


def test_a_gpu_that_torch_cannot_use_gets_a_remedy_for_the_node(monkeypatch):
    monkeypatch.setattr("ray.get_gpu_ids", lambda: [0])
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    with pytest.raises(NoisyNerError, match="--num-gpus 0"):
        _run_on_worker(max, 1, Path.cwd(), torch.get_num_threads())
