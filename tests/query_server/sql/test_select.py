"""A SELECT gives the rows that its own database gives, or is refused with the reason."""

import random
import sqlite3
from contextlib import suppress
from pathlib import Path

import pytest

import gqbe
from query_server.algebra import nodes
from query_server.algebra.functions import FUNCTIONS
from query_server.algebra.json_form import parse_document, read_query

HERE = Path(__file__).parent
SHOP = (HERE / "shop.sql").read_text()


def queries_for(dialect):
    sections = [each.split("\n") for each in (HERE / "queries.txt").read_text().split("\n# ")[1:]]
    return [line for heading, *lines in sections if dialect in heading.split() for line in lines if line]


def spelt(cell):
    """One spelling, whichever type a driver gives."""
    text = {"None": "", "True": "1", "False": "0", "true": "1", "false": "0"}.get(
        str(cell), str(cell).strip()
    )
    with suppress(ValueError):
        return f"{round(float(text), 4) + 0:.12g}"
    return text.removesuffix(" 00:00:00")


def difference(graph, sql, wanted):
    """None if the rows are right, also when the query is run again from its JSON."""
    table, wanted = graph.run(sql=sql), [tuple(map(spelt, row)) for row in wanted]
    order = list if "ORDER BY" in sql.rpartition(")")[2] else sorted
    for result in (table, graph.run(graph.export(table, "json"))):
        if order(rows := [tuple(spelt(cell.text) for cell in row.cells) for row in result.rows]) != order(
            wanted
        ):
            return sql, order(rows), order(wanted)
    return None


def differences(graph, dialect, run):
    found = []
    for sql in queries_for(dialect):
        try:
            found.append(difference(graph, sql, run(sql)))
        except gqbe.Error as error:
            found.append((sql, str(error)))
    return list(filter(None, found))


@pytest.fixture(scope="module")
def open_sqlite(open_graph, tmp_path_factory):
    """Gives the graph of a script's database, and a function that runs SQL on that database."""
    connections = []

    def opened(script):
        path = tmp_path_factory.mktemp("sql") / "data.sqlite"
        connections.append(db := sqlite3.connect(path))
        db.executescript(f"PRAGMA synchronous = OFF; {script}")
        return open_graph(path), lambda sql: db.execute(sql).fetchall()

    yield opened
    for db in connections:
        db.close()


@pytest.fixture(scope="module")
def shop(open_sqlite):
    return open_sqlite(SHOP)


def test_queries_give_what_sqlite_gives(shop):
    assert differences(shop[0], "sqlite", shop[1]) == []


def test_queries_give_what_other_databases_give(engine, open_graph):
    database = engine.create(SHOP)
    assert differences(open_graph(database.source), database.dialect, database.run) == []


@pytest.mark.slow
def test_what_only_postgresql_knows_is_refused(postgresql, open_graph):
    database = postgresql.create("""
        CREATE TYPE size AS ENUM ('small', 'large');
        CREATE TABLE boats (name TEXT, size size); CREATE TABLE ferries () INHERITS (boats);
        INSERT INTO boats VALUES ('Tern', 'small'), ('Ibis', 'large');
        INSERT INTO ferries VALUES ('Auk', 'large')""")
    graph, sql = open_graph(database.source), "SELECT name FROM ONLY boats WHERE size = 'large'"
    assert difference(graph, sql, database.run(sql)) is None
    for sql, message in (("SELECT name FROM boats", "inherit"), ("SELECT max(size) FROM ferries", "an enum")):
        with pytest.raises(gqbe.InvalidRequestError, match=message):
            graph.run(sql=sql)


def test_the_manual_lists_every_function_of_the_algebra():
    manual = (HERE.parents[2] / "docs/queries.md").read_text()
    assert [name for name in FUNCTIONS if f"`{name}`" not in manual] == []


def parts_of(graph, sql, kind):
    relation = read_query(parse_document(graph.export(graph.run(sql=sql), "json")))
    return [each for each in nodes.walk(relation) if isinstance(each, kind)]


def test_joins_along_keys_become_steps(shop):
    sql = """SELECT t.name FROM towns t JOIN people p ON p.town = t.id LEFT JOIN orders o ON o.person = p.id
        WHERE p.id NOT IN (SELECT person FROM orders WHERE item = 'ham')"""
    outer, inner = parts_of(shop[0], sql, nodes.Match)
    assert [(step.label, step.backwards, step.optional) for step in outer.steps] == [
        ("people.town", True, False),
        ("orders.person", True, True),
    ]
    assert inner.related
    assert not parts_of(shop[0], sql, nodes.Join | nodes.Among)


