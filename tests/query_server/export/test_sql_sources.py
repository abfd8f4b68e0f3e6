"""Exported SQL reads a source's cells as the build did, whatever the session or the loader makes of them."""

import json
import sqlite3
from contextlib import closing

import duckdb
import pytest
from openpyxl import Workbook

from query_server.algebra.json_form import write_query
from query_server.algebra.nodes import (
    Aggregate,
    Attribute,
    Constant,
    Filter,
    Match,
    Name,
    Order,
    Project,
    Sort,
    Step,
    Total,
    call,
    number,
)
from tests.query_server.algebra.random_relations import comparable


def check(graph, run, *relations):
    for relation in relations:
        table = graph.run(write_query(relation))
        shown, sql = (
            [[cell.text or None for cell in row.cells] for row in table.rows],
            graph.export(table, "sql"),
        )
        assert shown, sql
        assert comparable(run(sql), False) == comparable(shown, False), sql


def uses_of(table, *names):
    """Each column is shown, grouped by, and reduced to its least."""
    rows = Match("row", table)
    for cell in (Attribute(f"{table}.{name}", "row") for name in names):
        yield Project(rows, (("id", call("id", Name("row"))), ("cell", cell)))
        yield Aggregate(rows, (("cell", cell),), (("rows", Total("count")),))
        yield Aggregate(rows, (), (("least", Total("least", cell)), ("cells", Total("count", cell))))


def where(table, name, function, *constants):
    test = call(function, Attribute(f"{table}.{name}", "row"), *constants)
    return Filter(Match("row", table), test)


_ITEMS = """item_id,name,pad,word,sold,at,money,day,missing,odd,share,kind_id,extra
1,Ann, 12 , a,Yes,10:30,"$1,200.50",03/04/2021,N/A,1,10%,1,"{""size"": 1, ""box"": {""tag"": ""x""}}"
2,Bob, 13,a ,No,9:05,$3.00,25/04/2021,3,2,12.5%,2.0,"{""size"": 12, ""box"": {""tag"": ""y""}}"
3,Cy,14 ,  ,Yes,11:00,($4.00),26/04/2021,4,many,1%, 1,"{""size"": 3}"
4,Di,15,d,,12:00,$5,27/04/2021,5,4,2%,NULL,
5,Ed,15,d,,12:00,$5,27/04/2021,5,4,2%,2,
"""


@pytest.mark.parametrize("last_row", ["", "Total,,69,,,,,,,,,,\n"], ids=["plain", "with a total"])
def test_files_that_duckdb_has_typed_by_itself(open_graph, tmp_path, last_row):
    (tmp_path / "items.csv").write_text(_ITEMS + last_row)
    (tmp_path / "kinds.csv").write_text("kind_id,name\n1,One\n2,Two\n")
    names = [*_ITEMS.partition("\n")[0].split(","), "extra.size", "extra.box.tag"]
    with duckdb.connect() as db:
        for name in ("items", "kinds"):
            db.execute(f"CREATE TABLE {name} AS FROM read_csv(?)", [str(tmp_path / f"{name}.csv")])
        kinds = Match("item", "items", (Step("item", "items.kind_id", "kind"),))
        check(open_graph(tmp_path), lambda sql: db.execute(sql).fetchall(), kinds, *uses_of("items", *names))


def test_the_first_line_names_the_columns_that_duckdb_would_spoil(open_graph, tmp_path):
    (tmp_path / "posts.csv").write_text(
        "id,name,sent\n1,Eve,2021-03-04T23:00:00-02:00\n2,Bo,2021-03-05T00:30:00+01:00\n"
    )
    graph, late = (
        open_graph(tmp_path, tables=True),
        where("posts", "sent", ">", Constant("2021-03-05", "date")),
    )
    assert graph.export(graph.run(write_query(late)), "sql").startswith(
        "-- Load these columns as text: posts.sent."
    )
    with duckdb.connect() as db:
        db.execute(
            "CREATE TABLE posts AS FROM read_csv(?, types = {'sent': 'TEXT'})", [str(tmp_path / "posts.csv")]
        )
        check(graph, lambda sql: db.execute(sql).fetchall(), late)


