"""A Ray cluster of two nodes that talks to nothing but loopback."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

# Every Python process of the cluster starts with this, which notes and refuses any other host.
GUARD = """
import os, socket, sys

def refuse_other_hosts(event, args):
    if event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = args[0]
    else:
        return
    if host not in (None, "127.0.0.1", "::1", "localhost"):
        with open(os.environ["REFUSED_HOSTS"], "a") as log:
            print(event, host, sys.argv[0], file=log)
        raise OSError(f"{host} is not loopback")

sys.addaudithook(refuse_other_hosts)
"""

# `ray start` will not add a node to a cluster that is held to loopback.
NODES = """
import sys
from ray.cluster_utils import Cluster

node = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "dashboard_agent_listen_port": 0}
cluster = Cluster()
cluster.add_node(gcs_server_port=int(sys.argv[1]), include_dashboard=False, **node)
cluster.add_node(**node)
print("Two nodes are up", flush=True)
sys.stdin.read()
cluster.shutdown()
"""


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class LocalRay:
    def __init__(self, home):
        self.home, self.port = home, free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.refused_hosts = home / "refused-hosts"
        self.refused_hosts.touch()
        (home / "sitecustomize.py").write_text(GUARD)
        # Without this file, Ray asks the clouds' metadata services where it is running.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        self.environment = os.environ | {
            "HOME": str(home),
            "PYTHONPATH": os.pathsep.join([str(home), str(Path(__file__).parents[1])]),
            "REFUSED_HOSTS": str(self.refused_hosts),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_TMPDIR": str(home),
            "RAY_USAGE_STATS_ENABLED": "0",
            # Ray would still report that its statistics are off.
            "RAY_USAGE_STATS_REPORT_URL": "",
            # This keeps 127.0.0.1 as it is, where Ray would look for an outward address.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }

    def start(self):
        log = self.home / "cluster.log"
        with log.open("w") as stream:
            self.process = subprocess.Popen(
                [sys.executable, "-c", NODES, str(self.port)],
                env=self.environment,
                cwd=self.home,
                stdin=subprocess.PIPE,
                stdout=stream,
                stderr=stream,
                start_new_session=True,
            )
        wait_for(lambda: "Two nodes are up" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=20)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)


@contextmanager
def two_nodes():
    # Not pytest's folder: the path of a Unix socket must be short.
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        cluster = LocalRay(Path(home))
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()
