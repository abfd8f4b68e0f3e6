"""Time every feature through every interface, with the peers in the same run.

    python -m benchmarks.speed DATA/freebase DATA/genes [--tasks TASKS] [--seed 1]

A folder holds edges.tsv.gz. Queries are drawn from the
seed. With --tasks, a graph that has a task file there is asked for rows of its tables.
"""

import argparse
import random
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import build, keywords
from benchmarks.datasets import Dataset
from benchmarks.report import print_table
from benchmarks.speed import drawing, load
from benchmarks.speed.chart import draw_chart
from benchmarks.speed.interfaces import COMMAND, IN_PROCESS, ONE_SERVER, PAIRS, connect
from benchmarks.speed.peers import HAND_WRITTEN, time_peers
from benchmarks.speed.sql import SqlGraph
from benchmarks.speed.timing import Timing, time_jobs
from benchmarks.speed.workload import Workload, draw_workload
from benchmarks.tasks import read_tasks

INTERFACES = (IN_PROCESS, ONE_SERVER, *PAIRS, COMMAND)
_CHARTED = (IN_PROCESS, "pair, 2 shards")
_CLIENTS = 32
_COMMANDS = 6
_TIMING_HEADER = ("p50 ms", "p95 ms", "p99 ms", "rounds, p95", "kB moved, p50", "exact", "failed")

Timings = dict[tuple[str, str], Timing]
"""By feature and interface."""


def measure(dataset: Dataset, options: argparse.Namespace) -> Timings:
    index, sql = dataset.index(), SqlGraph(dataset.edges)
    task_file = options.tasks and options.tasks / f"{dataset.name}.examples.jsonl.gz"
    if task_file and task_file.exists():
        asks = drawing.from_tasks(sql, read_tasks(task_file), options.seed)
        random.Random(options.seed).shuffle(asks)
    else:
        asks = drawing.drawn(sql, options.queries, options.seed)
    workload = draw_workload(index, asks, options.seed)
    timings = time_peers(sql, index, asks, options.peer_seconds)
    sql.db.close()

    servers = []
    for interface in options.interfaces:
        if interface == COMMAND:
            timings |= time_commands(index, workload)
            continue
        with connect(dataset, interface) as connection:
            for feature, requests in workload.items():
                timings[feature, interface] = time_jobs(
                    [partial(each.call, connection.graph) for each in requests]
                )
            rates = [load.throughput(connection.graph, workload["default"], count) for count in (1, _CLIENTS)]
            held = connection.megabytes()
            servers.append([interface, *rates, max(held[:1], default=None), max(held[1:], default=None)])
            if options.soak and PAIRS.get(interface) == 2:
                megabytes = load.memory_over_time(connection, workload["default"], options.soak)
                print_table(
                    f"{dataset.name}: the query server's MB after each fifth", list("12345"), [megabytes]
                )

    rows = sorted(timings.items(), key=lambda row: list(workload).index(row[0][0]))
    print_table(
        dataset.name, ["feature", "through", *_TIMING_HEADER], [[*key, *timing] for key, timing in rows]
    )
    header = ["through", "a second, 1 client", f"{_CLIENTS} clients", "server MB", "largest index server MB"]
    print_table(f"{dataset.name}: default queries", header, servers)
    figures = build.describe(index)
    if options.peer_seconds and COMMAND in options.interfaces:
        figures |= keywords.measure(index, options.queries, options.seed, with_dijkstra=True)
    if options.build:
        with TemporaryDirectory(dir=dataset.work) as scratch:
            figures |= build.against_peers(dataset.edges, Path(scratch), runs=2)
    print_table(
        f"{dataset.name}: opening, building, and search beside Dijkstra", ["figure", "value"], figures.items()
    )
    return timings


def time_commands(index: Path, workload: Workload) -> Timings:
    def run(command: Sequence[str]) -> None:
        subprocess.run([sys.executable, *command], capture_output=True, check=False)

    commands = {
        (feature, COMMAND): [["-m", "gqbe_app.cli", *each.command, f"--index={index}"] for each in requests]
        for feature, requests in workload.items()
    }
    commands["default", "`import numba, grpc`"] = [["-c", "import numba, grpc"]] * _COMMANDS
    return {
        key: time_jobs([partial(run, each) for each in lines[:_COMMANDS]], 1)
        for key, lines in commands.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--tasks", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--queries", type=int, default=210, help="of each feature; the first ten warm up")
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES, metavar="NAME")
    parser.add_argument(
        "--peer-seconds", type=float, default=30, help="for DuckDB handed the MQG; 0 skips it"
    )
    parser.add_argument("--build", action="store_true", help="also time building, beside its peers")
    parser.add_argument("--soak", type=int, default=0, metavar="QUERIES", help="watch memory over so many")
    parser.add_argument("--work", type=Path, help="keep the indexes here, and use those that are there")
    parser.add_argument("--chart", type=Path, metavar="PNG")
    options = parser.parse_args()
    charted = {}
    with TemporaryDirectory() as scratch:
        for folder in options.folders:
            timings = measure(Dataset(folder, options.work or Path(scratch)), options)
            ways = (HAND_WRITTEN, *_CHARTED)
            charted[folder.name] = {
                way: timings["default", way] for way in ways if ("default", way) in timings
            }
    if options.chart:
        draw_chart(charted, options.chart)


if __name__ == "__main__":
    main()
