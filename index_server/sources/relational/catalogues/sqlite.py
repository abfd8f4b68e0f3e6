"""SQLite files. A column's declared type binds no value, so its storage is told from the values."""

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from gqbe.errors import BuildError
from index_server.sources.relational.choices import Choices
from index_server.sources.relational.keys.names import may_join
from index_server.sources.relational.schema import (
    Column,
    Ignores,
    Storage,
    Table,
    declare_foreign_key,
    quote,
)
from index_server.sources.sink import Sink, in_batches

_STORAGES: dict[type, Storage] = {int: "number", float: "number", str: "text", bytes: "binary"}
_OVERLOOKED = {Ignores.ASCII_CASE: "A", Ignores.TRAILING_SPACES: "a "}
"""What equals "a" under the collations NOCASE and RTRIM."""
_SHADOW_SUFFIXES = {
    "fts3": "content segments segdir stat",
    "fts4": "content segments segdir stat docsize",
    "fts5": "content data idx config docsize",
    "rtree|geopoly": "node parent rowid",
}
"""The tables in which each module keeps a virtual table's data."""
_FREEING_OPTIONS = {"content": r"content\s*=", "docsize": r"columnsize\s*=\s*.?0|matchinfo\s*="}
"""With these, a module makes no such table, and the user may have one of that name."""


@contextmanager
def open_sqlite(path: Path, name: str, sink: Sink) -> Iterator["SQLite"]:
    # Even a reader makes files beside a database in WAL mode, unless it is told that nothing will change.
    is_settled = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    address = f"{path.resolve().as_uri()}?mode=ro&immutable={is_settled:d}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as db:
            db.execute("BEGIN")
            yield SQLite(db, name, sink)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise BuildError(f"Cannot read the database {name}: {error}.") from None


