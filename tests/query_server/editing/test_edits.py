"""Edited queries give the rows of the SQL that a person would write, and so does their own SQL."""

import random
import sqlite3
from contextlib import closing, suppress

import pytest

import gqbe
from tests.query_server.editing.random_edits import random_edit, randomly_edited

SCHEMA = """
CREATE TABLE maker (id INTEGER PRIMARY KEY, name TEXT, country TEXT);
CREATE TABLE product (id INTEGER PRIMARY KEY, name TEXT, price REAL, maker_id INTEGER REFERENCES maker);
CREATE TABLE sale (id INTEGER PRIMARY KEY, product_id INTEGER REFERENCES product, quantity INTEGER, day DATE);
INSERT INTO maker VALUES (1, 'Acme', 'Peru'), (2, 'Bolt', 'Peru'), (3, 'Acme', 'Chile'), (4, 'O''Dell', NULL);
INSERT INTO product VALUES (1, 'Nut', 2, 1), (2, 'Nail', 2, 1), (3, 'Saw', 30, 2), (4, 'Axe', 25.5, 3),
    (5, 'Rope', NULL, NULL);
INSERT INTO sale VALUES (1, 1, 5, '2020-01-05'), (2, 1, 5, '2020-01-20'), (3, 2, 1, '2020-02-01'),
    (4, 3, 2, '2021-02-11'), (5, 3, 4, '2021-03-01');
ALTER TABLE sale ADD name TEXT;
UPDATE sale SET name = 'Receipt ' || id;
"""
PRODUCTS = "SELECT name, price FROM product"
MADE = "FROM product p JOIN maker m ON m.id = p.maker_id"
SOLD = "FROM sale s JOIN product p ON p.id = s.product_id"
RANKED = "SELECT name, rank() OVER (ORDER BY price DESC) FROM product WHERE price > 0"
STARTS = [
    PRODUCTS,
    f"SELECT DISTINCT m.country, p.price {MADE} WHERE p.price < 28",
    f"SELECT m.name, sum(p.price) {MADE} GROUP BY m.id HAVING count(*) < 3",
    f"SELECT p.name, s.day, s.quantity * p.price {SOLD} ORDER BY s.id LIMIT 4",
    "SELECT count(*), max(day) FROM sale",
    "SELECT name FROM maker UNION SELECT name FROM product",
    "SELECT name, rank() OVER (ORDER BY price) FROM product WHERE id IN (SELECT product_id FROM sale)",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with closing(sqlite3.connect(folder / "shop.sqlite")) as database:
        database.executescript(SCHEMA)
    gqbe.build(folder / "shop.sqlite", folder / "index")
    return folder


@pytest.fixture(scope="module")
def graph(folder):
    with gqbe.open(folder / "index") as opened:
        yield opened


@pytest.fixture(scope="module")
def select(folder):
    with closing(sqlite3.connect(folder / "shop.sqlite")) as database:
        yield lambda sql: [tuple(map(spelt, row)) for row in database.execute(sql)]


def spelt(value):
    with suppress(ValueError, TypeError):
        return f"{float(value):.9g}"
    return value or ""


def rows_of(graph, query):
    return [tuple(spelt(cell.text) for cell in row.cells) for row in graph.run(query).rows]


def edited(graph, sql, *edits):
    """An edit names a field as "group: name", and a condition by some of its words."""
    result = graph.edit(graph.run(sql=sql))
    for kind, *operands in edits:
        keys = {f"{each.group}: {each.name}": each.key for each in result.fields}
        if kind in ("drop", "retest"):
            keys = {operands[0]: next(each.key for each in result.conditions if operands[0] in each.text)}
        result = graph.edit(result.query, (kind, *(keys.get(each, each) for each in operands)))
    return result


@pytest.mark.parametrize(
    ("start", "edits", "expected"),
    [
        (PRODUCTS, [("where", "B < 26 AND A.maker.country = 'Chile'")], f"{PRODUCTS} WHERE id = 4"),
        (PRODUCTS, [("test", "B", "is at least", "$25.50")], f"{PRODUCTS} WHERE price >= 25.5"),
        (RANKED, [("test", "A", "is not", "Saw")], f"SELECT * FROM ({RANKED}) WHERE name <> 'Saw'"),
        (RANKED, [("compute", "length(A)")], f"SELECT *, length(name) FROM ({RANKED})"),
        (PRODUCTS, [("test", "A", "contains", "a")], f"{PRODUCTS} WHERE name LIKE '%a%'"),
        (PRODUCTS, [("test", "Product: maker", "is", "Bolt")], f"{PRODUCTS} WHERE maker_id = 2"),
        (PRODUCTS, [("test", "Product: sales", "is empty")], f"{PRODUCTS} WHERE id > 3"),
        (
            PRODUCTS,
            [("test", "Product: number of sales", "is below", "2")],
            f"{PRODUCTS} WHERE id IN (2, 4, 5)",
        ),
        (
            f"{PRODUCTS} WHERE price < 3",
            [("retest", "below 3", "is above", "26")],
            f"{PRODUCTS} WHERE id = 3",
        ),
        (f"{PRODUCTS} WHERE price < 3", [("drop", "below 3")], PRODUCTS),
        ("SELECT name FROM maker", [("test", "A", "is", "O'Dell")], "SELECT name FROM maker WHERE id = 4"),
        (
            "SELECT id, day FROM sale",
            [("test", "B", "is at most", "2020")],
            "SELECT id, day FROM sale LIMIT 3",
        ),
        (PRODUCTS, [("compute", "B * 2 + 1"), ("hide", "B")], "SELECT name, price * 2 + 1 FROM product"),
        (
            PRODUCTS,
            [("show", "Product: maker"), ("show", "Maker: country")],
            "SELECT p.name, price, m.name, country FROM product p LEFT JOIN maker m ON m.id = maker_id",
        ),
        (f"SELECT p.name, m.country {MADE}", [("hide", "B")], "SELECT name FROM product"),
        (
            f"SELECT DISTINCT m.name, p.price {MADE}",
            [("form", "B", "sum")],
            f"SELECT m.name, sum(p.price) {MADE} GROUP BY m.id",
        ),
        (
            f"SELECT m.country, p.price {MADE} JOIN sale s ON s.product_id = p.id WHERE s.quantity > 0",
            [("form", "B", "sum")],
            "SELECT 'Peru', 34",
        ),
        (
            f"SELECT s.day, s.quantity, p.price {SOLD}",
            [
                ("compute", "B * C"),
                ("hide", "B"),
                ("hide", "B"),
                ("form", "B", "sum"),
                ("form", "A", "by month"),
            ],
            f"SELECT strftime('%Y-%m', day), sum(quantity * price) {SOLD} GROUP BY 1",
        ),
        (
            f"SELECT m.country, count(*) {MADE} GROUP BY 1",
            [("test", "B", "is above", "1")],
            "SELECT 'Peru', 3",
        ),
        (f"SELECT m.name, sum(p.price) {MADE} GROUP BY m.id", [("hide", "A")], "SELECT 59.5"),
        (
            f"SELECT m.name, max(price) {MADE} GROUP BY m.id",
            [("form", "B", "each")],
            f"SELECT m.name, price {MADE}",
        ),
        (f"{PRODUCTS} ORDER BY price DESC LIMIT 2", [("where", "B < 30")], f"{PRODUCTS} WHERE id IN (1, 4)"),
        (f"{PRODUCTS} ORDER BY price DESC LIMIT 2", [("top",)], PRODUCTS),
    ],
)
def test_edits_give_the_rows_that_were_meant(graph, select, start, edits, expected):
    query = edited(graph, start, *edits).query
    assert (
        sorted(rows_of(graph, query))
        == sorted(select(expected))
        == sorted(select(graph.export(query, "sql")))
    )


def test_sorting_keeps_the_rows_that_a_limit_left(graph):
    result = edited(graph, PRODUCTS, ("top", "2", "B"), ("sort", "A", "rising"))
    assert rows_of(graph, result.query) == [("Axe", "25.5"), ("Saw", "30")]
    assert (result.limit, [each.order for each in result.columns]) == (2, ["rising", ""])


def test_a_type_starts_its_table_and_a_field_lists_its_values(graph, select):
    table = graph.edit(None, ("start", "maker"))
    assert rows_of(graph, table.query) == select("SELECT * FROM maker")
    assert rows_of(graph, graph.edit(table.query, ("values", "C", "E")).query) == [("Chile",), ("Peru",)]


def test_a_condition_is_offered_as_a_test_with_values(graph):
    (condition,) = edited(graph, PRODUCTS, ("test", "Product: maker", "is not", "Bolt")).conditions
    assert (condition.test, condition.values, condition.type) == ("is not", ("maker/2",), "entity")
    assert "Bolt" in condition.text


def test_an_edit_of_a_condition_that_has_gone_is_named(graph):
    assert "left out" in graph.edit(graph.run(sql=PRODUCTS), ("drop", "gone")).notes[0]


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (("test", "B", "is below", "1OO"), "'1OO' is not a number"),
        (("test", "B", "contains", "1"), "no test"),
        (("test", "B", "is"), "takes a value"),
        (("form", "A", "sum"), "cannot be shown"),
        (("hide", "C"), "no column"),
        (("hide",), "wrong operands"),
        (("top", "-1"), "whole number"),
        (("show", "colour"), "no field"),
        (("apply", "x"), "no edit"),
    ],
)
def test_a_wrong_edit_says_why(graph, edit, complaint):
    with pytest.raises(gqbe.InvalidRequestError, match=complaint):
        edited(graph, PRODUCTS, edit)


