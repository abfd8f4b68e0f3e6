"""A like-for-like peer of the paper's ranking: DuckDB, handed the finished MQG.

    python -m benchmarks.mqg_sql DATA/GRAPH [--queries 30 --cap 2]

It finds the top k by structure score, with a statement for each lattice node that a best-first search
must evaluate. Those are the tuples of `ranking="paper"` with `rerank_depth=k`. DuckDB is spared discovery,
reranking, and the tuples between k and k′.
"""

import argparse
import heapq
import time
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import NamedTuple

import duckdb
import numpy as np

import gqbe
from benchmarks.datasets import Dataset
from benchmarks.report import print_table
from benchmarks.speed.drawing import drawn
from benchmarks.speed.sql import SqlGraph
from benchmarks.tasks import Row
from gqbe.results import QueryResult

K = 25
Edges = frozenset[int]
Numbers = tuple[int, ...]

# Entities are numbered as in an index, so that ties break in the same way.
_RENUMBER = """
CREATE OR REPLACE TABLE ranks AS
    SELECT id, term, (row_number() OVER (ORDER BY count(*) DESC, term))::INT AS rank
    FROM (SELECT unnest([s, o]) AS id FROM (SELECT DISTINCT * FROM edges))
    JOIN terms USING (id) GROUP BY id, term;
CREATE OR REPLACE TABLE ranked_edges AS
    SELECT DISTINCT s.rank AS s, p, o.rank AS o FROM edges JOIN ranks s ON s.id = s JOIN ranks o ON o.id = o
    ORDER BY 2, 1
"""


class Outcome(NamedTuple):
    answers: list[Row] | None
    """None if the time ran out."""
    seconds: float
    first_seconds: float
    """For the first statement, the whole MQG. No search of the lattice can do without it."""


class MqgSql:
    def __init__(self, graph: SqlGraph) -> None:
        self._graph = graph
        graph.db.execute(_RENUMBER)
        self._ranks: dict[str, int] = dict(graph.db.execute("SELECT term, rank FROM ranks").fetchall())
        self._ids = {rank: term for term, rank in self._ranks.items()}

    def top(self, result: QueryResult, k: int = K, cap: float = 2.0) -> Outcome:
        """The top `k` of the result's query graph, unless that takes more than `cap` seconds."""
        edges = [condition.edges[0] for condition in result.query.conditions]
        labels = self._graph.numbers({edge.label.id for edge in edges})
        lattice = _Lattice(
            self._graph,
            result.query.columns,
            [(subject, labels[label.id], target) for subject, label, target in edges],
            [condition.weight for condition in result.query.conditions],
            cap,
        )
        examples = [
            tuple(self._ranks[cell.entity.id] for cell in example.cells) for example in result.examples
        ]
        timer = Timer(cap, self._graph.db.interrupt)
        timer.start()
        try:
            answers = [tuple(map(self._ids.__getitem__, row)) for row in lattice.best_first(examples, k)]
        except (duckdb.InterruptException, duckdb.OutOfMemoryException, TimeoutError):
            answers = None
        finally:
            timer.cancel()
            timer.join()
        seconds = min(lattice.elapsed(), cap)
        return Outcome(answers, seconds, lattice.first_seconds or seconds)


