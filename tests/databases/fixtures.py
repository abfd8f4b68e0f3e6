"""Fixtures for tests on real databases. A test that uses a server is marked `slow`."""

import itertools
import sqlite3
from contextlib import closing

import duckdb
import pytest

from tests.databases.servers import Database, mariadb_server, mysql_server, postgresql_server


@pytest.fixture(scope="session")
def postgresql():
    with postgresql_server() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with mariadb_server() as server:
        yield server


@pytest.fixture(scope="session")
def mysql():
    with mysql_server() as server:
        yield server


class DuckDBFiles:
    """Makes databases as a server does."""

    def __init__(self, folder):
        self._paths = (folder / f"test{number}.duckdb" for number in itertools.count())

    def create(self, script="SELECT 1"):
        path = next(self._paths)
        database = Database(path, "duckdb", lambda: duckdb.connect(path))
        database.run(script)
        return database


@pytest.fixture(scope="session")
def duckdb_files(tmp_path_factory):
    return DuckDBFiles(tmp_path_factory.mktemp("duckdb"))


@pytest.fixture(
    params=[
        "duckdb_files",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("postgresql", "mysql", "mariadb")),
    ]
)
def engine(request):
    """Each of the four in turn. `copy_sqlite(path, engine.create())` gives a copy of a SQLite file there."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def sqlite_file(tmp_path):
    """Makes a SQLite file from a script."""

    def create(script, name="odd name?#%.data"):
        with closing(sqlite3.connect(tmp_path / name)) as db:
            db.executescript(f"PRAGMA synchronous = OFF; {script}")
        return tmp_path / name

    return create
