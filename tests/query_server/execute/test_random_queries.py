"""Random queries on random graphs give what the plain evaluator gives."""

import random
from collections import Counter
from functools import cache
from typing import get_args

import pytest

import gqbe
from gqbe.requests import RunRequest
from gqbe.results import Condition, Label, QueryEdge, QueryNode, QueryTest, Shows
from gqbe_app.local import open_shards
from gqbe_common.probes.protocol import Call
from query_server.cluster.reader import Budget
from query_server.engine import answer
from query_server.query.kinds import all_kinds
from query_server.query.model import TOTALS
from tests.query_server.execute.graphs import LABELS, draw_facts, write_facts
from tests.query_server.execute.plain import Plain
from tests.query_server.export.random_queries import RandomQueries

SEEDS = range(3)
TINY_BATCHES = {
    "answers.presenting.CELLS_AT_ONCE": 24,
    "cluster.reader.ROUND_KEYS": 5,
    "execute.match.conditions._LEAST_ROOM": 4,
    "execute.match.joins._PAIRS_AT_ONCE": 4,
    "execute.match.top_k.FIRST_BATCH_ROWS": 1,
    "execute.match.top_k.FIRST_BEAM": 1,
    "execute.starts.FEW_ROWS": 0,
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """For a seed: the indexes by their numbers of shards, and queries with their right rows."""

    @cache
    def draw(seed):
        facts, folder, rng = draw_facts(seed), tmp_path_factory.mktemp("random"), random.Random(seed)
        indexes = {shards: folder / str(shards) for shards in (1, 2 + seed)}
        sources, names = write_facts(facts, folder)
        for shards, index in indexes.items():
            gqbe.build(sources, index, shards=shards, names=names)
        with gqbe.open(indexes[1]) as graph:
            queries = RandomQueries(graph, seed)
            drawn = [vary(queries.draw(ranked=number % 3 == 0), rng) for number in range(200)]
        return indexes, list(zip(drawn, map(Plain(facts).run, drawn), strict=True))

    return draw


def vary(query, rng):
    """Adds what exports have no random queries for."""
    core = [edge for each in query.conditions if each.core for edge in each.edges]
    values = {end: label.id for _, label, end in core if label.kind == "value"}
    entities = sorted({node for start, _, end in core for node in (start, end)} - values.keys())
    last = query.nodes[query.columns - 1]
    flags = {"weight": 0.75, "required": not query.limit, "negated": rng.random() < 0.5}
    if last.shows in ("least", "greatest") and values[query.columns - 1] == "born":
        test = QueryTest(query.columns - 1, "in_range", (rng.choice(["> 1999", "<= 2000-01-01"]),))
        query = query._replace(conditions=(*query.conditions, Condition("", "", (), tests=(test,), **flags)))
    if last.shows not in ("name", "id"):
        totals = ["count", "distinct_count"] + ["least", "greatest"] * (query.columns - 1 in values)
        query = query._replace(limit=query.limit or rng.choice([0, 0, 50]))
        return with_column(query, last.variable, rng.choice(totals)) if rng.random() < 0.5 else query
    if len(entities) > 1 and rng.random() < 0.2:
        middle = len(query.nodes)
        edges = [
            QueryEdge(end, Label(rng.choice(list(LABELS)), ""), middle) for end in rng.sample(entities, 2)
        ]
        between = Condition("", "", tuple(edges), **flags)
        query = query._replace(
            nodes=(*query.nodes, QueryNode("x99")), conditions=(*query.conditions, between)
        )
    if rng.random() < 0.2:
        query = query._replace(excluded=tuple((*row, row[0]) for row in query.excluded))
        return with_column(query, "A", "name" if 0 in values else "id")
    return query


def with_column(query, same_as, shows):
    def moved(node):
        return node + (node >= query.columns)

    nodes = list(query.nodes)
    nodes.insert(query.columns, QueryNode("ABCDEFGH"[query.columns], shows=shows, same_as=same_as))
    conditions = [
        each._replace(
            edges=tuple(QueryEdge(moved(start), label, moved(end)) for start, label, end in each.edges),
            tests=tuple(test._replace(node=moved(test.node)) for test in each.tests),
        )
        for each in query.conditions
    ]
    return query._replace(columns=query.columns + 1, nodes=tuple(nodes), conditions=tuple(conditions))


def run(shards, query, rows=Budget().rows):  # noqa: B008 - a number
    return answer(RunRequest(query), shards, Call(), Budget(seconds=600, rows=rows))


def scored_rows(result, query):
    def text(cell, shows):
        if cell.text and shows in ("count", "distinct_count", "sum", "mean"):
            return f"{round(cell.number, 9) + 0:.9g}"
        return cell.entity.id if cell.type == "entity" else cell.text

    shows = [node.shows for node in query.nodes]
    return [(tuple(map(text, cells, shows)), score) for cells, score in result.rows]


def check(result, query, expected):
    """Rows with equal scores may come in any order."""
    found = scored_rows(result, query)
    assert result.exact
    assert len(dict(found)) == len(found) == result.count
    if query.limit:
        assert dict(found).items() <= expected.items(), query
        assert [score for _, score in found] == sorted(expected.values(), reverse=True)[: query.limit], query
    else:
        assert dict(found) == expected, query


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_are_right_and_in_one_order_on_any_shards_and_in_any_batches(cases, seed, monkeypatch):
    indexes, queries = cases(seed)
    one, several = map(open_shards, indexes.values())
    results = [run(one, query) for query, _ in queries]
    for result, (query, expected) in zip(results, queries, strict=True):
        check(result, query, expected)
        assert run(several, query).rows == result.rows, query
    for name, size in TINY_BATCHES.items():
        monkeypatch.setattr(f"query_server.{name}", size)
    for result, (query, _) in zip(results, queries, strict=True):
        assert scored_rows(run(several, query), query) == scored_rows(result, query), query


@pytest.mark.parametrize("rows", [30, 120])
def test_with_little_room_rows_are_right_or_marked_inexact(cases, rows):
    indexes, queries = cases(0)
    shards, outcomes = open_shards(indexes[1]), Counter()
    for query, expected in queries:
        try:
            result = run(shards, query, rows)
        except gqbe.InvalidRequestError as refusal:
            if "past the budget" in str(refusal):
                outcomes[False] += 1
                continue
            raise
        outcomes[result.exact] += 1
        assert result.exact or not any(node.shows in TOTALS for node in query.nodes), query
        if result.exact:
            check(result, query, expected)
        elif not query.limit and all(node.shows in ("name", "id") for node in query.nodes):
            assert dict(scored_rows(result, query)).keys() <= expected.keys(), query
    assert outcomes[True] > 10
    assert outcomes[False] > 0


def test_a_result_s_query_gives_its_rows_again_also_as_json_and_on_another_build(cases):
    indexes, queries = cases(1)
    with gqbe.open(indexes[1]) as graph, gqbe.open(indexes[3]) as rebuilt:
        for query, _ in queries:
            result = graph.run(query)
            assert graph.run(result).rows == result.rows, query
            assert rebuilt.run(graph.export(result, "json")).rows == result.rows, query


def test_the_queries_have_every_part_and_give_rows_with_it(cases):
    parts = Counter()
    for query in (query for seed in SEEDS for query, rows in cases(seed)[1] if rows):
        parts.update(node.shows for node in query.nodes)
        parts.update(test.kind for each in query.conditions for test in each.tests)
        records = query, *query.nodes, *query.conditions
        parts.update(field for each in records for field, value in each._asdict().items() if value)
    fields = "negated", "at_least", "at_most", "same_as", "excluded", "limit"
    wanted = {*all_kinds(), *get_args(Shows), *fields} - {"description", "meets"}
    assert {part for part in wanted if parts[part] < 2} == set()