def test_columns_are_titled_as_they_were_written(shop):
    table = shop[0].run(sql="SELECT name, name, id AS number, max(height), id + 1 FROM people GROUP BY id")
    assert [each.title for each in table.columns] == ["name", "name 2", "number", "max(height)", "id + 1"]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("DROP TABLE people", "DROP is not supported"),
        ("ATTACH 'other.db' AS other", "ATTACH is not supported"),
        ("WITH a AS (SELECT 1) DELETE FROM people", "DELETE is not supported"),
        ("SELECT 1; SELECT 2", "a second statement"),
        ("SELECT * INTO copy FROM people", "INTO"),
        ("SELECT * FROM read_csv('people.csv')", "Only the tables of the index"),
        ("SELECT * FROM sqlite_master", "There is no table 'sqlite_master'"),
        ("SELECT load_extension('x')", "the function LOAD_EXTENSION"),
        ("SELECT random()", "the function RANDOM"),
        ("WITH RECURSIVE n AS (SELECT 1 UNION SELECT 2 FROM n) SELECT * FROM n", "RECURSIVE"),
        ("SELECT name FROM people GROUP BY ROLLUP (name)", "ROLLUP"),
        ("SELECT name FROM people WHERE name REGEXP 'a'", "REGEXP"),
        ("SELECT id FROM people EXCEPT ALL SELECT id FROM towns", "EXCEPT ALL"),
        (
            "SELECT sum(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM people",
            "the frame",
        ),
        ("SELECT date(born, 'weekday 1') FROM people", "the modifier 'weekday 1'"),
        ("SELECT date(height) FROM people", "no date"),
        ("SELECT nam FROM people", "The nearest are: name"),
        ('SELECT "nam" FROM people', "The nearest are: name"),
        ("SELECT name FROM persons", "There is no table"),
        ("SELECT name FROM people, towns", "people.name or towns.name"),
        ("SELECT item, quantity FROM orders GROUP BY item", "differs between the rows"),
        ("SELECT id FROM people WHERE count(*) > 1", "stands in WHERE"),
        ("SELECT max(count(*)) FROM people", "within a total"),
        ("SELECT id FROM people ORDER BY 2", "no column 2"),
        ("SELECT (SELECT 1, 2)", "several columns"),
        ("SELECT ntile() OVER () FROM people", "NTILE"),
        ("SELECT 1 FROM people, people", "two tables are called people"),
        ("SELECT FROM WHERE", "syntax"),
        ("SELECT 'open", "syntax"),
        pytest.param("SELECT " + "(" * 3000 + "1" + ")" * 3000, "Cannot run this SQL", id="deep"),
        pytest.param("SELECT id" + " + id" * 100 + " FROM people", "nested more than", id="long sum"),
        pytest.param(
            "SELECT " + "nullif(" * 18 + "id" + ", 1)" * 18 + " FROM people", "parts", id="doubling"
        ),
        pytest.param(
            "SELECT 1 FROM " + ", ".join(f"towns t{n}" for n in range(65)), "64 tables", id="tables"
        ),
        pytest.param("SELECT " + "*, " * 300 + "1 FROM people", "2,000 columns", id="wide"),
        pytest.param(
            "SELECT " + "nullif(" * 11 + "id" + ", 1)" * 11 + " FROM people ORDER BY " + "1, " * 9999 + "1",
            "parts",
            id="reused",
        ),
        pytest.param("SELECT 1" + " " * 100_000, "characters", id="long"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(shop, sql, message):
    with pytest.raises(gqbe.InvalidRequestError, match=message):
        shop[0].run(sql=sql)


UNTIDY = """
CREATE TABLE parents (id INTEGER PRIMARY KEY);
CREATE TABLE t (
    whole INTEGER, real REAL, either NUMERIC, digits TEXT, spelt TEXT, word TEXT, blank TEXT, gaps TEXT,
    padded TEXT, mixed INTEGER, day DATE, moment TEXT, anycase TEXT COLLATE NOCASE, untyped,
    parent REFERENCES parents
);
INSERT INTO parents VALUES (1), (2);
INSERT INTO t VALUES
    (7, 2.0, 7, '7', '1.0', 'b', '', '', 'b ', 7, '2021-03-04', '2021-03-04 00:00:00', 'b', 7, 1),
    (-3, 2.5, 2.5, '10', '1', 'B', 'b', NULL, ' a', '', '2020-02-29', '2021-03-04 10:00:00', 'A', 2, 9),
    (0, -7.0, 10, '2', '2.50', '7 up', '7', 'b', 'c', 'n/a', NULL, '2020-01-31 23:59:59', 'c', 10, NULL),
    (NULL, NULL, NULL, NULL, NULL, NULL, 'c', '7', NULL, 2, '2021-12-31', NULL, NULL, NULL, 2),
    (10, 7.0, 2, '7', '7', 'a', 'b', 'b', 'b', NULL, '2021-03-04', '2021-03-05 00:00:00', 'B', 7, 1);
"""
COLUMNS = [
    *("whole", "real", "either", "digits", "spelt", "word", "blank", "gaps", "padded", "mixed", "day"),
    *("moment", "anycase", "untyped", "parent"),
]
CONSTANTS = ["7", "2", "2.5", "2.0", "'7'", "'10'", "'b'", "''", "'2021-03-04'", "'2021'", "NULL"]
FORMS = [
    *[f"({{}} {sign} {{}})" for sign in ("=", "<>", "<", ">=", "+", "/", "*", "||", "IS", "AND", "OR")],
    *("({} IS NULL)", "({} IN ({}, {}))", "({} LIKE '%b')", "(NOT {})", "coalesce({}, {})", "nullif({}, {})"),
    *("iif({}, {}, {})", "length({})", "lower({})", "trim({})", "abs({})", "max({}, {})", "substr({}, 2)"),
    *("CAST({} AS INTEGER)", "CAST({} AS TEXT)", "CAST({} AS REAL)", "date(moment)", "strftime('%Y', day)"),
]
SELECTS = [
    "SELECT whole, {} FROM t",
    "SELECT whole FROM t WHERE {}",
    "SELECT count(*) FROM t GROUP BY ({0}) || '', {0} IS NULL",
    "SELECT count({0}), count(DISTINCT {0}) FROM t",
    "SELECT sum({}) / 2 FROM t",
    "SELECT whole FROM (SELECT whole, {} AS x FROM t) ORDER BY x, whole",
    "SELECT whole FROM t WHERE {0} IN (SELECT {1} FROM t)",
    "SELECT count(*) FROM (SELECT {0} FROM t UNION SELECT {1} FROM t)",
]


def random_expression(chance, depth):
    if depth == 0 or chance.random() < 0.2:
        return chance.choice(COLUMNS if chance.random() < 0.7 else CONSTANTS)
    return chance.choice(FORMS).format(*[random_expression(chance, depth - 1) for _ in range(3)])


def test_untidy_cells_give_what_sqlite_gives_or_a_refusal(open_sqlite):
    (graph, run), chance, found = open_sqlite(UNTIDY), random.Random(0), []
    for _ in range(600):
        sql = chance.choice(SELECTS).format(
            *[random_expression(chance, chance.choice([1, 1, 2])) for _ in "ab"]
        )
        try:
            found.append(difference(graph, sql, run(sql)))
        except gqbe.InvalidRequestError as error:
            assert str(error).startswith("Cannot run this SQL"), sql  # noqa: PT017
    assert list(filter(None, found)) == []
    assert len(found) > 300


def test_a_key_that_refers_to_no_row_can_be_read_but_not_searched(open_sqlite):
    graph, run = open_sqlite("""
        CREATE TABLE towns (code TEXT PRIMARY KEY, name TEXT);
        CREATE TABLE inns (name TEXT, location TEXT REFERENCES towns);
        INSERT INTO towns VALUES ('ob', 'Oban');
        INSERT INTO inns VALUES ('Anchor', 'ob'), ('Bell', 'atlantis'), ('Crown', NULL);""")
    for sql in ("SELECT * FROM inns", "SELECT * FROM inns LEFT JOIN towns ON code = location"):
        assert difference(graph, sql, run(sql)) is None
    with pytest.raises(gqbe.Error, match="nowhere in the graph"):
        graph.search("atlantis")
    assert "atlantis" not in repr(graph.show("inns/2"))


FILMS = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:alien a :Film; rdfs:label "Alien"; :releaseYear 1979; :genre "horror", "space" .
:heat a :Film; rdfs:label "Heat"; :releaseYear 1995; :genre "crime" .
:lost a :Film; rdfs:label "Lost" .
:vice a :Series; rdfs:label "Vice" .
:scott a :Person; rdfs:label "Scott"; :directed :alien .
:mann a :Person; rdfs:label "Mann"; :directed :heat, :vice .
:weaver a :Person; rdfs:label "Weaver" .
"""


@pytest.fixture(scope="module")
def films(open_graph, tmp_path_factory):
    (path := tmp_path_factory.mktemp("sql") / "films.ttl").write_text(FILMS)
    return open_graph(path)


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT name, release_year FROM film WHERE release_year < 1990", [("Alien", 1979)]),
        ("SELECT * FROM Film WHERE name = 'Heat'", [("http://example.org/heat", "Heat", 1995)]),
        ("SELECT count(*) FROM film", [(3,)]),
        ("SELECT name, count(genre) FROM film GROUP BY id", [("Alien", 2), ("Heat", 1), ("Lost", 0)]),
        ("SELECT name FROM film WHERE genre = 'space'", [("Alien",)]),
        ("SELECT directed FROM person WHERE name = 'Mann'", [("Heat",), ("Vice",)]),
        ("SELECT name FROM entity WHERE directed = 'Vice'", [("Mann",)]),
        (
            "SELECT p.name, f.name FROM person p JOIN film f ON p.directed = f.id",
            [("Scott", "Alien"), ("Mann", "Heat")],
        ),
        (
            "SELECT f.name, p.name FROM film f LEFT JOIN person p ON p.directed = f.id",
            [("Alien", "Scott"), ("Heat", "Mann"), ("Lost", None)],
        ),
        (
            "SELECT p.name, count(f.id) FROM person p LEFT JOIN film f ON p.directed = f.id GROUP BY p.id",
            [("Scott", 1), ("Mann", 1), ("Weaver", 0)],
        ),
        ("SELECT name FROM film f WHERE NOT EXISTS (FROM person WHERE directed = f.id)", [("Lost",)]),
        ("SELECT name FROM person WHERE directed IN (SELECT id FROM series)", [("Mann",)]),
    ],
)
def test_a_graph_has_a_table_for_each_type(films, sql, rows):
    assert difference(films, sql, rows) is None
