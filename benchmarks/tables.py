"""Whole tables from three rows: F1 and exactness, at once and after five questions, and the time.

    python -m benchmarks.tables DATA TASKS NAME... [--rdf] [--stray] [--first] [--questions N]

TASKS/NAME.tables.jsonl.gz goes with the SQLite files in DATA/NAME, which may be in a tar archive, and
TASKS/NAME.examples.jsonl.gz with the graph there. The examples, and rows with an empty cell, count on neither
side. Nor does a total of 0 that the task's own SQL loses.
"""

import argparse
import gzip
import json
import re
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from statistics import mean, quantiles
from tempfile import TemporaryDirectory
from typing import Any, Protocol, TypeVar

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
    "right if sure, asked",
    "refused",
    "SQL agrees",
)
REFUSED = dict.fromkeys(_SHARES[:4], 0.0) | {"refused": 1}
_TIMES = ("ms", "DuckDB ms")


@lru_cache(1 << 18, typed=True)
def spelt(cell: object) -> str:
    """With numbers to two decimals."""
    text = "" if cell is None else str(cell).strip()
    is_fraction = re.fullmatch(r"-?\d+(\.\d*(e[-+]?\d+)?|e[-+]\d+)", text)
    return f"{float(text):.2f}".rstrip("0").rstrip(".") if is_fraction else text


def comparable(rows: Iterable[Iterable[object]]) -> set[Row]:
    """Without the rows that have an empty cell."""
    return {row for row in (tuple(map(spelt, row)) for row in rows) if all(row)}


class Reply(Protocol):
    @property
    def question(self) -> TableRow | None: ...


Shown = TypeVar("Shown", bound=Reply)


class Person:
    """Has one table in mind, and answers each question about it truly."""

    def __init__(self, task: Task, examples: Sequence[Row]) -> None:
        self._by_id, self._examples = "sql" not in task, examples
        self._loses_zeros = task["family"] in ("total", "grouped")
        self.right, self._given = comparable(task["table"]), comparable(examples)

    def converse(self, table_of: Callable[..., Shown], questions: int) -> Iterator[Shown]:
        """The first table, and the one after each answer. `table_of` is called as `Graph.table` is."""
        confirmed: list[TableRow] = []
        refused: list[TableRow] = []
        while True:
            yield (table := table_of(self._examples, confirmed=confirmed, counter_examples=refused))
            if not table.question or len(confirmed) + len(refused) == questions:
                return
            (confirmed if self.read([table.question]) & self.right else refused).append(table.question)

    def ask(self, table_of: Callable[..., TableResult], questions: int) -> tuple[Figures, TableResult | None]:
        """The figures, and the first table unless it was refused."""
        tables, start = self.converse(table_of, questions), time.perf_counter()
        try:
            first = next(tables)
            milliseconds = 1e3 * (time.perf_counter() - start)
            *_, last = first, *tables
        except gqbe.Error:
            return REFUSED, None
        judged = [(self.f1(table), table.confidence) for table in (first, last)]
        return figures_of(*judged) | {"ms": milliseconds}, first

    def read(self, rows: Iterable[TableRow]) -> set[Row]:
        return comparable(
            [cell.entity.id if self._by_id and cell.entity else cell.text for cell in row.cells]
            for row in rows
        )

    def is_wrong(self, row: Row) -> bool:
        return row not in self.right and not (self._loses_zeros and "0" in row)

    def f1(self, table: TableResult) -> float:
        found, wanted = self.read(table.rows) - self._given, self.right - self._given
        shared = len(found & wanted)
        return 2 * shared / (shared + sum(map(self.is_wrong, found)) + len(wanted))


def figures_of(first: tuple[float, float], last: tuple[float, float]) -> Figures:
    """From the F1 and the confidence of the first table and of the last."""
    (before, confidence), (after, last_confidence) = first, last
    shares = before, before == 1, after, after == 1, confidence >= _SURE
    figures: Figures = dict(zip(_SHARES, shares, strict=False))
    if confidence >= _SURE:
        figures["right if sure"] = before == 1
    if last_confidence >= _SURE:
        figures["right if sure, asked"] = after == 1
    return figures | {"refused": 0}


def first_rows(task: Task, source: sqlite3.Connection) -> list[Row]:
    """The first three that the task's SQL gives, as people tend to take them."""
    source.text_factory = lambda raw: raw.decode(errors="replace")
    rows = dict.fromkeys(tuple(map(spelt, row)) for row in source.execute(task["sql"]))
    return [row for row in rows if all(row)][:3]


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
                for examples in (
                    [first_rows(task, source)] if options.first else examples_of(task, options.stray)
                ):
                    person = Person(task, examples)
                    figures, table = person.ask(graph.table, options.questions)
                    if table is not None and not options.rdf:
                        exported = comparable(source.execute(graph.export(table, "sql")))
                        figures["SQL agrees"] = exported == person.read(table.rows)
                    with suppress(duckdb.Error):  # Some of the queries are in SQLite's own dialect.
                        start = time.perf_counter()
                        peer.execute(task["sql"].replace("`", '"')).fetchall()
                        figures["DuckDB ms"] = 1e3 * (time.perf_counter() - start)
                    yield figures


def score(name: str, options: argparse.Namespace, work: Path) -> list[Figures]:
    tasks = read_tasks(options.tasks, name)
    if "sql" not in tasks[0]:
        with gqbe.open(Dataset(options.data / name, work).index()) as graph:
            people = (Person(task, rows) for task in tasks for rows in examples_of(task, options.stray))
            return [person.ask(graph.table, options.questions)[0] for person in people]
    return [
        figures
        for file, own in by_database(tasks, options.data / name, work)
        for figures in score_database(file, own, options, work)
    ]


def by_database(tasks: Sequence[Task], folder: Path, work: Path) -> list[tuple[Path, list[Task]]]:
    files = {file.stem: file for file in sqlite_files(folder, work)}
    sources = sorted({task["source"] for task in tasks})
    return [(files[source], [task for task in tasks if task["source"] == source]) for source in sources]


def print_figures(title: str, lines: dict[str, list[Figures]]) -> None:
    rows = [[line, len(trials), *summary(trials)] for line, trials in lines.items()]
    print_table(title, ["tables", "trials", *_SHARES, *_TIMES], rows)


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
    parser.add_argument("--first", action="store_true", help="give the first three rows, and not random ones")
    parser.add_argument("--questions", type=int, default=5)
    options = parser.parse_args()
    for name in options.names:
        with TemporaryDirectory() as work:
            print_figures(f"{name}; times are p50 / p95", {name: score(name, options, Path(work))})


if __name__ == "__main__":
    main()
