"""Many requests: throughput with several clients, and memory over time."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import gqbe
from benchmarks.speed.interfaces import Target
from benchmarks.speed.workload import Request

_CHECKPOINTS = 5


def throughput(graph: gqbe.Graph, requests: Sequence[Request], clients: int, seconds: float) -> float:
    """Requests a second, from so many threads that each wait for one answer at a time."""
    start = time.perf_counter()

    def keep_asking(client: int) -> int:
        done = 0
        while time.perf_counter() < start + seconds:
            requests[(client * len(requests) // clients + done) % len(requests)].call(graph)
            done += 1
        return done

    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(keep_asking, range(clients))) / (time.perf_counter() - start)


def memory_over_time(
    target: Target, graph: gqbe.Graph, requests: Sequence[Request], count: int
) -> list[float]:
    """The query server's megabytes after each fifth of so many requests."""
    endless, megabytes = cycle(requests), []
    for _ in range(_CHECKPOINTS):
        for request in islice(endless, count // _CHECKPOINTS):
            request.call(graph)
        megabytes.append(target.megabytes()[0])
    return megabytes
