"""Whole tables from three rows: F1 and exactness, at once and after five questions, and the time.

    python -m benchmarks.tables DATA TASKS NAME... [--rdf] [--stray] [--questions N]

TASKS/NAME.tables.jsonl.gz goes with the SQLite files in DATA/NAME, which may be in a tar archive, and
TASKS/NAME.examples.jsonl.gz with the graph there. Every third database, by name, is reported apart: it was
set aside while the priors were fitted. The examples, and rows with an empty cell, count on neither side.
"""

import argparse
import gzip
import json
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from statistics import mean, quantiles
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pandas as pd

import gqbe
from benchmarks.datasets import Dataset, sqlite_files
from benchmarks.direct_mapping import write_as_rdf
from benchmarks.report import print_table
from gqbe.results import TableResult, TableRow

Row = tuple[str, ...]
Task = dict[str, Any]
Figures = dict[str, float]
_SURE = 0.9
_SHARES = (
    "F1",
    "exactly right",
    "F1, asked",
    "exactly right, asked",
    "sure",
    "right if sure",
    "refused",
    "SQL agrees",
)
_TIMES = ("ms", "DuckDB ms")


def comparable(rows: Iterable[Iterable[object]]) -> set[Row]:
    """Without the rows that have an empty cell, and with numbers to two decimals."""

    def spelt(cell: object) -> str:
        text = "" if cell is None else str(cell).strip()
        is_fraction = re.fullmatch(r"-?\d+(\.\d*(e[-+]?\d+)?|e[-+]\d+)", text)
        return f"{float(text):.2f}".rstrip("0").rstrip(".") if is_fraction else text

    return {row for row in (tuple(map(spelt, row)) for row in rows) if all(row)}


class Person:
    """Has one table in mind, and answers each question about it truly."""

    def __init__(self, task: Task, examples: Sequence[Row]) -> None:
        self._by_id, self._examples = "sql" not in task, examples
        self._right, self._given = comparable(task["table"]), comparable(examples)

    def ask(self, graph: gqbe.Graph, questions: int) -> tuple[Figures, TableResult | None]:
        """The figures, and the first table unless it was refused."""
        confirmed: list[TableRow] = []
        refused: list[TableRow] = []
        try:
            start = time.perf_counter()
            first = table = graph.table(self._examples)
            milliseconds = 1e3 * (time.perf_counter() - start)
            while table.question and len(confirmed) + len(refused) < questions:
                (confirmed if self.read([table.question]) & self._right else refused).append(table.question)
                table = graph.table(self._examples, confirmed=confirmed, counter_examples=refused)
        except gqbe.Error:
            return dict.fromkeys(_SHARES[:4], 0.0) | {"refused": 1}, None
        before, after, is_sure = self._f1(first), self._f1(table), first.confidence >= _SURE
        figures = dict(zip(_SHARES, (before, before == 1, after, after == 1, is_sure), strict=False))
        if is_sure:
            figures["right if sure"] = before == 1
        return figures | {"refused": 0, "ms": milliseconds}, first

    def read(self, rows: Iterable[TableRow]) -> set[Row]:
        return comparable(
            [cell.entity.id if self._by_id and cell.entity else cell.text for cell in row.cells]
            for row in rows
        )

    def _f1(self, table: TableResult) -> float:
        found, wanted = self.read(table.rows) - self._given, self._right - self._given
        return 2 * len(found & wanted) / (len(found) + len(wanted))


def examples_of(task: Task, with_stray: bool) -> Iterator[list[Row]]:
    """A stray is one of the task's own or else a row whose last cell comes from another row."""
    for draw in task["draws"]:
        rows = [tuple(row) for row in draw[:3]]
        if not with_stray:
            yield rows
            continue
        right = comparable(task["table"])
        mixed = ((*one[:-1], other[-1]) for one in sorted(right)[:20] for other in rows)
        if stray := next(
            (row for row in (*map(tuple, task.get("strays", ())), *mixed) if row not in right), None
        ):
            yield [stray, *rows]


def read_tasks(folder: Path, name: str) -> list[Task]:
    path = folder / f"{name}.tables.jsonl.gz"
    with gzip.open(
        path if path.exists() else folder / f"{name}.examples.jsonl.gz", "rt", encoding="utf-8"
    ) as lines:
        return list(map(json.loads, lines))


def copy_to_duckdb(source: sqlite3.Connection) -> duckdb.DuckDBPyConnection:
    source.text_factory = lambda raw: raw.decode(errors="replace")
    peer = duckdb.connect()
    for (name,) in source.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        peer.from_df(pd.read_sql(f'SELECT * FROM "{name}"', source)).create(f'"{name}"')
    return peer


def score_database(
    file: Path, tasks: Sequence[Task], options: argparse.Namespace, work: Path
) -> Iterator[Figures]:
    with closing(sqlite3.connect(file)) as source, copy_to_duckdb(source) as peer:
        index = work / f"{file.stem}.index"
        gqbe.build(write_as_rdf(source, index.with_suffix(".nt")) if options.rdf else file, index)
        with gqbe.open(index) as graph:
            for task in tasks:
                for examples in examples_of(task, options.stray):
                    person = Person(task, examples)
                    figures, table = person.ask(graph, options.questions)
                    if table is not None and not options.rdf:
                        exported = comparable(source.execute(graph.export(table, "sql")))
                        figures["SQL agrees"] = exported == person.read(table.rows)
                    with suppress(duckdb.Error):  # Some of the queries are in SQLite's own dialect.
                        start = time.perf_counter()
                        peer.execute(task["sql"].replace("`", '"')).fetchall()
                        figures["DuckDB ms"] = 1e3 * (time.perf_counter() - start)
                    yield figures


def score(name: str, options: argparse.Namespace, work: Path) -> dict[str, list[Figures]]:
    """By the name of a line of the report."""
    tasks = read_tasks(options.tasks, name)
    if "sql" not in tasks[0]:
        with gqbe.open(Dataset(options.data / name, work).index()) as graph:
            people = (Person(task, rows) for task in tasks for rows in examples_of(task, options.stray))
            return {name: [person.ask(graph, options.questions)[0] for person in people]}
    files = {file.stem: file for file in sqlite_files(options.data / name, work)}
    scored: dict[str, list[Figures]] = defaultdict(list)
    for place, source in enumerate(sorted({task["source"] for task in tasks})):
        own = [task for task in tasks if task["source"] == source]
        figures = list(score_database(files[source], own, options, work))
        scored[name] += figures
        scored[f"{name}, {'set aside' if place % 3 == 2 else 'in view'}"] += figures
    return scored


def summary(trials: Sequence[Figures]) -> Iterator[str | None]:
    for name in (*_SHARES, *_TIMES):
        values = [float(figures[name]) for figures in trials if name in figures]
        if len(values) < 2:
            yield None
        elif name in _TIMES:
            cuts = quantiles(values, n=20, method="inclusive")
            yield f"{cuts[9]:.1f} / {cuts[18]:.1f}"
        else:
            yield f"{mean(values):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--rdf", action="store_true", help="rewrite each database as RDF first")
    parser.add_argument("--stray", action="store_true", help="add one wrong row to the three examples")
    parser.add_argument("--questions", type=int, default=5)
    options = parser.parse_args()
    for name in options.names:
        with TemporaryDirectory() as work:
            lines = score(name, options, Path(work)).items()
        rows = [[line, len(trials), *summary(trials)] for line, trials in lines]
        print_table(f"{name}; times are p50 / p95", ["tables", "trials", *_SHARES, *_TIMES], rows)


if __name__ == "__main__":
    main()
