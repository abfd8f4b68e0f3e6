"""The ways to reach a graph."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import psutil

import gqbe
from benchmarks.datasets import Dataset
from tests.servers.processes import cluster, serve

IN_PROCESS = "in-process"
ONE_SERVER = "one server"
PAIRS = {"pair, 1 shard": 1, "pair, 2 shards": 2, "pair, 4 shards": 4}
COMMAND = "command"


class Connection(NamedTuple):
    graph: gqbe.Graph
    address: str = ""
    process_ids: Sequence[int] = ()
    """The server that the client talks to, then any index servers."""

    def megabytes(self) -> list[float]:
        """The resident memory of each server, with the processes that it started."""
        servers = map(psutil.Process, self.process_ids)
        return [
            sum(process.memory_full_info().pss for process in (server, *server.children(recursive=True)))
            / 1e6
            for server in servers
        ]


@contextmanager
def connect(dataset: Dataset, interface: str) -> Iterator[Connection]:
    if interface == IN_PROCESS:
        with gqbe.open(dataset.index()) as graph:
            yield Connection(graph)
    elif interface == ONE_SERVER:
        with serve(dataset.index()) as server, gqbe.connect(server.address) as graph:
            yield Connection(graph, server.address, [server.process.pid])
    else:
        with (
            cluster(dataset.index(PAIRS[interface])) as (front, shards),
            gqbe.connect(front.address) as graph,
        ):
            yield Connection(graph, front.address, [server.process.pid for server in (front, *shards)])
