"""A build sees all rows of a server's tables as of one moment, whatever others do and whoever logs in."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import duckdb
import psycopg
import pymysql
import pytest

from gqbe.errors import BuildError
from index_server.sources.options import ReadOptions
from index_server.sources.relational.catalogues.connecting import open_server
from index_server.sources.sink import Sink
from index_server.sources.staging import Staging
from tests.databases.servers import PASSWORD
from tests.index_server.sources.staged import stage

pytestmark = pytest.mark.slow

TWO_TABLES = "CREATE TABLE a (n INT, pay INT){0}; CREATE TABLE b (n INT, pay INT){1};" + "".join(
    f"INSERT INTO {table} VALUES (1, 2);" for table in "ab"
)
MYSQLS = ("mysql", "mariadb")


@pytest.fixture(params=["postgresql", *MYSQLS])
def server(request, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    return request.getfixturevalue(request.param)


def opened(url, **options):
    return open_server(url, Sink(Staging(duckdb.connect()), ReadOptions(**options)))


def row_counts(catalogue):
    return [sum(map(len, catalogue.rows(table, table.columns[:1]))) for table in catalogue.tables()]


def guest(database, *grants):
    """The URL for a new user with these rights."""
    user = f"guest_{database.source.split('/')[-1]}"
    login = "PASSWORD" if database.dialect == "postgres" else "IDENTIFIED BY"
    database.run(
        ";".join(
            [f"CREATE USER {user} {login} '{PASSWORD}'", *(f"GRANT {each} TO {user}" for each in grants)]
        )
    )
    return f"{database.source.split(':')[0]}://{user}:{PASSWORD}@{database.source.split('@')[1]}"


def must_wait(database, statement):
    patience = "lock_timeout = 50" if database.dialect == "postgres" else "lock_wait_timeout = 1"
    with pytest.raises((psycopg.Error, pymysql.Error), match="timeout"):
        database.run(f"SET {patience}; {statement}")


def test_all_tables_are_read_as_of_one_moment_and_nothing_can_be_written(server):
    database = server.create(TWO_TABLES.format("", ""))
    with opened(database.source) as catalogue:
        database.run("INSERT INTO a VALUES (3, 4); INSERT INTO b VALUES (3, 4)")
        must_wait(database, "TRUNCATE b")
        assert row_counts(catalogue) == [1, 1]
        with pytest.raises(catalogue.error, match=r"(?i)read.only"):
            catalogue._db.cursor().execute("DELETE FROM a")


def test_what_is_excluded_is_not_locked(server):
    database = server.create(TWO_TABLES.format("", ""))
    with opened(database.source, exclude=["b"]):
        database.run("TRUNCATE b")
    assert not database.run("SELECT * FROM b")


@pytest.mark.parametrize("right", ["SELECT", "SELECT (n)"])
@pytest.mark.parametrize("emptying", ["TRUNCATE b", "ALTER TABLE b ALTER n TYPE bigint; DELETE FROM b"])
def test_a_reload_that_is_under_way_is_waited_for(postgresql, right, emptying):
    database = postgresql.create(TWO_TABLES.format("", ""))
    url = guest(database, f"{right} ON a, b")
    with ThreadPoolExecutor() as pool, closing(database.connect()) as loader:
        loader.execute(f"BEGIN; {emptying}; INSERT INTO b VALUES (5), (6), (7)")
        build = pool.submit(stage, url, exclude=["*.pay"])
        while not build.done() and not database.run("SELECT 1 FROM pg_locks WHERE NOT granted"):
            time.sleep(0.01)
        loader.execute("COMMIT")
        assert build.result().declared == {"a/1", "b/1", "b/2", "b/3"}


def test_row_level_security_drops_no_row_unasked(postgresql):
    database = postgresql.create(f"""{TWO_TABLES.format("", "")} INSERT INTO b VALUES (3, 4);
        ALTER TABLE b ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON b USING (n = 1)""")
    url = guest(database, "SELECT ON a, b")
    with pytest.raises(BuildError, match=r"row-level security may hide rows of b .* --include b"):
        stage(url)
    assert stage(database.source).declared == {"a/1", "b/1", "b/2"}
    assert stage(url, exclude=["b"]).declared == {"a/1"}
    staged = stage(url, include=["b"])
    assert staged.declared == {"a/1", "b/1"}
    assert staged.has_warning("row-level security")


@pytest.mark.parametrize("server", MYSQLS, indirect=True)
def test_a_table_without_transactions_is_held_still(server):
    database = server.create(TWO_TABLES.format("", " ENGINE MyISAM") + "CREATE VIEW c AS SELECT n FROM b")
    with opened(database.source, include=["c"]) as catalogue:
        database.run("INSERT INTO a VALUES (3, 4)")
        must_wait(database, "INSERT INTO b VALUES (3, 4)")
        assert row_counts(catalogue) == [1, 1, 1]
    assert stage(database.source).has_warning("b (MyISAM)")


@pytest.mark.parametrize("server", MYSQLS, indirect=True)
def test_a_table_without_transactions_that_cannot_be_locked_must_not_change(server):
    database = server.create(TWO_TABLES.format("", " ENGINE MyISAM"))
    url = guest(database, "SELECT ON *")
    assert stage(url).declared == {"a/1", "b/1"}
    with pytest.raises(BuildError, match=r"b \(MyISAM\), and rows changed"), opened(url):
        database.run("UPDATE b SET n = 5")


def test_what_the_user_may_not_read_can_be_excluded(server):
    database = server.create(TWO_TABLES.format("", "") + "CREATE TABLE c AS SELECT 1 AS n")
    url = guest(database, "SELECT (n) ON a", "SELECT (n) ON b", "SELECT ON c")
    assert stage(url, exclude=["b", "a.pay"]).declared == {"a/1", "c/1"}
    assert stage(url, exclude=["a", "b"]).declared == {"c/1"}
    if database.dialect == "postgres":
        with pytest.raises(BuildError, match=r"table a: permission denied.* give --exclude"):
            stage(url)
    else:
        assert stage(url).has_warning("may read only a.n")


@pytest.mark.parametrize("server", MYSQLS, indirect=True)
def test_a_part_of_a_key_does_not_identify_a_row(server):
    database = server.create(
        "CREATE TABLE a (n INT, m INT, PRIMARY KEY (n, m)); INSERT INTO a VALUES (7, 1), (7, 2)"
    )
    assert stage(guest(database, "SELECT (n) ON a")).declared == {"a/1", "a/2"}