def test_a_pivot_table_and_a_file_of_json(open_graph, tmp_path):
    rows = [("North", "Tea", 1), (None, "Jam ", 2), (None, "Oil", 3), ("North Total", None, 6)]
    rows += [("South", "Tea", 4), (None, "Jam", 5), (None, "Oil", 7), ("South Total", None, 16)]
    book = Workbook()
    book.active.title = "sales"
    for row in (("region", "product", "units"), *rows):
        book.active.append(row)
    book.save(tmp_path / "sales.xlsx")
    people = [
        {"name": "Ann", "town": " Ayr", "home": {"floor": 2}},
        {"name": "Bo", "town": "", "home": {"floor": 11}},
    ]
    (tmp_path / "people.json").write_text(json.dumps(people))
    with duckdb.connect() as db:
        db.execute("CREATE TABLE people AS FROM read_json(?)", [str(tmp_path / "people.json")])
        db.execute("CREATE TABLE sales (region TEXT, product TEXT, units DOUBLE)")
        db.executemany("INSERT INTO sales VALUES (?, ?, ?)", rows)
        uses = *uses_of("sales", "region", "product", "units"), *uses_of("people", "town", "home.floor")
        check(open_graph(tmp_path), lambda sql: db.execute(sql).fetchall(), *uses)


_DOCUMENTS = """
    CREATE TABLE doc (id INTEGER PRIMARY KEY, name VARCHAR(9), body JSON, score JSON, done BOOLEAN);
    INSERT INTO doc VALUES (1, 'One', '{"size": 9, "a b": {"it''s": "x"}}', '10', true),
        (2, 'Two', '{"size": 10, "a b": {"it''s": null}}', '9', false), (3, 'Six', NULL, NULL, NULL);"""
_DOCUMENT_COLUMNS = ("body", "body.size", "body.a b.it's", "score", "done")


def test_json_and_booleans(open_graph, engine):
    database = engine.create(_DOCUMENTS)
    check(open_graph(database.source), database.run, *uses_of("doc", *_DOCUMENT_COLUMNS))


def test_json_and_collations_in_sqlite(open_graph, sqlite_file):
    path = sqlite_file(_DOCUMENTS.replace("VARCHAR(9)", "TEXT COLLATE NOCASE").replace("'Six'", "'six'"))
    with closing(sqlite3.connect(path)) as db:
        others = where("doc", "name", "<>", Constant("SIX"))
        check(open_graph(path), db.execute, others, *uses_of("doc", "name", *_DOCUMENT_COLUMNS))


def test_times_are_the_same_in_a_session_of_another_zone(open_graph, engine):
    database = engine.create()
    is_mysql = database.dialect == "mysql"
    in_zone = "SET time_zone = '{}:00';" if is_mysql else "SET TimeZone = 'Etc/GMT{}';"
    moment = "TIMESTAMP NULL" if is_mysql else "TIMESTAMPTZ"
    database.run(f"""{in_zone.format("+0")}
        CREATE TABLE post (id INTEGER PRIMARY KEY, name TEXT, sent {moment});
        INSERT INTO post VALUES (1, 'Eve', '2020-12-31 23:00:00'), (2, 'Dawn', '2021-01-01 02:00:00');""")
    check(
        open_graph(database.source),
        lambda sql: database.run(in_zone.format("+9") + sql),
        where("post", "sent", ">=", Constant("2021-01-01", "date")),
        Project(Match("row", "post"), (("year", call("year", Attribute("post.sent", "row"))),)),
        *uses_of("post", "sent"),
    )


def test_decimals_of_seventeen_digits(open_graph, engine):
    database = engine.create("""
        CREATE TABLE pay (id INTEGER PRIMARY KEY, name VARCHAR(9), amount DECIMAL(22, 4));
        INSERT INTO pay VALUES (1, 'One', 1234567890123.4567), (2, 'Two', 1234567890123.4568),
            (3, 'Six', 2.5);""")
    graph, amount = open_graph(database.source), number(1234567890123.4567)
    check(graph, database.run, *(where("pay", "amount", sign, amount) for sign in ("=", "<>", "<=", ">=")))
    table = graph.run(write_query(list(uses_of("pay", "amount"))[1]))
    shown = sorted(row.cells[0].text for row in table.rows)
    assert sorted(str(amount.normalize()) for amount, _ in database.run(graph.export(table, "sql"))) == shown


@pytest.mark.slow
def test_inheritance_search_paths_and_collations_in_postgresql(open_graph, postgresql):
    database = postgresql.create("""
        CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        CREATE TABLE town (id INTEGER PRIMARY KEY, name TEXT COLLATE loose);
        CREATE TABLE capital (PRIMARY KEY (id)) INHERITS (town);
        INSERT INTO town VALUES (1, 'ayr'), (2, 'York'); INSERT INTO capital VALUES (3, 'Rome');
        CREATE SCHEMA other; CREATE TABLE other.town (id INTEGER PRIMARY KEY, name TEXT);""")
    name = Attribute("town.name", "row")
    check(
        open_graph(database.source),
        lambda sql: database.run(f"SET search_path = other, public; {sql}"),
        where("town", "name", "contains", Constant("R")),
        where("town", "name", "<>", Constant("AYR")),
        Sort(Match("row", "town"), (Order(name),)),
        *uses_of("town", "name"),
    )
