"""Exported SQL gives the table shown, in the database that the graph was built from."""

import re
import sqlite3
from contextlib import closing

import pytest
from sqlglot import exp

import gqbe
from gqbe_common.origins import Origins
from query_server.export.sql.syntax import Dialect
from tests.query_server.algebra.random_relations import comparable
from tests.query_server.export import shop
from tests.query_server.export.engines import in_sqlite
from tests.query_server.export.random_queries import RandomQueries
from tests.query_server.export.written import where, written


def as_shown(cell):
    """A row with no name is shown by its id."""
    is_caption = (
        cell.type == "entity"
        and cell.text != cell.entity.id
        and re.match("(order|likes|holds)/", cell.entity.id)
    )
    return cell.entity.id if is_caption else cell.text or None


def check(graph, run, *queries):
    """Each query has rows, and its SQL gives them."""
    for query in queries:
        table = graph.run(query)
        shown = [list(map(as_shown, row.cells)) for row in table.rows]
        sql, is_ranked = graph.export(table, "sql"), bool(table.query.limit)
        assert shown, sql
        assert comparable(run(sql), is_ranked) == comparable(shown, is_ranked), sql


@pytest.mark.parametrize("is_database", [True, False])
def test_random_rankings_give_their_answers_in_order(open_graph, shop_file, plain, is_database):
    graph, answered = open_graph(shop_file) if is_database else plain, 0
    queries = RandomQueries(graph, words=("wild", "calm", "cafe"))
    with closing(sqlite3.connect(shop_file)) as db:
        for query in (queries.draw(ranked=True) for _ in range(80)):
            if graph.run(query).rows:
                check(graph, db.execute if is_database else in_sqlite(shop.plain_graph()), query)
                answered += 1
    assert answered > 40


def test_sqlite_with_loose_keys_and_types(open_graph, sqlite_file):
    path = sqlite_file("""
        CREATE TABLE shelf (code TEXT PRIMARY KEY COLLATE NOCASE, name TEXT COLLATE NOCASE, description TEXT);
        INSERT INTO shelf VALUES ('7', 'Top', 'high up'), ('007', 'top', NULL),
            ('a/b', 'Low', 'cafe\u0301'), (NULL, 'Low', '');
        CREATE TABLE box (id BLOB PRIMARY KEY, first_name, last_name, weight, shelf REFERENCES shelf);
        INSERT INTO box VALUES (x'0a', 'Ann', 'Lee', 1, 7), (x'ff', NULL, 'Ray ', '1.0', 'A/B'),
            (x'00', 'Bo', '', '', 'gone'), (x'01', 'Cy', 'Lee', 2.5, '007');
        CREATE TABLE slot (rowid TEXT, day, box REFERENCES box, PRIMARY KEY (day, box));
        INSERT INTO slot VALUES ('r', 1, x'0a'), ('r', 'two', x'0a'), ('s', 1, x'ff');""")
    is_shelf = where("A|type|x1|type", x1=("one_of", "shelf"))
    with closing(sqlite3.connect(path)) as db:
        check(
            open_graph(path),
            db.execute,
            written("A B", ["A|box.shelf|B"]),
            written("A", [], where("A|box.shelf|x1")),
            written("A", [], is_shelf, where("x1|box.shelf|A")),
            written("A:id B:name:A C:description:A", [], is_shelf),
            written("A:id", [], is_shelf, where(A=("none_of", "shelf/a%2Fb"))),
            written("A:id", [], where(A=("one_of", "shelf/%004", "box/ff", "slot/two/0a"))),
            written("A B:count", ["B|shelf.name|A|value"]),
            written("A B:count", ["B|box.weight|A|value"]),
            written("A B:distinct_count", ["B|slot.box|A"]),
            written("A", [], where("A|box.weight|x1|value"), where(A=("contains", "n l"))),
            written("A B:count", ["B|type|A|type"]),
            written(
                "A",
                [],
                where(A=("starts_with", "l"), weight=1),
                where(A=("contains", "cy"), weight=2),
                limit=4,
            ),
        )


_OWN_TYPES = {
    "duckdb": ("FLOAT", "UUID", "BLOB", "'\\xFF'::BLOB", "VARCHAR COLLATE NOCASE", "ENUM('b', 'a')"),
    "postgres": ("REAL", "UUID", "BYTEA", "'\\xff'", "TEXT", "MONEY"),
    "mysql": ("FLOAT", "UUID", "BINARY(1)", "x'ff'", "TEXT CHARACTER SET latin1", "ENUM('b', 'a')"),
}


