"""Real servers, as processes on free loopback ports.

with serve() as server, gqbe.connect(server.address) as graph: ...
with cluster(index) as (query_server, index_servers): ...
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import grpc
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc

from index_server.store.snapshot.open import open_snapshot

ANY_PORT = "127.0.0.1:0"
GQBE = (sys.executable, "-m", "gqbe_app.cli")
START_SECONDS = 400  # The first server of all has every kernel to compile.


def wait_until(condition, seconds=30):
    """The first true value of a condition."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


def environment(**variables):
    return {name: value for name, value in os.environ.items() if not name.startswith("GQBE_")} | variables


def is_serving(address, service="", timeout=5):
    """What a port without TLS says of its health."""
    with grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)]) as channel:
        request = health_pb2.HealthCheckRequest(service=service)
        status = health_pb2_grpc.HealthStub(channel).Check(request, timeout=timeout).status
    return status == health_pb2.HealthCheckResponse.SERVING


class Server:
    """A `gqbe` server command. It starts at once; asking for an address waits until it listens."""

    def __init__(self, *arguments, listen=ANY_PORT, env=None, command=GQBE):
        self._command = [*command, *map(str, arguments)]
        self._env = environment(**(env or {}))
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        self.start(listen)

    def start(self, listen):
        with self._log.open("w") as log:
            command = [*self._command, *(["--listen", listen] if listen else [])]
            self.process = subprocess.Popen(command, env=self._env, stdout=log, stderr=log)

    def restart(self):
        """Kill the server if it runs, and start it again on the same address."""
        address = self.address
        self.kill()
        self.start(address)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Ask the server to end, and return its exit status."""
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(30)

    @property
    def log(self):
        return self._log.read_text()

    def events(self, event, **facts):
        """The log's entries of one event that have these facts."""
        entries = [json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{")]
        return [entry for entry in entries if (facts | {"event": event}).items() <= entry.items()]

    def wait_for(self, event, count=1, **facts):
        def logged():
            running = self.process.poll() is None
            found = self.events(event, **facts)
            assert running or len(found) >= count, f"the server ended:\n{self.log}"
            return found[count - 1 :]

        seconds = 30 if self.events("listening") else START_SECONDS
        return wait_until(logged, seconds)[0]

    def address_of(self, protocol):
        """Where it serves "grpc", "http", "metrics" or "health"."""
        return self.wait_for("listening", protocol=protocol)["address"]

    @property
    def address(self):
        return self.address_of("grpc")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()


def serve(index=None, *arguments, **options):
    """`gqbe serve`, on the sample graph by default."""
    return Server("serve", *(["--index", index] if index else []), *arguments, **options)


def index_server(index, shard, *arguments, **options):
    return Server("index-server", "--index", index, "--shard", shard, *arguments, **options)


def query_server(addresses, *arguments, **options):
    return Server("query-server", *(f"--index-server={each}" for each in addresses), *arguments, **options)


class Cluster(NamedTuple):
    query_server: Server
    index_servers: list[Server]


@contextmanager
def cluster(index, *query_arguments, replicas=1, index_arguments=()):
    """A ready query server, and its index servers in the order of their shards."""
    with ExitStack() as stack:
        shards = [shard.number for shard in open_snapshot(index) for _ in range(replicas)]
        servers = [stack.enter_context(index_server(index, shard, *index_arguments)) for shard in shards]
        front = stack.enter_context(query_server([server.address for server in servers], *query_arguments))
        front.wait_for("index server found", len(servers))
        front.wait_for("snapshot live")
        front.wait_for("listening", protocol="grpc")
        yield Cluster(front, servers)


def workers_of(server):
    """The worker processes of a server, which are the children of its fork server."""
    server.wait_for("listening")
    workers = []
    for child in psutil.Process(server.process.pid).children():
        with suppress(psutil.NoSuchProcess):
            workers += child.children()
    return workers


def free_address():
    """For a server that must be named before it starts."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"
