"""Sends a workload to a graph, from a process of its own that may run on another host."""

import pickle
import subprocess
import sys
from functools import partial
from typing import NamedTuple

from benchmarks.speed import load
from benchmarks.speed.interfaces import Target
from benchmarks.speed.timing import Timing, time_jobs
from benchmarks.speed.workload import Workload

CLIENTS = (1, 32)


class Plan(NamedTuple):
    target: Target
    workload: Workload
    seconds: float
    """For each feature, and for each number of clients."""
    soak: int


class Figures(NamedTuple):
    timings: dict[str, Timing]
    """By feature."""
    rates: list[float]
    """Queries a second, for each of `CLIENTS`."""
    soaked_megabytes: list[float]


def run_client(plan: Plan) -> Figures:
    command = [*plan.target.prefix, sys.executable, "-c", f"from {__name__} import main; main()"]
    figures: Figures = pickle.loads(subprocess.check_output(command, input=pickle.dumps(plan)))
    return figures


def main() -> None:
    target, workload, seconds, soak = pickle.load(sys.stdin.buffer)
    queries = workload.get("query")
    with target.open() as graph:
        timings = {
            feature: time_jobs(
                [partial(each.call, graph) for each in requests], seconds, target.processor_seconds
            )
            for feature, requests in workload.items()
        }
        rates = [load.throughput(graph, queries, count, seconds / 2) for count in CLIENTS if queries]
        is_soaked = soak and queries and target.server_ids
        megabytes = load.memory_over_time(target, graph, queries, soak) if is_soaked else []
    pickle.dump(Figures(timings, rates, megabytes), sys.stdout.buffer)
