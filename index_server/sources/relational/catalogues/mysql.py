"""MySQL and MariaDB. They list only the tables and columns to which the user has some right."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

import pymysql
from pymysql.constants import ER
from pymysql.cursors import SSCursor

from gqbe.errors import BuildError
from index_server.sources.relational.catalogues.mysql_options import connect_arguments
from index_server.sources.relational.catalogues.server import FETCHED_ROWS, Rows, Server, cause_of
from index_server.sources.relational.schema import Column, Ignores, Storage, Table, declare_foreign_key

# What MySQL calls a schema is a database, and only the URL's is read.
_TABLES = """
SELECT table_name, table_type = 'VIEW', engine, transactions = 'YES'
FROM information_schema.tables LEFT JOIN information_schema.engines USING (engine)
WHERE table_schema = database() AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED', 'VIEW')
"""
_COLUMNS = """
SELECT table_name, column_name, data_type, collation_name FROM information_schema.columns
WHERE table_schema = database() ORDER BY ordinal_position
"""
# MariaDB adds row_end to the keys of a table that keeps its history.
_UNIQUE_KEYS = """
SELECT table_name, index_name, coalesce(column_name, '') FROM information_schema.statistics
WHERE table_schema = database() AND NOT non_unique AND NOT (column_name <=> 'row_end' AND table_name IN (
    SELECT table_name FROM information_schema.tables
    WHERE table_schema = database() AND table_type = 'SYSTEM VERSIONED'))
