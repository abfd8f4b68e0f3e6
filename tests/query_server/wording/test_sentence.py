"""Queries in words. Each case is a SELECT and, after it, its lines."""

from pathlib import Path

import pytest

from query_server.algebra.nodes import Attribute, Total
from query_server.algebra.types import Type
from query_server.export.picture import draw
from query_server.sql.select import read_select
from query_server.wording.sentence import sentence
from query_server.wording.titles import title, titles
from tests.query_server.algebra.random_relations import RandomRelations

CASES = [
    each.splitlines() for each in Path(__file__).with_name("sentences.txt").read_text("utf-8").split("\n\n")
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[1][:50])
def test_a_query_is_said(shop, case):
    assert sentence(shop, read_select(shop, case[0])) == case[1:]


def test_no_two_of_those_queries_are_said_alike():
    assert len({tuple(case[1:]) for case in CASES}) == len(CASES)


def test_any_query_has_lines_titles_and_a_picture(shop):
    relations = RandomRelations(shop, without=["word"])
    for _ in range(300):
        relation = relations.draw()
        assert all(sentence(shop, relation))
        assert len(set(found := titles(shop, relation))) == len(found)
        picture = draw(shop, relation)
        assert {end for arrow in picture.arrows for end in arrow[::2]} <= {box.name for box in picture.boxes}


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "SELECT p.name, s.name, UnitPrice FROM products p JOIN suppliers s ON s.id = supplier_id",
            ["product", "supplier", "UnitPrice"],
        ),
        (
            "SELECT strftime('%Y-%m', placed), count(*), sum(sales) FROM orders GROUP BY 1",
            ["month", "number of orders", "sum of sales"],
        ),
        (
            "SELECT f.id, a.city, b.city FROM flights f JOIN airports a ON a.id = origin "
            "JOIN airports b ON b.id = destination",
            ["id", "origin city", "destination city"],
        ),
    ],
)
def test_columns_get_titles(shop, sql, expected):
    assert titles(shop, read_select(shop, sql)) == expected


def test_a_total_gets_a_title_by_itself(shop):
    scope = {"c": Type("entity", "customers"), "o": Type("entity", "orders")}
    assert title(shop, Total("count"), scope) == "number of orders"
    assert title(shop, Total("mean", Attribute("orders.sales", "o")), scope) == "mean sales"
