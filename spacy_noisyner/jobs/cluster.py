"""Running tasks on a Ray cluster that the user has started."""

import logging
import os
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import torch

from ..errors import Interrupted, NoisyNerError
from ..extras import import_extra

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")

RETRIES = 3
CONNECT_SECONDS = 10


class Cluster:
    def __init__(self, ray: Any) -> None:
        self._ray = ray
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        with_gpus = [node for node in nodes if node.get("GPU")]
        self._gpus = 1 if with_gpus else 0
        usable = [node for node in with_gpus or nodes if node.get("CPU")]
        room = min((node["CPU"] // node.get("GPU", 1) for node in usable), default=1)
        # The number of threads changes the last digits of a sum, so use as many as a local run.
        self._threads = max(1, min(torch.get_num_threads(), int(room)))

    def map(
        self, function: Callable[[ItemT, int], ResultT], items: Iterable[ItemT]
    ) -> Iterator[ResultT]:
        """Call `function(item, gpu_id)` on the workers. Results come in any order."""
        ray = self._ray
        task = ray.remote(
            num_cpus=self._threads,
            num_gpus=self._gpus,
            max_retries=RETRIES,
            retry_exceptions=[Interrupted],
            # Ray would end a process after each task on a GPU, and with it the loaded pipeline.
            max_calls=0,
        )(_run_on_worker)
        waiting = iter(items)
        running: list[Any] = []
        while True:
            # Enough to keep every worker busy, and no more, so that a long input streams.
            wanted = 2 * int(ray.cluster_resources().get("CPU", 0) // self._threads) + 2
            for item in islice(waiting, max(0, wanted - len(running))):
                running.append(task.remote(function, item, Path.cwd(), self._threads))
            if not running:
                return
            (done,), running = ray.wait(running)
            yield self._result(done)

    def _result(self, reference: Any) -> Any:
        try:
            return self._ray.get(reference)
        except self._ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            if isinstance(cause, NoisyNerError | OSError):
                raise NoisyNerError(f"On a Ray worker: {cause}") from error
            if cause is not None and not _is_of_the_node(cause):
                raise
            reason = str(cause or error).strip().partition("\n")[0]
            raise NoisyNerError(
                f"Ray could not finish a task ({reason}). Check that each node has memory to "
                "spare and this spacy-noisyner, then run the same command to resume."
            ) from error


def _is_of_the_node(cause: BaseException) -> bool:
    """Ray has no class for a task whose code a worker could not import."""
    return isinstance(cause, Interrupted | ImportError) or "failed to import" in str(cause)


@contextmanager
def connect(address: str | None) -> Iterator[Cluster | None]:
    """Never starts a cluster: one with Ray's defaults would open ports and report its use."""
    if address is None:
        yield None
        return
    _require_listener(address)
    ray = import_extra("ray", "ray")
    try:
        ray.init(address=address, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise NoisyNerError(
            f"Cannot join the Ray cluster at {address} ({' '.join(str(error).split())}). Run this "
            "command on one of its nodes, with its token and the same versions of Python and Ray."
        ) from error
    try:
        yield Cluster(ray)
    finally:
        ray.shutdown()


def _require_listener(address: str) -> None:
    """Ray itself would retry for many minutes."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16) or "/" in host:
        raise NoisyNerError(
            f"--ray is {address!r}. Give the head node as HOST:PORT, as `ray start` prints it."
        )
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    except OSError as error:
        raise NoisyNerError(
            f"No Ray cluster answers at {address} ({error}). Start one with `ray start --head`, "
            "or leave out --ray to work on this machine."
        ) from error


def _run_on_worker(
    function: Callable[[ItemT, int], ResultT], item: ItemT, folder: Path, threads: int
) -> ResultT:
    # Relative paths then mean what they do to the user. A task checks for the files that it needs.
    with suppress(OSError):
        os.chdir(folder)
    torch.set_num_threads(threads)
    has_gpu = bool(import_extra("ray", "ray").get_gpu_ids())
    if has_gpu and not torch.cuda.device_count():
        raise NoisyNerError(
            f"Ray gave this task a GPU, and PyTorch {torch.__version__} finds none. Install a CUDA "
            "build and the cuda extra on that node, or start it with `ray start --num-gpus 0`."
        )
    return function(item, 0 if has_gpu else -1)