class SQLite:
    dialect = "sqlite"
    is_files = False

    def __init__(self, db: sqlite3.Connection, name: str, sink: Sink) -> None:
        self.name = name
        self._db = db
        self._sink = sink
        self._views: list[str] = []

    def tables(self) -> list[Table]:
        """Views and virtual tables repeat what the others hold, and shadow tables are a virtual table's."""
        listed = self._db.execute(
            "SELECT name, rootpage = 0, sql FROM sqlite_master WHERE type = 'table' ORDER BY name"
        ).fetchall()
        views = self._db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'view' ORDER BY name"
        ).fetchall()
        self._views = [name for (name,) in views if self._sink.shared(Choices).asks_for(Table(name, []))]
        left_out = set()
        for name, is_virtual, sql in listed:
            if is_virtual:
                self._sink.warn(f"{self.name}: the virtual table {name} is left out.")
                left_out |= {name, *(f"{name}_{suffix}" for suffix in _shadow_suffixes(sql))}
        tables = {
            name.lower(): self._read_table(name)
            for name in [*(name for name, _, _ in listed), *self._views]
            if name not in left_out and not name.startswith("sqlite_")
        }
        for table in tables.values():
            self._add_foreign_keys(table, tables)
        return list(tables.values())

    def rows(self, table: Table, columns: Sequence[Column]) -> Iterator[pa.Table]:
        if encoding := self._sink.options.encoding:
            self._db.text_factory = lambda text: text.decode(encoding)
        cells = [quote(c.name) if may_join(table, c) else _unless_blob(c) for c in columns]
        query = f"SELECT {', '.join([self._position(table), *cells])} FROM {quote(table.name)} NOT INDEXED"
        types: dict[Column, set[type]] = defaultdict(set)
        try:
            for rows in in_batches(self._db.execute(query)):
                positions, *values = zip(*rows, strict=True)
                texts = [
                    _as_text(cells, types[column]) for column, cells in zip(columns, values, strict=True)
                ]
                yield pa.table([pa.array(positions), *texts], names=["position", *cells])
        except (sqlite3.OperationalError, UnicodeError) as error:
            cause = self._sink.wrong_encoding if "decode" in str(error) else error
            raise BuildError(f"{self.name}, table {table.name}: {cause}.") from None
        for column, seen in types.items():
            storages = {_STORAGES[kind] for kind in seen if kind in _STORAGES}
            if storages:
                column.storage = storages.pop() if len(storages) == 1 else "mixed"

    def _position(self, table: Table) -> str:
        if table.name in self._views:
            return "row_number() OVER ()"
        rowid = next((name for name in ("rowid", "_rowid_") if not table.find([name])), "oid")
        try:
            self._db.execute(f"SELECT {rowid} FROM {quote(table.name)} LIMIT 0")
        except sqlite3.OperationalError:  # It is declared WITHOUT ROWID.
            return "row_number() OVER ()"
        return rowid

    def _read_table(self, name: str) -> Table:
        described = self._db.execute("SELECT name, type, pk FROM pragma_table_xinfo(?)", [name]).fetchall()
        table = Table(name, [])
        for column, kind, _ in described:
            table.columns += [Column(column, ignores=self._collation(name, column), affinity=_affinity(kind))]
        key = sorted((place, column) for column, _, place in described if place)
        table.primary_key = table.find([column for _, column in key])
        indexed = """
            SELECT list.name, coalesce(info.name, '')
            FROM pragma_index_list(?) AS list, pragma_index_info(list.name) AS info
            WHERE list."unique" AND NOT list.partial AND list.origin <> 'pk' ORDER BY list.seq DESC, seqno"""
        for _, parts in groupby(self._db.execute(indexed, [name]).fetchall(), lambda part: part[0]):
            if columns := table.find([column for _, column in parts]):
                table.unique_keys.append(columns)
        return table

    def _collation(self, table: str, column: str) -> Ignores:
        """No pragma tells it, but a compound query compares its rows by that of its first column."""
        query = f"""
            SELECT {quote(column)} FROM {quote(table)} WHERE 0 UNION ALL SELECT 'a' INTERSECT SELECT ?"""
        try:
            found = (flag for flag, text in _OVERLOOKED.items() if self._db.execute(query, [text]).fetchall())
            return next(found, Ignores.NOTHING)
        except sqlite3.OperationalError:  # The program that wrote the file had a collation of its own.
            return Ignores.NOTHING

    def _add_foreign_keys(self, table: Table, tables: dict[str, Table]) -> None:
        query = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq'
        for _, parts in groupby(self._db.execute(query, [table.name]).fetchall(), lambda part: part[0]):
            _, (parent, *_), names, targets = zip(*parts, strict=True)
            if not declare_foreign_key(table, names, tables.get(parent.lower()), list(filter(None, targets))):
                self._sink.warn(
                    f"{self.name}: {table.name}({', '.join(names)}) refers to no key of {parent}, "
                    "so that declaration is passed over."
                )


def _affinity(declared_type: str) -> str:
    """By SQLite's rules, in their order."""
    rules = {"INT": "number", "CHAR|CLOB|TEXT": "text", "BLOB|^$": ""}
    return next((rules[each] for each in rules if re.search(each, declared_type.upper())), "number")


def _shadow_suffixes(sql: str) -> set[str]:
    sql = sql.lower()
    modules = (
        names for module, names in _SHADOW_SUFFIXES.items() if re.search(rf"\busing\W+({module})", sql)
    )
    freed = {suffix for suffix, option in _FREEING_OPTIONS.items() if re.search(rf"[(,]\s*({option})", sql)}
    return set(next(modules, "").split()) - freed


def _unless_blob(column: Column) -> str:
    """An empty blob stands for any, since only a key's is needed."""
    return f"CASE typeof({quote(column.name)}) WHEN 'blob' THEN x'' ELSE {quote(column.name)} END"


def _as_text(cells: Sequence[Any], seen: set[type]) -> pa.Array:
    """Python spells a float in full, where SQLite may round it."""
    types = set(map(type, cells)) - {type(None)}
    seen |= types
    if types <= {str} or types == {int}:
        return pa.array(cells).cast(pa.string())
    return pa.array(map(_spell, cells), pa.string(), size=len(cells))


def _spell(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.hex() or None
    return None if value is None else str(value)