@pytest.mark.parametrize("start", STARTS)
def test_whatever_is_offered_runs_and_agrees_with_its_sql(graph, select, start):
    chance = random.Random(start)
    for _ in range(6):
        result = edited(graph, start, ("sort", "A", "rising"))
        assert sorted(rows_of(graph, result.query)) == sorted(select(start))
        result = graph.edit(result.query, ("top",))
        for _ in range(6):
            edit = random_edit(chance, graph, result)
            try:
                result = graph.edit(result.query, edit)
            except gqbe.InvalidRequestError as error:
                assert "twice" in str(error) or error.reason == "AMBIGUOUS_NAME", edit  # noqa: PT017
            assert sorted(rows_of(graph, result.query)) == sorted(
                select(graph.export(result.query, "sql"))
            ), edit


@pytest.mark.parametrize(
    "start", [("Film",), ("Person", "directed"), ("", "founded"), ("Country", "capital")]
)
def test_the_sql_that_is_offered_for_a_graph_gives_its_rows(start):
    with gqbe.open() as graph:
        offered = [result for result in randomly_edited(graph, start, 4) if result.sql]
        for result in offered:
            again = graph.run(sql=result.sql).query
            assert sorted(rows_of(graph, again)) == sorted(rows_of(graph, result.query)), result.sql
    assert len(offered) > 20


def test_the_sql_that_is_offered_for_a_file_needs_no_cleaning(open_graph, tmp_path):
    (tmp_path / "sales.csv").write_text('Region,Amount\nWest,"$1,000.50"\nWest,$2.00\nEast,($3.00)\n')
    graph = open_graph(tmp_path / "sales.csv", tables=True)
    result = edited(graph, "SELECT Region, Amount FROM sales", ("form", "B", "sum"))
    assert rows_of(graph, graph.run(sql=result.sql).query) == [("East", "-3"), ("West", "1002.5")]
