"""Random queries over the whole algebra give the same rows in the executor, in plain Python and in SQL."""

import os
import random
import re
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from typing import get_args

import pytest

import gqbe
from gqbe.requests import ExportRequest, RunRequest
from gqbe.results import QueryGraph
from gqbe_app.local import open_shards
from gqbe_common.probes.protocol import Call
from query_server.algebra import nodes
from query_server.algebra.functions import FUNCTIONS
from query_server.algebra.json_form import parse_document, read_query, write_query
from query_server.algebra.scopes import is_ordered
from query_server.algebra.types import columns_of
from query_server.cluster.reader import Budget, GraphReader
from query_server.engine import answer
from query_server.export.sql.statement import write_sql
from query_server.schema.catalog import Catalog
from tests.databases.copying import copy_sqlite
from tests.query_server.algebra import facts
from tests.query_server.algebra.plain import Plain, TooLongError
from tests.query_server.algebra.random_relations import RandomRelations, comparable, parts_of
from tests.query_server.execute.graphs import draw_facts, write_facts
from tests.query_server.export import shop
from tests.query_server.export.engines import in_sqlite

QUERIES, SEED = (
    int(os.environ.get("GQBE_RANDOM_QUERIES", "400")),
    int(os.environ.get("GQBE_RANDOM_SEED", "0")),
)
BUDGET = Budget(seconds=600)
# Every label is then probed, and every match looks for its best start.
AS_IF_LARGE = {
    "cluster.reader.ROUND_KEYS": 50,
    "execute.expressions._FEW_OWNERS": 0,
    "execute.labels.MOST_KEPT_EDGES": -1,
    "execute.labels.MOST_KEPT_TEXTS": -1,
    "execute.labels._NEIGHBOURS_AT_ONCE": 40,
    "execute.starts.FEW_ROWS": 0,
}
# What an engine refuses of the most deeply nested queries. MariaDB has no outer column in a subquery in FROM.
REFUSALS = {
    "sqlite": "parser stack overflow",
    "duckdb": "INTERNAL Error",
    "mariadb": "Unknown (column|table)",
}


def catalog_of(shards):
    return Catalog(GraphReader(shards, Call(), BUDGET))


class Case:
    """One source, its indexes by their numbers of shards, and queries with their right rows."""

    def __init__(self, folder, source, read_facts, **options):
        self.source, self.shards = source, {}
        for count in (1, 3):
            gqbe.build(source, folder / str(count), shards=count, **options)
            self.shards[count] = open_shards(folder / str(count))
        with gqbe.open(folder / "1") as graph:
            self.plain = Plain(read_facts(lambda id: graph.lookup(id)[0].name))
        catalog, self.queries = catalog_of(self.shards[1]), []
        relations = RandomRelations(catalog, SEED)
        while len(self.queries) < QUERIES:
            with suppress(TooLongError):
                self.queries.append((relation := relations.draw(), self.plain.run(relation)))

    def check(self, run, shown=None):
        """`run` gives a query's rows, or None if it cannot have any. Returns the share that it ran."""
        faults, ran = [], 0
        for relation, rows in self.queries:
            try:
                found = run(relation)
            except Exception as error:
                found = [(repr(error),)]
            expected = [map(shown or self.plain.text, row) for row in rows]
            ran += found is not None
            if (
                found is not None
                and (pair := [comparable(each, is_ordered(relation)) for each in (found, expected)])[0]
                != pair[1]
            ):
                faults.append((len(text := write_query(relation)), text, *map(str, pair)))
        assert not faults, f"{len(faults)} differ. The shortest:\n" + "\n".join(min(faults)[1:])
        return ran / len(self.queries)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("database")
    path = facts.write_database(folder / "shop.sqlite")
    return Case(folder, path, lambda caption: facts.of_database(path, caption))


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graph")
    return Case(folder, read_facts=lambda _: facts.of_graph(shop.plain_graph()), **shop.write_plain(folder))


@pytest.fixture(scope="module")
def tangle(tmp_path_factory):
    """Its attributes have several values, and its edges form cycles."""
    folder, drawn = tmp_path_factory.mktemp("tangle"), draw_facts(SEED)
    sources, names = write_facts(drawn, folder)
    return Case(folder, sources, lambda _: facts.of_graph(facts.as_tables(drawn)), names=names)


@pytest.fixture(params=["database", "graph", "tangle"])
def case(request):
    return request.getfixturevalue(request.param)


def shown_rows(shards, **query):
    table = answer(RunRequest(**query), shards, Call(), BUDGET)
    assert table.exact
    return [[cell.text for cell in row.cells] for row in table.rows]


