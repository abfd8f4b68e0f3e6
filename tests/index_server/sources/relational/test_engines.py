import pytest

from tests.databases.copying import copy_sqlite
from tests.index_server.sources.relational.shop import SHOP, graph_of
from tests.index_server.sources.staged import stage


def values_of(staged, id):
    return {attribute.split(".")[-1]: text for _, attribute, text in staged.texts_of(id) if attribute}


def test_every_engine_gives_the_same_graph(engine, sqlite_file):
    path = sqlite_file(SHOP)
    database = copy_sqlite(path, engine.create())
    staged = stage(database.source)
    assert graph_of(staged) == graph_of(stage(path))
    assert staged.origins.references == stage(path).origins.references
    assert staged.origins.tables["Track"].dialect == database.dialect
    storages = {name: staged.origins.columns[f"Invoice.{name}"].storage for name in ("Postcode", "Issued")}
    assert storages == {"Postcode": "text", "Issued": "date"}


def test_odd_names_views_and_rows_with_no_key(engine):
    script = """CREATE TABLE "50% {of}: it's" ("a%s" INT, "{b}" VARCHAR(9)); CREATE TABLE nothing_yet (a INT);
        INSERT INTO "50% {of}: it's" VALUES (5, 'x'), (5, 'x'); CREATE VIEW seen AS SELECT 1 AS a"""
    database = engine.create()
    database.run("SET sql_mode = ANSI_QUOTES;" * (database.dialect == "mysql") + script)
    staged = stage(database.source)
    assert staged.declared == {"50% {of}: it's/1", "50% {of}: it's/2"}
    assert values_of(staged, "50% {of}: it's/2") == {"a%s": "5", "{b}": "x"}


VIEWS = """CREATE TABLE trees (id INT PRIMARY KEY, name VARCHAR(9), height INT);
    INSERT INTO trees VALUES (1, 'Elm', 30), (2, 'Yew', 9), (3, 'Fir', 40);
    CREATE VIEW tall AS SELECT id AS tree_id, height * 2 AS twice FROM trees WHERE height > 20;
    CREATE VIEW unasked AS SELECT 1 AS one"""


def check_view(source):
    assert set(stage(source).origins.tables) == {"trees"}
    staged = stage(source, include=["Tall"])
    assert set(staged.origins.tables) == {"trees", "tall"}
    assert staged.edges == {("tall/1", "tall.tree_id", "trees/1"), ("tall/2", "tall.tree_id", "trees/3")}
    assert values_of(staged, "tall/2") == {"twice": "80"}
    assert stage(source, exclude=["*"], include=["t*l"]).declared == {"tall/1", "tall/2"}


def test_a_view_is_read_where_it_is_asked_for(engine):
    check_view(engine.create(VIEWS).source)


def test_a_view_of_sqlite_is_read_where_it_is_asked_for(sqlite_file):
    check_view(sqlite_file(f"{VIEWS}; CREATE VIEW broken AS SELECT * FROM gone"))


def test_numbers_keep_their_digits(engine, open_graph):
    amounts = ["-12345678901234.568", "-12345678901234.567", "12345678901234.567", "12345678901234.568"]
    singles = ["0.1", "1234567.9", "16777216", "-123456.79"]
    rows = ", ".join(f"({id}, {amounts[id]}, {singles[id]})" for id in range(4))
    database = engine.create(
        f"CREATE TABLE t (id INT, amount DECIMAL(17, 3), single FLOAT4, PRIMARY KEY (id));"
        f"INSERT INTO t VALUES {rows}"
    )
    staged = stage(database.source)
    assert [values_of(staged, f"t/{id}")["single"] for id in range(4)] == singles
    assert staged.origins.columns["t.amount"].declared_type in ("decimal", "numeric")
    graph = open_graph(database.source)
    assert sorted(row.cells[1].text for row in graph.table([("t/3", amounts[3])]).rows) == sorted(amounts)


def test_duckdb_has_schemas_collations_and_types_of_its_own(duckdb_files):
    database = duckdb_files.create("""CREATE SCHEMA hr;
        CREATE TABLE hr.lands (code VARCHAR COLLATE NOCASE, name VARCHAR);
        INSERT INTO hr.lands VALUES ('FR', 'France');
        CREATE TABLE towns (id UUID PRIMARY KEY, land_code VARCHAR, tags VARCHAR[],
            map BLOB, seen TIMESTAMPTZ, big BOOL);
        INSERT INTO towns VALUES ('00000000-0000-4000-8000-000000000001', 'fr',
            ['a'], 'x', '2024-01-02 03:00+01', true)""")
    staged, town = stage(database.source), "00000000-0000-4000-8000-000000000001"
    assert staged.edges == {(f"towns/{town}", "towns.land_code", "hr.lands/1")}
    assert values_of(staged, f"towns/{town}") == {
        "id": town,
        "land_code": "fr",  # The edge alone would give FR.
        "tags": "[a]",
        "seen": "2024-01-02 02:00:00+00",
        "big": "true",
    }
    assert (staged.origins.tables["hr.lands"].schema, staged.origins.tables["hr.lands"].name) == (
        "hr",
        "lands",
    )


