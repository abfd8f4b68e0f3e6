"""Exported SQL reads as a person would write it."""

import re

import pytest

from tests.databases.copying import copy_sqlite
from tests.query_server.export.written import where, written


@pytest.fixture(scope="module")
def graph(open_graph, shop_file):
    return open_graph(shop_file)


def one_line(sql):
    return re.sub(r"(?<=\() | (?=\))", "", " ".join(sql.split()))


@pytest.mark.parametrize(
    ("query", "sql"),
    [
        (
            written("A B", ["A|Item.unit price|B|value"], where(B=("in_range", "< 10"))),
            'SELECT i.title AS item, i."unit price" FROM Item AS i WHERE i."unit price" < 10',
        ),
        (
            written("A", [], where("A|Item.maker|x1", "x1|user.region|x2", x2=("one_of", "Region/far"))),
            """SELECT i.title AS name FROM Item AS i
            WHERE i.maker IN (SELECT u.id FROM "user" AS u WHERE u.region = 'far' /* Land far */)""",
        ),
        (
            written(
                "A",
                [],
                where("A|type|x1|type", x1=("one_of", "user")),
                where("x2|order.buyer|A", negated=True),
            ),
            """SELECT u.name AS "user" FROM "user" AS u
            WHERE u.id NOT IN (SELECT o.buyer FROM "order" AS o WHERE o.buyer IS NOT NULL)""",
        ),
        (
            written("A B:count", ["x1|user.id|A|value", "B|order.buyer|x1"], where(B=("in_range", "> 1"))),
            """SELECT u.id, COUNT(*) AS "number of orders" FROM "user" AS u
            JOIN "order" AS o ON u.id = o.buyer GROUP BY u.id HAVING COUNT(*) > 1""",
        ),
        (
            written("A", ["x1|Item.title|A|value"], where(A=("none_of", "a_b kit", "O'Brien kit"))),
            "SELECT DISTINCT i.title FROM Item AS i WHERE i.title NOT IN ('O''Brien kit', 'a_b kit')",
        ),
        (
            written("A", [], where("x1|order.buyer|A", at_least=3)),
            """SELECT u.name FROM "user" AS u
            LEFT JOIN (SELECT o.buyer, COUNT(*) AS count FROM "order" AS o GROUP BY o.buyer) AS t
            ON t.buyer = u.id WHERE COALESCE(t.count, 0) >= 3""",
        ),
    ],
    ids=["no cast", "no needless table", "has none", "a total", "a list", "a count"],
)
def test_sql_is_plain(graph, query, sql):
    assert one_line(graph.export(query, "sql")) == one_line(sql)


def test_sql_for_a_graph_with_no_database_says_where_it_runs(sample):
    first_line = sample.export(written("A B", ["A|directed|B"]), "sql").splitlines()[0]
    assert first_line == "-- For SQLite, with the graph in edges(subject, label, object), names(id, name)."


def test_other_databases_get_exists(open_graph, shop_file, duckdb_files):
    graph = open_graph(copy_sqlite(shop_file, duckdb_files.create()).source)
    sql = graph.export(written("A", [], where("x1|order.buyer|A")), "sql")
    assert one_line(sql).endswith('WHERE EXISTS (SELECT 1 FROM "order" AS o WHERE u.id = o.buyer)')