def or_empty(case):
    """A result does not tell an empty cell from an empty text."""
    return lambda cell: case.plain.text(cell) or ""


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("is_large", [False, True], ids=["kept", "probed"])
def test_a_saved_query_gives_the_right_rows(case, shards, is_large, monkeypatch):
    for name, size in AS_IF_LARGE.items() if is_large else ():
        monkeypatch.setattr(f"query_server.{name}", size)
    case.check(lambda relation: shown_rows(case.shards[shards], saved=write_query(relation)), or_empty(case))


def test_json_keeps_a_query_whole(case):
    for relation, _ in case.queries:
        assert read_query(parse_document(write_query(relation))) == relation


def check_sql(case, shards, run, dialect="sqlite", keeps_empty_texts=True):
    """SQL shows a row that has no name by its id."""

    def shown(cell):
        text = case.plain.text(cell)
        is_caption = isinstance(cell, facts.Entity) and text.startswith(
            ("order ", "line ", "likes ", "holds ")
        )
        return cell.id if is_caption else text if keeps_empty_texts else text or None

    def rows(relation):
        sql = write_sql(catalog_of(shards), relation)
        try:
            return run(sql)
        except Exception as error:  # Each driver has errors of its own.
            if dialect not in REFUSALS or not re.search(REFUSALS[dialect], str(error)):
                raise
        return None

    return case.check(rows, shown)


def test_sql_gives_the_right_rows_in_sqlite(database):
    with closing(sqlite3.connect(database.source)) as db:
        assert check_sql(database, database.shards[3], lambda sql: db.execute(sql).fetchall()) > 0.98


def test_sql_gives_the_right_rows_in_the_tables_of_a_graph(graph, tangle):
    assert check_sql(graph, graph.shards[3], in_sqlite(shop.plain_graph())) > 0.98
    assert check_sql(tangle, tangle.shards[1], in_sqlite(facts.as_tables(draw_facts(SEED)))) > 0.98


def test_sql_gives_the_right_rows_in_other_databases(database, engine, tmp_path):
    copy = copy_sqlite(database.source, engine.create())
    gqbe.build(copy.source, tmp_path / "index")
    dialect = "mariadb" if "MariaDB" in copy.run("SELECT VERSION()")[0][0] else copy.dialect
    with closing(copy.connect()) as connection:

        def run(sql):
            """MariaDB numbers the rows of a table without a key in an order of its own."""
            if dialect == "mariadb" and "row_position" in sql:
                return None
            (cursor := connection.cursor()).execute(sql)
            return cursor.fetchall()

        share = check_sql(database, open_shards(tmp_path / "index"), run, dialect)
    assert share > (0.5 if dialect == "mariadb" else 0.98)


def test_sql_keeps_the_same_rows_of_those_that_tie_at_a_limit(database):
    shards, rng, checked = database.shards[1], random.Random(SEED), 0
    with closing(sqlite3.connect(database.source)) as db:
        for relation, rows in database.queries[:200]:
            columns = columns_of(catalog_of(shards), relation, {})
            if len(rows) < 4 or is_ordered(relation):
                continue
            order = (nodes.Order(nodes.call("is_empty", nodes.Name(rng.choice(list(columns))))),)
            top = nodes.Limit(rng.choice([relation, nodes.Sort(relation, order)]), 2, rng.choice([0, 1]))
            shown = [
                (name, nodes.call("id" if each.kind == "entity" else "text", nodes.Name(name)))
                for name, each in columns.items()
            ]
            saved = write_query(nodes.Project(top, tuple(shown)))
            sql = answer(
                ExportRequest(QueryGraph(len(shown), (), (), json=saved), "sql"), shards, Call(), BUDGET
            ).text
            found = [[cell or "" for cell in row] for row in db.execute(sql)]
            assert comparable(found, False) == comparable(shown_rows(shards, saved=saved), False), sql
            checked += 1
    assert checked > 50


def test_exported_sql_that_is_read_back_gives_the_right_rows(database):
    def read_back(sql):
        try:
            return [[cell or None for cell in row] for row in shown_rows(database.shards[1], sql=sql)]
        except gqbe.InvalidRequestError as refusal:
            if not re.search("Cannot run this SQL|no column 'rowid'", str(refusal)):
                raise
        return None

    assert check_sql(database, database.shards[1], read_back, keeps_empty_texts=False) > 0.5


def test_the_queries_have_every_part_and_give_rows_with_it(database, graph):
    parts = Counter(
        part
        for case in (database, graph)
        for relation, rows in case.queries
        if rows
        for part in parts_of(relation)
    )
    wanted = {
        *FUNCTIONS,
        *get_args(nodes.TotalName),
        *get_args(nodes.WindowName),
        *(each.__name__ for each in nodes.NODES),
    }
    wanted |= {
        "left",
        "full",
        "union",
        "union_all",
        "intersect",
        "except",
        "optional",
        "related",
        "link",
        "type",
    }
    assert {part for part in wanted - {"Rank"} if not parts[part]} == set()
