"""The time of a saved query, with all its rows, against DuckDB running the same in SQL with `fetchall`.

    python -m benchmarks.run tasks DATA TASKS NAME... [--work DIR]
    python -m benchmarks.run shop 10000 100000 1000000 [--work DIR]

`tasks` takes the tasks of `benchmarks.tables` whose first table is exactly right, and the person's SQL.
`shop` generates so many orders, and also times how the rows reach Python, pandas, Arrow and files.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

import gqbe
from benchmarks.clocks import milliseconds
from benchmarks.datasets import sqlite_files
from benchmarks.report import print_table
from benchmarks.shop import QUERIES, shop_with_index
from benchmarks.tables import Person, Task, comparable, copy_to_duckdb, examples_of, read_tasks
from tests.servers.processes import serve

_INTERFACES = ("in-process", "gRPC")


@contextmanager
def graphs(index: Path, with_server: bool) -> Iterator[dict[str, gqbe.Graph]]:
    with ExitStack() as stack:
        opened = [stack.enter_context(gqbe.open(index))]
        if with_server:
            opened.append(stack.enter_context(gqbe.connect(stack.enter_context(serve(index)).address)))
        yield dict(zip(_INTERFACES, opened, strict=False))


def time_database(file: Path, tasks: list[Task], options: argparse.Namespace) -> Iterator[dict[str, float]]:
    index = options.work / file.parent.name / f"{file.stem}.index"
    if not index.exists():
        gqbe.build(file, index)
    with closing(sqlite3.connect(file)) as source, graphs(index, options.server) as opened:
        peer, local = copy_to_duckdb(source), opened["in-process"]
        for task in tasks:
            examples = next(examples_of(task, with_stray=False))
            with suppress(gqbe.Error, duckdb.Error):  # Some of the queries are in SQLite's own dialect.
                table = local.table(examples)
                if Person(task, examples).read(table.rows) == comparable(task["table"]):
                    runs = {name: partial(g.run, local.export(table, "json")) for name, g in opened.items()}
                    runs["DuckDB"] = partial(_fetch, peer, task["sql"].replace("`", '"'), "fetchall")
                    times = {name: options.timed(run) for name, run in runs.items()}
                    yield times | {"rounds": local.run(table).stats.rounds}


def time_tasks(name: str, options: argparse.Namespace) -> None:
    files = {file.stem: file for file in sqlite_files(options.data / name, options.work / name)}
    tasks = sorted(read_tasks(options.tasks, name), key=lambda task: task["source"])
    figures = defaultdict(list)
    for source, own in groupby(tasks, lambda task: task["source"]):
        for trial in time_database(files[source], list(own), options):
            for what, figure in trial.items():
                figures[what].append(figure)
    cuts = {what: quantiles(own, n=20, method="inclusive")[9::9] for what, own in figures.items()}
    lines = [
        [
            what,
            *own,
            *(a / b if what in _INTERFACES else None for a, b in zip(own, cuts["DuckDB"], strict=True)),
        ]
        for what, own in cuts.items()
    ]
    title = f"{name}: {len(figures['DuckDB'])} queries, in ms"
    print_table(title, ["", "p50", "p95", "p50 ratio", "p95 ratio"], lines)


def time_shop(orders: int, options: argparse.Namespace) -> None:
    file, index = shop_with_index(options.work, orders)
    saved = options.work / "saved.json"
    lines, timed = [], options.timed
    with duckdb.connect(file, read_only=True) as peer, graphs(index, options.server) as opened:
        for name, (query, sql) in QUERIES.items():
            saved.write_text(json.dumps(query), encoding="utf-8")
            table = opened["in-process"].run(saved)
            assert table.exact
            assert table.count == len(_fetch(peer, sql, "fetchall"))
            for goal, (finish, theirs) in _goals(peer, sql).items():
                if goal == "result" or name == options.outputs:
                    ours = [timed(partial(_run, graph, saved, finish)) for graph in opened.values()]
                    base = timed(theirs)
                    lines.append(
                        [
                            name,
                            table.count,
                            goal,
                            base,
                            *(f"{t:,.{int(t < 100)}f} ({t / base:.2f})" for t in ours),
                        ]
                    )
            if name == options.outputs:
                commands = [
                    [style, timed(partial(command, "run", saved, "--index", index, *style.split()))]
                    for style in ("--export json", "--csv", "--json")
                ]
    print_table(f"{orders:,} orders, in ms (ratio)", ["query", "rows", "to", "DuckDB", *opened], lines)
    print_table(f"gqbe run of {options.outputs}; an export reads one row", ["option", "ms"], commands)


def _goals(peer: Any, sql: str) -> dict[str, tuple[Callable[[Any], Any], Callable[[], Any]]]:
    """What to do with our result, and how DuckDB gets as far."""
    fetch = partial(_fetch, peer, sql)
    return {
        "result": (lambda table: table, partial(fetch, "fetchall")),
        "Python values": (gqbe.TableResult.table, partial(fetch, "fetchall")),
        "every Cell": (lambda table: sum(1 for _ in table.rows), partial(fetch, "fetchall")),
        "pandas": (gqbe.TableResult.to_pandas, partial(fetch, "df")),
        "Arrow": (gqbe.TableResult.to_arrow, lambda: peer.sql(sql).to_arrow_table()),
        "CSV": (
            lambda table: table.to_csv(os.devnull),
            partial(peer.execute, f"COPY ({sql}) TO '{os.devnull}' (FORMAT csv, USE_TMP_FILE false)"),
        ),
    }


def _fetch(peer: Any, sql: str, method: str) -> Any:
    return getattr(peer.execute(sql), method)()


def _run(graph: gqbe.Graph, saved: Path, finish: Callable[[Any], Any]) -> Any:
    return finish(graph.run(saved))


def command(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "gqbe_app.cli", *arguments], stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    modes = parser.add_subparsers(dest="mode", required=True)
    tasks, shop = modes.add_parser("tasks"), modes.add_parser("shop")
    tasks.add_argument("data", type=Path)
    tasks.add_argument("tasks", type=Path)
    tasks.add_argument("inputs", nargs="+", metavar="NAME")
    shop.add_argument("inputs", nargs="+", type=int, metavar="ORDERS")
    shop.add_argument("--outputs", choices=QUERIES, default="join", help="the query whose outputs are timed")
    for mode in (tasks, shop):
        mode.add_argument("--work", type=Path, help="keep the indexes here, and use those that are there")
        mode.add_argument("--server", action="store_true", help="also through `gqbe serve`")
        mode.add_argument("--repeats", type=int, default=3)
        mode.add_argument("--cpu-time", action="store_true", help="for a machine that is busy with more")
    options = parser.parse_args()
    options.timed = partial(milliseconds, repeats=options.repeats, cpu_time=options.cpu_time)
    with TemporaryDirectory() as scratch:
        options.work = options.work or Path(scratch)
        for each in options.inputs:
            (time_tasks if options.mode == "tasks" else time_shop)(each, options)


if __name__ == "__main__":
    main()
