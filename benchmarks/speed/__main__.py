"""Time features through interfaces, with DuckDB in the same run.

    python -m benchmarks.speed DATA/freebase DATA/genes [--tasks TASKS] [--seed 1]
    python -m benchmarks.speed --starts

A folder holds edges.tsv.gz. Queries are drawn from the
seed. With --tasks, a graph that has a task file there is asked for rows of its tables. By default a graph
takes about two minutes.

pair-2 is a query server with two shards. In pair-2-delayed each of them and the client has a network
namespace, and a packet takes 1 ms from one to another; that needs root.
"""

import argparse
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.datasets import Dataset
from benchmarks.report import print_table
from benchmarks.speed import commands, drawing, timing
from benchmarks.speed.client import CLIENTS, Plan, run_client
from benchmarks.speed.interfaces import COMMAND, IN_PROCESS, INTERFACES, ONE_SERVER, start
from benchmarks.speed.peers import time_peers
from benchmarks.speed.sql import SqlGraph
from benchmarks.speed.workload import FEATURES, Workload, draw_workload
from benchmarks.tasks import read_tasks

_COMMANDS = 5


def measure(dataset: Dataset, options: argparse.Namespace) -> None:
    index, sql = dataset.index(), SqlGraph(dataset.edges)
    task_file = options.tasks and options.tasks / f"{dataset.name}.examples.jsonl.gz"
    if task_file and task_file.exists():
        asks = drawing.from_tasks(sql, read_tasks(task_file), options.seed)
        random.Random(options.seed).shuffle(asks)
        asks = asks[: options.queries]
    else:
        asks = drawing.drawn(sql, options.queries, options.seed)
    drawn = draw_workload(index, asks, options.seed)
    workload = {feature: drawn[feature] for feature in options.features}
    timings = time_peers(sql, index, asks, options.peer_seconds)
    sql.db.close()

    loads = []
    for interface in (each for each in options.interfaces if each != COMMAND):
        with start(dataset, interface) as target:
            figures = run_client(Plan(target, workload, options.seconds, options.soak))
            held = target.megabytes()
        timings |= {(feature, interface): each for feature, each in figures.timings.items()}
        if figures.rates:
            loads.append(
                [interface, *figures.rates, max(held[:1], default=None), max(held[1:], default=None)]
            )
        if figures.soaked_megabytes:
            print_table(f"{interface}: MB after each fifth", list("12345"), [figures.soaked_megabytes])

    rows = sorted(timings.items(), key=lambda row: FEATURES.index(row[0][0]))
    print_table(dataset.name, ["feature", "through", *timing.HEADER], [[*key, *each] for key, each in rows])
    header = ["through", *(f"{count} at once" for count in CLIENTS), "server MB", "largest index server MB"]
    print_table(f"{dataset.name}: queries a second", header, loads)
    if COMMAND in options.interfaces:
        _print_commands(dataset, workload)


def _print_commands(dataset: Dataset, workload: Workload) -> None:
    index = str(dataset.index())
    rows = [
        commands.time_commands(feature, [each.command for each in requests[:_COMMANDS]], GQBE_INDEX=index)
        for feature, requests in workload.items()
    ]
    print_table(f"{dataset.name}: later commands", commands.HEADER, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*", metavar="FOLDER")
    parser.add_argument("--tasks", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--features", nargs="+", choices=FEATURES, default=("query", "table", "fill", "search")
    )
    parser.add_argument(
        "--interfaces", nargs="+", choices=INTERFACES, default=(IN_PROCESS, ONE_SERVER, "pair-2", COMMAND)
    )
    parser.add_argument("--queries", type=int, default=310, help="of each feature; the first ten warm up")
    parser.add_argument(
        "--seconds", type=float, default=6, help="at most, for a feature through an interface"
    )
    parser.add_argument(
        "--peer-seconds", type=float, default=0, help="also time DuckDB handed the paper's MQG"
    )
    parser.add_argument("--soak", type=int, default=0, metavar="QUERIES", help="watch memory over so many")
    parser.add_argument("--starts", action="store_true", help="time first answers and a server's first start")
    parser.add_argument("--work", type=Path, help="keep the indexes here, and use those that are there")
    options = parser.parse_args()
    if not (options.folders or options.starts):
        parser.error("Give a folder, or --starts.")
    if options.starts:
        print_table("the sample graph", commands.HEADER, commands.time_first_answers())
        print_table("`gqbe serve`", ["start", "seconds"], commands.time_server_starts())
    with TemporaryDirectory() as scratch:
        for folder in options.folders:
            measure(Dataset(folder, options.work or Path(scratch)), options)


if __name__ == "__main__":
    main()