def test_types_that_compare_in_their_own_way(open_graph, engine):
    database = engine.create()
    single, uuid, binary, byte, text, other = _OWN_TYPES[database.dialect]
    uuid = (
        "CHAR(36)"
        if database.dialect == "mysql" and "MariaDB" not in database.run("SELECT VERSION()")[0][0]
        else uuid
    )
    first, second = ("2.5", "10") if other == "MONEY" else ("a", "b")
    ids = [f"0000000{number}-0000-4000-8000-000000000000" for number in range(3)]
    database.run(f"""
        CREATE TABLE tag (id {binary} PRIMARY KEY, name VARCHAR(9)); INSERT INTO tag VALUES ({byte}, 'Red');
        CREATE TABLE part (id {uuid} PRIMARY KEY, name {text}, price {single}, grade {other}, sold BOOLEAN,
            tag {binary}, FOREIGN KEY (tag) REFERENCES tag (id));
        INSERT INTO part VALUES ('{ids[0]}', 'Cog', 21.35, '{first}', true, {byte}),
            ('{ids[1]}', 'cog', 0.1, '{second}', false, {byte}), ('{ids[2]}', 'Cög', 21.35, NULL, NULL, NULL);
        CREATE TABLE lot (id INTEGER PRIMARY KEY, name VARCHAR(9));
        INSERT INTO lot VALUES (7, 'Seven'), (0, 'Nil');
        CREATE TABLE bid (name VARCHAR(9), lot VARCHAR(9));
        INSERT INTO bid VALUES ('One', '007'), ('Two', 'n/a');""")
    check(
        open_graph(database.source, keys=["bid.lot=lot.id"]),
        database.run,
        written("A:id B", ["A|part.price|B|value"], where(B=("one_of", "21.35", "0.1"))),
        written("A:id B:least", ["x1|part.tag|A", "x1|part.grade|B|value"]),
        written("A B:count", ["B|part.name|A|value"]),
        written("A", [], where("A|part.name|x1|value", x1=("contains", "O"))),
        written("A", [], where("A|part.sold|x1|value", x1=("one_of", "1"))),
        written("A", [], where(A=("one_of", f"part/{ids[1]}", "tag/ff"))),
        written("A B", ["A|bid.lot|B"]),
    )


_KEYWORDS = {
    "duckdb": "SELECT keyword_name FROM duckdb_keywords()",
    "postgres": "SELECT word FROM pg_get_keywords()",
    "mysql": "SELECT lower(word) FROM information_schema.keywords",
}


def test_a_keyword_may_name_a_table_or_a_column(engine):
    database = engine.create()
    words = sorted({word for (word,) in database.run(_KEYWORDS[database.dialect]) if word.isidentifier()})
    refused = []
    for dialect, db in ((database.dialect, database.connect()), ("sqlite", sqlite3.connect(":memory:"))):
        with closing(db):
            for word in (word for word in words if Dialect(dialect).identifier(word) == word):
                quoted = exp.to_identifier(word, quoted=True).sql(dialect)
                table = f"WITH {quoted} AS (SELECT 1 AS {quoted})"
                try:
                    db.cursor().execute(f"{table} SELECT t.{word} AS {word} FROM {word} AS t")
                except Exception:  # Each driver has errors of its own.
                    refused.append(word)
    assert not refused, " ".join(refused)
    assert len(words) > 400


def test_long_lists_stay_within_what_an_engine_parses(open_graph, sqlite_file):
    path = sqlite_file("""
        CREATE TABLE pair (id INTEGER PRIMARY KEY, a, b);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 1500)
        INSERT INTO pair SELECT i, i, -i FROM n""")
    core, excluded = ["x1|pair.a|A|value", "x1|pair.b|B|value"], [[i, -i] for i in range(1, 1001)]
    with closing(sqlite3.connect(path)) as db:
        check(
            open_graph(path),
            db.execute,
            written("A B", core, excluded=excluded),
            written("A B", core, limit=1100),
        )


def test_an_index_that_lacks_its_databases_names_must_be_rebuilt(sqlite_file, tmp_path):
    gqbe.build(sqlite_file("CREATE TABLE old (id, age); INSERT INTO old VALUES (1, 2)"), tmp_path / "index")
    with gqbe.open(tmp_path / "index") as graph, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Origins, "from_json", lambda _: Origins())
        with pytest.raises(gqbe.InvalidRequestError, match="Rebuild it from the database"):
            graph.export(written("A B", ["A|old.age|B|value"]), "sql")
