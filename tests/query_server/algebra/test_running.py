"""Queries written as JSON give the rows that SQLite gives for the same SQL."""

import sqlite3
from collections import Counter
from contextlib import closing

import pytest

import gqbe
from query_server.algebra.json_form import parse_document, read_query, write_query
from query_server.algebra.nodes import (
    Aggregate,
    Among,
    Attribute,
    Combine,
    Constant,
    Distinct,
    Exists,
    Filter,
    Join,
    Limit,
    Match,
    Name,
    Order,
    Project,
    Scalar,
    Sort,
    Step,
    Total,
    Window,
    Windowed,
    call,
    number,
)

SCRIPT = """
create table shop(id integer primary key, name text, town text, size integer);
insert into shop values (1, 'Alder', 'York', 10), (2, 'Birch', 'Hull', 'unknown'), (3, 'Alder', null, 30),
    (4, 'Elm', 'York', 5), (5, 'Fir', 'Bath', 7), (6, 'Oak', 'Bath', 8), (7, 'Yew', 'Ely', 9);
create table bill(id integer primary key, shop_id references shop, amount real, paid date);
insert into bill values (1, 1, 5.5, '2024-01-05'), (2, 1, 5.5, '2024-02-29'), (3, 2, 7.25, null),
    (4, 3, null, '2024-02-01'), (5, null, 1.5, '2023-12-31'), (6, 3, 9.5, '2024-01-06');
"""
SHOPS, BILLS = Match("s", "shop"), Match("b", "bill")
NAME, TOWN, ID = (Attribute(f"shop.{each}", "s") for each in ("name", "town", "id"))
AMOUNT, PAID, SHOP_ID = (Attribute(f"bill.{each}", "b") for each in ("amount", "paid", "shop_id"))
TO_BILLS = Step("s", "bill.shop_id", "b", backwards=True)
OWN_BILLS = Match("s", steps=(TO_BILLS,), related=True)


def shown(relation, *columns):
    return Project(relation, tuple((f"c{place}", each) for place, each in enumerate(columns)))


def total(relation, *arguments, **options):
    return Aggregate(relation, (), (("total", Total(*arguments, **options)),))


CASES = {
    "select name, amount from shop left join bill on shop_id = shop.id": shown(
        Match("s", "shop", (Step("s", "bill.shop_id", "b", backwards=True, optional=True),)), NAME, AMOUNT
    ),
    "select shop_id from bill where not amount > 6 or paid >= '2024-02-01'": shown(
        Filter(
            BILLS,
            call(
                "or",
                call("not", call(">", AMOUNT, number(6))),
                call(">=", PAID, Constant("2024-02-01", "date")),
            ),
        ),
        SHOP_ID,
    ),
    "select name, (select sum(amount) from bill where shop_id = shop.id) from shop": shown(
        SHOPS, NAME, Scalar(total(OWN_BILLS, "sum", AMOUNT))
    ),
    "select name from shop where id not in (select shop_id from bill where shop_id)": shown(
        Filter(SHOPS, call("not", Exists(OWN_BILLS))), NAME
    ),
    "select id in (select shop_id from bill) from shop": shown(
        SHOPS, call("number", Among(shown(BILLS, SHOP_ID), ID))
    ),
    "select strftime('%Y-%m', paid) m, count(amount) from bill group by m": Aggregate(
        BILLS, (("m", call("format_date", PAID, Constant("%Y-%m"))),), (("n", Total("count", AMOUNT)),)
    ),
    "select count(*), max(paid) from bill where amount > 99": Aggregate(
        Filter(BILLS, call(">", AMOUNT, number(99))),
        (),
        (("n", Total("count")), ("m", Total("greatest", PAID))),
    ),
    "select amount, rank() over (order by amount desc), sum(amount) over (order by id) from bill": shown(
        Window(
            BILLS,
            (
                ("r", Windowed("rank", order=(Order(AMOUNT, descending=True),))),
                ("t", Windowed("sum", AMOUNT, order=(Order(Attribute("bill.id", "b")),))),
            ),
        ),
        AMOUNT,
        Name("r"),
        Name("t"),
    ),
    "select distinct name from shop order by name desc limit 2 offset 1": Limit(
        Distinct(shown(Sort(SHOPS, (Order(NAME, descending=True),)), NAME)), 2, 1
    ),
    "select shop.id, amount from shop full join bill on size = amount + 4.5": shown(
        Join(SHOPS, BILLS, call("=", Attribute("shop.size", "s"), call("+", AMOUNT, number(4.5))), "full"),
        ID,
        AMOUNT,
    ),
    "select town from shop except select upper(name) from shop": Combine(
        "except", shown(SHOPS, TOWN), shown(SHOPS, call("upper", NAME))
    ),
    "select (select count(*) from bill where amount > shop.id) from shop": shown(
        SHOPS, Scalar(total(Filter(BILLS, call(">", AMOUNT, ID)), "count"))
    ),
}


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("shops") / "shops.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(SCRIPT)
        yield path, connection


@pytest.fixture(scope="module")
def graph(database, open_graph):
    return open_graph(database[0], shards=2)


@pytest.mark.parametrize("sql", CASES)
def test_a_query_gives_the_rows_of_its_sql(graph, database, sql):
    table = graph.run(write_query(CASES[sql]))
    rows = [
        tuple(cell.value if cell.type != "date" else cell.text for cell in row.cells) for row in table.rows
    ]
    assert Counter(rows) == Counter(database[1].execute(sql))
    assert read_query(parse_document(table.query.json)) == CASES[sql]


def test_a_note_says_how_many_cells_a_total_skipped(graph):
    table = graph.run(write_query(total(SHOPS, "sum", Attribute("shop.size", "s"))))
    assert table.rows[0].cells[0].value == 69
    assert "skipped 1 cell of size" in table.notes[0]


def test_a_note_names_a_value_that_the_data_lacks(graph):
    table = graph.run(write_query(shown(Filter(SHOPS, call("=", TOWN, Constant("Yrok"))), NAME)))
    assert (table.count, table.notes) == (0, ("No town is 'Yrok'.",))


def test_namesakes_carry_their_own_entities(graph):
    table = graph.run(write_query(shown(Filter(SHOPS, call("=", NAME, Constant("Alder"))), NAME)))
    assert {row.cells[0].entity.id for row in table.rows} == {"shop/1", "shop/3"}


@pytest.mark.parametrize(
    ("query", "fault"),
    [
        ([], "not a list of operators"),
        ([{"filter": True}], '"filter" stands first'),
        ([{"match": "s", "typ": "shop"}], "has the field 'typ'"),
        ([{"match": "s", "type": "shpo"}], "nearest are: shop"),
        ([{"match": "s"}, {"filter": {"name": "t"}}], "there is no column 't'"),
        ([{"match": "s"}, {"filter": ["<", {"attribute": "town", "of": "s"}, 3]}], "stands beside a number"),
        ([{"match": "s"}, {"filter": ["launch", 1]}], "no function 'launch'"),
        ([{"match": "s"}, {"limit": "ten"}], '"limit" is not a whole number'),
        ([{"one_row": True}], "it has no columns"),
    ],
)
def test_a_mistake_in_a_query_is_named(graph, query, fault):
    with pytest.raises(gqbe.InvalidRequestError, match=fault):
        graph.run({"query": query})
