"""DuckDB files. They are attached to the staging database, and so share its memory limit."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import duckdb
import pyarrow as pa

from gqbe.errors import BuildError
from index_server.sources.relational.choices import Choices
from index_server.sources.relational.schema import (
    Column,
    Ignores,
    Storage,
    Table,
    declare_foreign_key,
    quote,
)
from index_server.sources.sink import BATCH_ROWS, Sink, sql_text

_STORAGES: dict[str, Storage] = {
    r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\(.*\)": "number",
    r"DATE|TIMESTAMP[A-Z_ ]*": "date",
    r"BOOLEAN": "boolean",
    r"BLOB|GEOMETRY.*": "binary",
}
_OVERLOOKED = {Ignores.CASE: "A", Ignores.ACCENTS: "á"}


@contextmanager
def open_duckdb(path: Path, name: str, sink: Sink) -> Iterator["DuckDB"]:
    try:
        with sink.staging.db.cursor() as db:
            alias = f"source_{uuid4().hex}"  # A build may have several.
            db.execute(f"ATTACH {sql_text(str(path.resolve()))} AS {alias} (TYPE duckdb, READ_ONLY)")
            try:
                db.execute("SET TimeZone = 'UTC'")
                yield DuckDB(db, alias, name, sink.shared(Choices))
            finally:
                db.execute(f"DETACH {alias}")
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error as error:
        raise BuildError(
            f"Cannot read the database {name}: {str(error).splitlines()[0].rstrip('.')}."
        ) from None


class DuckDB:
    dialect = "duckdb"
    is_files = False

    def __init__(self, db: duckdb.DuckDBPyConnection, alias: str, name: str, choices: Choices) -> None:
        self.name = name
        self._choices = choices
        self._db, self._alias = db, alias

    def tables(self) -> list[Table]:
        listed = """
            SELECT schema_name, table_name, list((column_name, data_type) ORDER BY column_index),
                table_oid IN (SELECT table_oid FROM duckdb_tables() WHERE database_name = $1)
            FROM duckdb_columns() WHERE database_name = $1 AND NOT internal
            GROUP BY ALL ORDER BY 1, 2"""
        tables = {}
        for schema, name, columns, is_stored in self._db.execute(listed, [self._alias]).fetchall():
            table = Table.in_schema("" if schema == "main" else schema, name)
            if is_stored or self._choices.asks_for(table):
                tables[schema, name.lower()] = table
                table.columns = [self._column(table, column, kind) for column, kind in columns]
                for column, (_, kind) in zip(table.columns, columns, strict=True):
                    column.declared_type = re.sub(r"\(.*\)", "", kind).lower()
        keys = """
            SELECT schema_name, table_name, constraint_type, constraint_column_names,
                referenced_table, referenced_column_names
            FROM duckdb_constraints() WHERE database_name = $1
            ORDER BY constraint_type = 'FOREIGN KEY', constraint_index"""
        for schema, name, kind, columns, parent, targets in self._db.execute(keys, [self._alias]).fetchall():
            table = tables[schema, name.lower()]
            if kind == "PRIMARY KEY":
                table.primary_key = table.find(columns)
            elif kind == "UNIQUE":
                table.unique_keys.append(table.find(columns))
            elif kind == "FOREIGN KEY":  # It never leaves its schema.
                declare_foreign_key(table, columns, tables.get((schema, parent.lower())), targets)
        return list(tables.values())

    def rows(self, table: Table, columns: Sequence[Column]) -> Iterator[pa.Table]:
        spelt = (("lower(hex({}))" if c.storage == "binary" else "{}::VARCHAR", c.name) for c in columns)
        cells = ["row_number() OVER ()", *(form.format(quote(name)) for form, name in spelt)]
        for batch in self._db.sql(f"SELECT {', '.join(cells)} FROM {self._address(table)}").to_arrow_reader(
            BATCH_ROWS
        ):
            yield pa.Table.from_batches([batch])

    def _column(self, table: Table, name: str, kind: str) -> Column:
        storage = next((storage for types, storage in _STORAGES.items() if re.fullmatch(types, kind)), None)
        if kind != "VARCHAR":
            return Column(name, storage or "text", needs_cast=not storage, is_single=kind == "FLOAT")
        # The catalogue does not tell a collation, but a comparison shows it.
        some = f"SELECT {quote(name)} AS text FROM {self._address(table)} WHERE false"
        tests = ", ".join(f"coalesce(first(text), 'a') = '{text}'" for text in _OVERLOOKED.values())
        (equal,) = self._db.execute(f"SELECT {tests} FROM ({some})").fetchall()
        flags = (flag.value for flag, is_equal in zip(_OVERLOOKED, equal, strict=True) if is_equal)
        return Column(name, ignores=Ignores(sum(flags)))

    def _address(self, table: Table) -> str:
        return f"{self._alias}.{quote(table.schema or 'main')}.{quote(table.own_name)}"
