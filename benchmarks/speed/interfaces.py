"""The ways to reach a graph."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil

import gqbe
from benchmarks.datasets import Dataset
from tests.servers.network import private_network
from tests.servers.processes import GQBE, cluster, index_server, query_server, serve

IN_PROCESS, ONE_SERVER, DELAYED, COMMAND = "in-process", "serve", "pair-2-delayed", "command"
PAIRS = {"pair-1": 1, "pair-2": 2, "pair-4": 4}
"""A query server with so many shards."""
INTERFACES = (IN_PROCESS, ONE_SERVER, *PAIRS, DELAYED, COMMAND)

_DELAY_SECONDS = 0.001


class Target(NamedTuple):
    """What a client needs to reach a graph."""

    index_or_address: Path | str
    server_ids: Sequence[int] = ()
    """The process that the client talks to, then any index servers."""
    prefix: Sequence[str] = ()
    """The start of a command that runs where the client must."""

    def open(self) -> gqbe.Graph:
        place = self.index_or_address
        return gqbe.open(place) if isinstance(place, Path) else gqbe.connect(place)

    def processes(self) -> list[list[psutil.Process]]:
        """Each server with the processes that it started."""
        return [[each, *each.children(recursive=True)] for each in map(psutil.Process, self.server_ids)]

    def megabytes(self) -> list[float]:
        return [sum(each.memory_full_info().pss for each in family) / 1e6 for family in self.processes()]

    def processor_seconds(self) -> float:
        """What the servers have used so far or, where there are none, this process."""
        families = self.processes() or [[psutil.Process()]]
        return sum(sum(each.cpu_times()[:2]) for family in families for each in family)


@contextmanager
def start(dataset: Dataset, interface: str) -> Iterator[Target]:
    if interface == IN_PROCESS:
        yield Target(dataset.index())
    elif interface == ONE_SERVER:
        with serve(dataset.index()) as server:
            yield Target(server.address, [server.process.pid])
    elif interface == DELAYED:
        with ExitStack() as stack:
            yield _start_on_hosts(dataset.index(2), stack)
    else:
        with cluster(dataset.index(PAIRS[interface])) as (front, shards):
            yield Target(front.address, [server.process.pid for server in (front, *shards)])


def _start_on_hosts(index: Path, stack: ExitStack) -> Target:
    """The client and each server have a host, and a packet takes a millisecond from one to another."""
    network = stack.enter_context(private_network(Path(stack.enter_context(TemporaryDirectory()))))
    client, query, *holders = hosts = [network.add_host(name) for name in ("client", "query", "one", "two")]
    for host in hosts:
        network.cut(host)
    switch = ["ip", "netns", "exec", network.namespaces[0], sys.executable, "-m", "benchmarks.speed.delay"]
    process = stack.enter_context(Popen([*switch, str(_DELAY_SECONDS), *(host.port for host in hosts)]))
    stack.callback(process.kill)

    def on(host: Any) -> dict[str, Any]:
        return {"listen": f"{host.address}:50051", "command": (*network.on(host), *GQBE)}

    shards = [
        stack.enter_context(index_server(index, number, "--insecure", **on(host)))
        for number, host in enumerate(holders)
    ]
    front = stack.enter_context(query_server([each.address for each in shards], "--insecure", **on(query)))
    front.wait_for("snapshot live")
    return Target(front.address, [server.process.pid for server in (front, *shards)], network.on(client))