ORDER BY CAST(table_name AS BINARY), index_name, seq_in_index
"""
_FOREIGN_KEYS = """
SELECT table_name, constraint_name, referenced_table_name, column_name, referenced_column_name
FROM information_schema.key_column_usage
WHERE table_schema = database() AND referenced_table_schema = database()
ORDER BY CAST(table_name AS BINARY), constraint_name, ordinal_position
"""
_STORAGES: dict[Storage, str] = {
    "binary": r".*(blob|binary|point|linestring|polygon)|geom.*|vector",
    "number": r".*int|decimal|float|double|bit|year",
    "date": r"date|datetime|timestamp",
    "text": r".*(char|text)",
}
_DENIED = (ER.DBACCESS_DENIED_ERROR, ER.TABLEACCESS_DENIED_ERROR, ER.COLUMNACCESS_DENIED_ERROR)


class MySQL(Server):
    dialect = "mysql"
    error = pymysql.Error
    password_places = "MYSQL_PWD or ~/.my.cnf"

    def _open(self) -> list[Table]:
        self._db = self._connect()
        self._lock_holders: dict[Table, Any] = {}
        if not self._ask("SELECT database()")[0][0]:
            raise BuildError(f"{self.name} names no database. Add it, as in mysql://user@host/shop.")
        tables, undoable, engines = {}, [], {}
        for name, is_view, engine, has_transactions in sorted(self._ask(_TABLES)):
            table = Table(name, [])
            if not is_view or self._choices.asks_for(table):
                tables[name] = table
                if has_transactions:
                    undoable.append(table)
                elif self._is_read(table):
                    engines[table] = engine
        self._ask("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        self._ask("START TRANSACTION READ ONLY")
        # A query of no rows keeps TRUNCATE and ALTER away. The first that reads a row fixes the moment.
        held = [
            t for t in undoable if self._is_read(t) and self._may(f"SELECT 1 FROM {_quote(t.name)} LIMIT 0")
        ]
        if any(engines.values()):
            self._lock(engines)
        for table in held[:1]:
            self._ask(f"SELECT 1 FROM {_quote(table.name)} LIMIT 1")
        self._describe(tables)
        return list(tables.values())

    def _connect(self) -> Any:
        try:
            db = pymysql.connect(**connect_arguments(self._url))
        except (TypeError, ValueError, NotImplementedError) as error:
            raise self._refusal_of_options(error) from None
        except RuntimeError as error:  # The user's way of logging in needs a package.
            raise BuildError(
                f"Cannot log in to {self.name}: {cause_of(error)}. Install it with pip."
            ) from None
        self._connections.enter_context(closing(db))
        db.cursor().execute("SET autocommit = 1, time_zone = '+00:00', net_write_timeout = 3600")
        return db

    def _ask(self, query: str, db: Any = None) -> list[tuple[Any, ...]]:
        with (db or self._db).cursor() as cursor:
            cursor.execute(query)
            return list(cursor.fetchall())

    def _may(self, query: str, db: Any = None) -> bool:
        """Run it, if the user has the right to."""
        try:
            self._ask(query, db)
        except pymysql.OperationalError as error:
            if error.args[0] not in _DENIED:
                raise
            return False
        return True

    def _lock(self, engines: dict[Table, str | None]) -> None:
        """Only a lock holds a table without transactions still, and it needs a connection of its own.

        The views are read there too, since elsewhere they would wait behind a writer that waits for us.
        """
        db, locks = self._connect(), ", ".join(f"{_quote(table.name)} READ" for table in engines)
        names = ", ".join(f"{table.name} ({engine})" for table, engine in engines.items() if engine)
        if self._may(f"LOCK TABLES {locks}", db):
            self._lock_holders = dict.fromkeys(engines, db)
            self._warn(f"no transaction covers {names}, so writers there had to wait for the reading")
        else:
            self._watch(names, [table for table, engine in engines.items() if engine])

    def _watch(self, names: str, tables: list[Table]) -> None:
        """Where the user may not lock them, they must be the same after the reading as before it."""
        query = f"CHECKSUM TABLE {', '.join(_quote(table.name) for table in tables)}"
        advice = "Grant this user LOCK TABLES"
        if not self._may(query):
            raise BuildError(f"{self.name}: no transaction covers {names}. {advice}, or give --exclude.")
        before = self._ask(query)

        def check(failure: object, *_: object) -> None:
            if not failure and self._ask(query) != before:
                raise BuildError(
                    f"{self.name}: no transaction covers {names}, and rows changed during the reading. "
                    f"{advice}, or try again."
                )

        self._connections.push(check)

    def _describe(self, tables: dict[str, Table]) -> None:
        def about_ours(query: str) -> list[tuple[Any, ...]]:
            return [row for row in self._ask(query) if row[0] in tables]

        for name, *column in about_ours(_COLUMNS):
            tables[name].columns.append(_column(*column))
        for (name, index), parts in groupby(about_ours(_UNIQUE_KEYS), lambda part: part[:2]):
            key = tables[name].find([column for *_, column in parts])
            if index == "PRIMARY":
                tables[name].primary_key = key
            elif key:
                tables[name].unique_keys.append(key)
        for (name, _, parent), parts in groupby(about_ours(_FOREIGN_KEYS), lambda part: part[:3]):
            *_, columns, targets = zip(*parts, strict=True)
            declare_foreign_key(tables[name], columns, tables.get(parent), targets)
        for table in filter(self._is_read, tables.values()):
            if not self._may(f"SELECT * FROM {_quote(table.name)} LIMIT 0", self._lock_holders.get(table)):
                self._choices.allow_unlisted_columns(table)
                self._warn(f"this user may read only {table.describe(table.columns)}, of that table")

    def _fetch(self, table: Table, cells: str) -> Iterator[Rows]:
        with self._lock_holders.get(table, self._db).cursor(SSCursor) as cursor:
            cursor.execute(f"SELECT {cells} FROM {_quote(table.name)}")
            while rows := cursor.fetchmany(FETCHED_ROWS):
                yield rows

    def _as_text(self, column: Column) -> str:
        if column.storage == "binary":
            return f"lower(hex({_quote(column.name)}))"
        # MySQL spells a FLOAT with six digits, and a DOUBLE in full.
        widening = {"float": " + 0e0", "bit": " + 0", "year": " + 0"}.get(column.declared_type, "")
        return f"CAST({_quote(column.name)}{widening} AS CHAR)"


def _quote(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _column(name: str, kind: str, collation: str | None) -> Column:
    storage = next((storage for storage, kinds in _STORAGES.items() if re.fullmatch(kinds, kind)), None)
    return Column(
        name,
        storage or "text",
        _ignores(collation) if collation else Ignores.NOTHING,
        needs_cast=not storage or kind in ("bit", "year"),
        is_single=kind == "float",
        declared_type=kind,
    )


def _ignores(collation: str) -> Ignores:
    """A collation's name tells: `utf8mb4_0900_ai_ci` is insensitive to accents and to case."""
    parts = set(collation.split("_"))
    ignores = Ignores.NOTHING if parts & {"nopad", "0900"} else Ignores.TRAILING_SPACES
    if "ci" in parts:
        ignores |= Ignores.CASE
    if "ai" in parts or ("ci" in parts and "as" not in parts):
        ignores |= Ignores.ACCENTS
    return ignores
