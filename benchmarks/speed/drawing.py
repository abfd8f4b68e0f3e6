"""By-example queries, each with the SQL that it stands for: drawn from any graph, or taken from tasks."""

import random
from collections.abc import Iterator, Sequence
from itertools import count as count_up
from itertools import islice
from typing import NamedTuple

from benchmarks.speed.sql import SqlGraph, pattern_sql
from benchmarks.tasks import Row, Task, trials

K = 25
_LEAST_ROWS = 8
_MOST_PATH_ROWS = 5_000_000
"""The peer has to list a whole join before it can sort it, so larger ones would take it minutes."""
_FAMILIES = ("relation", "path", "triple", "narrowed", "set")

Pattern = list[tuple[str | int, int, str | int]]


class Ask(NamedTuple):
    examples: list[Row]
    sql: str


def from_tasks(graph: SqlGraph, tasks: list[Task], seed: int | None) -> list[Ask]:
    number = graph.numbers({term for task in tasks for triple in task.pattern for term in triple})
    return [
        Ask(
            examples,
            _top(
                pattern_sql(
                    [[number.get(term, term) for term in triple] for triple in task.pattern],
                    tuple(task.columns),
                )
            ),
        )
        for task, _, examples in trials(tasks, seed)
    ]


def drawn(graph: SqlGraph, count: int, seed: int) -> list[Ask]:
    """One to three random rows of random patterns. Half start at a random edge, which brings in hubs."""
    tables = list(islice(_Drawer(graph, seed).tables(), count))
    term = graph.terms({entity for rows, _ in tables for row in rows for entity in row})
    return [Ask([tuple(map(term.__getitem__, row)) for row in rows], sql) for rows, sql in tables]


def _top(sql: str) -> str:
    return f"{sql} ORDER BY ALL LIMIT {K}"


class _Drawer:
    def __init__(self, graph: SqlGraph, seed: int) -> None:
        self._graph = graph
        self._chance = random.Random(seed)
        self._labels, self._sizes = zip(
            *graph.rows("SELECT p, count(*) FROM edges GROUP BY p ORDER BY p"), strict=True
        )

    def tables(self) -> Iterator[tuple[Sequence[tuple[int, ...]], str]]:
        for attempt in count_up():
            family = _FAMILIES[attempt % len(_FAMILIES)]
            if pattern := self._pattern(family):
                columns = {"triple": ("a", "b", "c"), "path": ("a", "c"), "set": ("a",)}.get(
                    family, ("a", "b")
                )
                sql = pattern_sql(pattern, columns)
                rows = [row for row in self._shuffled(sql, 2 * _LEAST_ROWS) if len(set(row)) == len(row)]
                if len(rows) >= _LEAST_ROWS:
                    yield rows[: self._chance.randint(1, 3)], _top(sql)

    def _pattern(self, family: str) -> Pattern | None:
        (label,) = self._chance.choices(self._labels, self._sizes if self._chance.random() < 0.5 else None)
        ((subject, target),) = self._shuffled(f"SELECT s, o FROM edges WHERE p = {label}", 1)
        if family == "relation":
            return [("a", label, "b")]
        if family == "set":
            return [("a", label, target)]
        start = subject if family == "narrowed" else target
        for other, end in self._shuffled(f"SELECT p, o FROM edges WHERE s = {start} AND p != {label}", 1):
            if family == "narrowed":
                return [("a", label, "b"), ("a", other, end)]
            if self._path_rows(label, other) <= _MOST_PATH_ROWS:
                return [("a", label, "b"), ("b", other, "c")]
        return None

    def _path_rows(self, first: int, second: int) -> int:
        ((rows,),) = self._graph.rows(
            "SELECT sum(arriving * leaving)"
            f" FROM (SELECT o AS b, count(*) AS arriving FROM edges WHERE p = {first} GROUP BY o)"
            f" JOIN (SELECT s AS b, count(*) AS leaving FROM edges WHERE p = {second} GROUP BY s) USING (b)"
        )
        return rows

    def _shuffled(self, sql: str, limit: int) -> list[tuple[int, ...]]:
        salt = self._chance.randrange(2**31)
        return self._graph.rows(f"SELECT * FROM ({sql}) t ORDER BY hash({salt}, t) LIMIT {limit}")