@pytest.mark.slow
def test_postgresql_has_schemas_partitions_and_types_of_its_own(postgresql):
    database = postgresql.create("""CREATE SCHEMA hr; CREATE EXTENSION citext;
        CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN amount AS numeric(5, 2);
        CREATE TABLE hr.people (mail citext PRIMARY KEY, mood mood, pay money, bonus amount, photo bytea,
            tags text[], code char(5), born date, place point, active boolean);
        CREATE TABLE people (id bytea PRIMARY KEY); CREATE TABLE heirs () INHERITS (people);
        CREATE TABLE visits (id int PRIMARY KEY, who citext REFERENCES hr.people) PARTITION BY RANGE (id);
        CREATE TABLE early PARTITION OF visits FOR VALUES FROM (0) TO (10);
        CREATE TABLE hr.notes (id int PRIMARY KEY, about int REFERENCES visits);
        INSERT INTO hr.people VALUES ('a@b', 'glad', 1200.5, 3, 'x', '{a}', 'ab',
            '1990-02-03', '(1,2)', true);
        INSERT INTO people VALUES ('\\x00ff'); INSERT INTO heirs VALUES ('\\x01');
        INSERT INTO visits VALUES (1, 'A@B'); INSERT INTO hr.notes VALUES (5, 1)""")
    staged = stage(f"{database.source}?options=-cDateStyle%3DGerman")
    assert staged.declared == {"hr.people/a@b", "people/00ff", "heirs/1", "visits/1", "hr.notes/5"}
    assert staged.edges == {
        ("visits/1", "visits.who", "hr.people/a@b"),
        ("hr.notes/5", "hr.notes.about", "visits/1"),
    }
    assert values_of(staged, "hr.people/a@b") == {
        "mail": "a@b",
        "mood": "glad",
        "pay": "1200.5",
        "bonus": "3",
        "tags": "{a}",
        "code": "ab",
        "born": "1990-02-03",
        "place": "(1,2)",
        "active": "true",
    }
    cast = {column.name for column in staged.origins.columns.values() if column.needs_cast}
    assert cast == {"mood", "pay", "tags", "place"}
    assert [staged.origins.tables[name].heirs for name in ("people", "visits")] == [["heirs"], []]


@pytest.mark.slow
def test_postgresql_keeps_what_an_export_must_know_whatever_the_search_path(postgresql):
    database = postgresql.create("""CREATE SCHEMA extensions; CREATE EXTENSION citext SCHEMA extensions;
        CREATE COLLATION lenient (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        CREATE SCHEMA shop; SET search_path = shop, extensions, public;
        CREATE TABLE people (mail citext PRIMARY KEY, town text COLLATE lenient, likes json, seen timestamptz,
            nick text, UNIQUE (nick) INCLUDE (town));
        CREATE TABLE public.visits (who citext REFERENCES people);
        CREATE MATERIALIZED VIEW towns AS SELECT 1 AS size;
        INSERT INTO people VALUES ('a@b', 'Ely', '1', '2024-01-02 03:00+01');
        INSERT INTO visits VALUES ('A@B')""")
    staged = stage(f"{database.source}?options=-c%20search_path=shop,public", include=["towns"])
    assert staged.declared == {"people/a@b", "public.visits/1", "towns/1"}
    assert staged.edges == {("public.visits/1", "public.visits.who", "people/a@b")}
    tables, columns = staged.origins.tables, staged.origins.columns
    assert (tables["people"].default_schema, tables["public.visits"].schema) == ("shop", "public")
    kinds = [columns[f"people.{name}"].declared_type for name in ("mail", "likes", "seen")]
    assert kinds == ["citext", "json", "timestamp with time zone"]
    assert [name for name, column in columns.items() if column.is_nondeterministic] == ["people.town"]


@pytest.mark.slow
def test_mysql_has_vectors_and_timestamps_in_utc(mysql):
    database = mysql.create("""SET time_zone = '+05:00';
        CREATE TABLE t (id INT PRIMARY KEY, meaning VECTOR(2), seen TIMESTAMP, UNIQUE ((id + 1)));
        INSERT INTO t VALUES (1, STRING_TO_VECTOR('[1, 2]'), '2024-01-02 08:00:00')""")
    staged = stage(f"{database.source}?init_command=SET%20time_zone='-03:00'")
    assert values_of(staged, "t/1") == {"id": "1", "seen": "2024-01-02 03:00:00"}
    assert staged.origins.columns["t.seen"].declared_type == "timestamp"


@pytest.mark.slow
def test_a_table_of_mariadb_that_keeps_its_history_has_its_key(mariadb):
    database = mariadb.create("""CREATE TABLE t (id INT PRIMARY KEY, a INT) WITH SYSTEM VERSIONING;
        INSERT INTO t VALUES (7, 1); UPDATE t SET a = 2""")
    assert values_of(stage(database.source), "t/7") == {"id": "7", "a": "2"}


@pytest.mark.slow
@pytest.mark.parametrize("server", ["mysql", "mariadb"])
def test_mysql_has_collations_and_types_of_its_own(server, request):
    database = request.getfixturevalue(server).create("""
        CREATE TABLE towns (name VARCHAR(20) CHARACTER SET latin1 COLLATE latin1_swedish_ci PRIMARY KEY);
        CREATE TABLE visits (id BINARY(2) PRIMARY KEY, town VARCHAR(20) CHARACTER SET latin1,
            size ENUM('big'),
            paid BIT(1), began DATETIME(6), place POINT, season YEAR,
            FOREIGN KEY (town) REFERENCES towns (name));
        INSERT INTO towns VALUES ('Åre'), ('Are'), ('Lund');
        INSERT INTO visits VALUES (x'00ff', 'Åre', 'big', 1, '2024-01-02 03:04:50', POINT(1, 2), 2020);
        INSERT INTO visits (id, town) VALUES (x'0001', 'LUND ')""")
    staged = stage(database.source.replace("mysql:", "mariadb:"))
    assert staged.edges == {
        ("visits/00ff", "visits.town", "towns/Åre"),
        ("visits/0001", "visits.town", "towns/Lund"),
    }
    assert values_of(staged, "visits/00ff") == {
        "town": "Åre",  # The column is kept, since an edge would spell another of its cells differently.
        "size": "big",
        "paid": "1",
        "began": "2024-01-02 03:04:50",
        "season": "2020",
    }