class _Lattice:
    def __init__(
        self,
        graph: SqlGraph,
        columns: int,
        edges: list[tuple[int, int, int]],
        weights: list[float],
        cap: float,
    ) -> None:
        self._graph, self._columns, self._edges, self._weights, self._cap = (
            graph,
            columns,
            edges,
            weights,
            cap,
        )
        self._start = time.perf_counter()
        self.first_seconds = 0.0

    def elapsed(self) -> float:
        return time.perf_counter() - self._start

    def best_first(self, examples: list[Numbers], k: int) -> list[Numbers]:
        found: list[tuple[float, Numbers]] = []  # Scores are negated, so that the best sorts first.
        nulls: list[Edges] = []
        frontier = [(-sum(self._weights), Edges(), Edges(range(len(self._edges))))]
        while frontier and (len(found) < k or frontier[0][0] <= found[k - 1][0]):
            bound, lower, upper = heapq.heappop(frontier)
            null = next((null for null in nulls if null <= upper), None)
            if null is None:
                rows = self._tuples(upper, examples + [row for _, row in found], k)
                found = sorted(found + [(bound, row) for row in rows])
                null = upper
                if len(found) < k:
                    null = self._shrink(lower, upper, examples + [row for _, row in found])
                nulls.append(null)
            for edge in sorted(null - lower):
                smaller = self._query_graph(upper - {edge})
                if smaller and lower <= smaller:
                    heapq.heappush(frontier, (-sum(self._weights[i] for i in smaller), lower, smaller))
                lower |= {edge}
        return [row for _, row in found[:k]]

    def _shrink(self, lower: Edges, null: Edges, known: list[Numbers]) -> Edges:
        """A smaller node that has no new tuples either, and so prunes more."""
        for edge in sorted(null - lower, reverse=True):
            smaller = self._query_graph(null - {edge})
            if smaller and smaller != null and not self._tuples(smaller, known, 1):
                null = smaller
        return null

    def _query_graph(self, edges: Edges) -> Edges:
        """The edges that are connected to the first column; none, if the other columns are not."""
        nodes = {0}
        for _ in edges:
            kept = Edges(i for i in edges if nodes.intersection(self._edges[i][::2]))
            nodes.update(*(self._edges[i][::2] for i in kept))
        return kept if edges and nodes.issuperset(range(self._columns)) else Edges()

    def _tuples(self, edges: Edges, known: Sequence[Numbers], limit: int) -> list[Numbers]:
        if self.elapsed() > self._cap:
            raise TimeoutError
        places: dict[int, str] = {}
        conditions = []
        for i in edges:
            subject, label, target = self._edges[i]
            conditions.append(f"e{i}.p = {label}")
            for node, place in ((subject, f"e{i}.s"), (target, f"e{i}.o")):
                if places.setdefault(node, place) != place:
                    conditions.append(f"{place} = {places[node]}")
        for one, other in combinations(sorted(places), 2):
            twins = one >= self._columns and self._edges_at(one, edges) == self._edges_at(other, edges)
            conditions.append(f"{places[one]} {'<' if twins else '<>'} {places[other]}")
        selected = ", ".join(places[column] for column in range(self._columns))
        rows = self._graph.rows(
            f"(SELECT {selected} FROM {', '.join(f'ranked_edges e{i}' for i in edges)}"
            f" WHERE {' AND '.join(conditions)})"
            f" EXCEPT VALUES {', '.join('(' + ', '.join(map(str, row)) + ')' for row in known)}"
            f" ORDER BY ALL LIMIT {limit}"
        )
        self.first_seconds = self.first_seconds or self.elapsed()
        return rows

    def _edges_at(self, node: int, edges: Edges) -> set[tuple[int, int, int]]:
        """A node's edges without its own number. Nodes that agree in these can be matched in order."""
        return {
            (-1 if subject == node else subject, label, -1 if target == node else target)
            for subject, label, target in map(self._edges.__getitem__, edges)
            if node in (subject, target)
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("graph", type=Path)
    parser.add_argument("--queries", type=int, default=30)
    parser.add_argument("--cap", type=float, default=2.0, help="seconds that DuckDB may take for a query")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    seconds, finished, agreed = [], 0, 0
    with TemporaryDirectory() as work:
        dataset = Dataset(arguments.graph, Path(work))
        sql = SqlGraph(dataset.edges)
        peer = MqgSql(sql)
        with gqbe.open(dataset.index()) as graph:
            for ask in drawn(sql, arguments.queries, arguments.seed):
                same = graph.query(ask.examples, k=K, ranking="paper", rerank_depth=K)
                start = time.perf_counter()
                graph.query(ask.examples, k=K, ranking="paper")
                ours = time.perf_counter() - start
                outcome = peer.top(same, K, arguments.cap)
                seconds.append((ours, outcome.seconds, outcome.first_seconds))
                finished += outcome.answers is not None
                expected = {tuple(entity.id for entity in answer.entities) for answer in same.answers}
                agreed += outcome.answers is not None and set(outcome.answers) == expected
    print_table(
        f"Milliseconds. DuckDB finished {finished} of {len(seconds)} queries in time, and {agreed} agree.",
        ["", "gqbe", "DuckDB", "DuckDB's first statement"],
        [[f"p{cut}", *(1e3 * np.percentile(seconds, cut, axis=0)).tolist()] for cut in (50, 95)],
    )


if __name__ == "__main__":
    main()
