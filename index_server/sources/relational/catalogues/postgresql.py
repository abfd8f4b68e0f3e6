"""PostgreSQL. Its client library finds a password in PGPASSWORD or ~/.pgpass."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import NamedTuple

import psycopg
from psycopg.conninfo import make_conninfo

from gqbe.errors import BuildError
from index_server.sources.relational.catalogues.server import FETCHED_ROWS, Rows, Server
from index_server.sources.relational.schema import Column, Ignores, Storage, Table, declare_foreign_key, quote

_ATTEMPTS = 10
_SETTINGS = """
SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = 'UTC'; SET LOCAL extra_float_digits = 1;
SET LOCAL synchronize_seqscans = off  -- Rows with no key are numbered in the order read.
"""

# A partition's rows are read through its table. An extension's tables are not the user's data.
_RELATIONS = """
SELECT pg_class.oid, nspname, relname, relkind, nspname = current_schema(),
    has_schema_privilege(relnamespace, 'USAGE') AND has_any_column_privilege(pg_class.oid, 'SELECT'),
    relkind IN ('r', 'p', 'v') AND has_table_privilege(pg_class.oid, 'SELECT'),
    row_security_active(pg_class.oid)
FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
    AND nspname !~ '^pg_' AND nspname <> 'information_schema'
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass
        AND objid = pg_class.oid AND deptype = 'e')
ORDER BY nspname, relname
"""
# The catalogue's rows are those of the transaction's moment, and the function gives the file of now.
_REWRITTEN = """
SELECT FROM pg_class JOIN pg_locks ON relation = oid AND pid = pg_backend_pid()
WHERE relfilenode NOT IN (0, pg_relation_filenode(oid))
"""
_COLUMNS = """
WITH RECURSIVE bases (type, base) AS (
    SELECT oid, oid FROM pg_type WHERE typtype <> 'd'
    UNION ALL SELECT oid, base FROM pg_type JOIN bases ON typbasetype = type)
SELECT attrelid, attname, format_type(base, NULL), collisdeterministic IS FALSE
FROM pg_attribute JOIN bases ON type = atttypid LEFT JOIN pg_collation ON pg_collation.oid = attcollation
WHERE attrelid = ANY (%s) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_NAMES = """ARRAY(SELECT attname::text FROM unnest({1}) WITH ORDINALITY AS part (number, place)
    JOIN pg_attribute ON attrelid = {0} AND attnum = number ORDER BY place)"""
_UNIQUE_KEYS = f"""
SELECT indrelid, indisprimary, {_NAMES.format("indrelid", "indkey[:indnkeyatts - 1]")} FROM pg_index
WHERE indrelid = ANY (%s) AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
ORDER BY indexrelid::regclass::text
"""
_FOREIGN_KEYS = f"""
SELECT conrelid, {_NAMES.format("conrelid", "conkey")}, confrelid, {_NAMES.format("confrelid", "confkey")}
FROM pg_constraint WHERE conrelid = ANY (%s) AND contype = 'f' ORDER BY conname
"""
_HEIRS = """
SELECT inhparent, nspname, relname, nspname = current_schema()
FROM pg_inherits JOIN pg_class ON pg_class.oid = inhrelid JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE inhparent = ANY (%s) AND NOT relispartition ORDER BY nspname, relname
"""

_STORAGES: dict[Storage, tuple[str, ...]] = {
    "text": ("text", "character varying", "character", "citext"),
    "number": ("smallint", "integer", "bigint", "numeric", "real", "double precision", "money"),
    "date": ("date", "timestamp without time zone", "timestamp with time zone"),
    "boolean": ("boolean",),
    "binary": ("bytea",),
}
_IGNORED = {"citext": Ignores.CASE, "character": Ignores.TRAILING_SPACES}


class _Relation(NamedTuple):
    oid: int
    schema: str
    name: str
    kind: str
    is_in_default_schema: bool
    is_readable: bool
    is_lockable: bool
    hides_rows: bool

    @property
    def address(self) -> str:
        """A table that inherits is read by itself, so its rows must not come with its parent's too."""
        return f"{'ONLY ' * (self.kind == 'r')}{quote(self.schema)}.{quote(self.name)}"


class PostgreSQL(Server):
    dialect = "postgres"
    error = psycopg.Error
    password_places = "PGPASSWORD or ~/.pgpass"

    def _open(self) -> list[Table]:
        self._db = self._connections.enter_context(closing(psycopg.connect(self._connection_string())))
        self._db.read_only, self._db.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
        self._relations = self._list_and_lock()
        self._check_row_security()
        tables = {relation.oid: table for table, relation in self._relations.items()}
        self._describe(tables)
        return list(tables.values())

    def _connection_string(self) -> str:
        options = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", "20"), "application_name": "gqbe"}
        options |= {"dbname" if key == "database" else key: text for key, text in self._url.login.items()}
        try:
            return make_conninfo("", **options | self._url.options | {"client_encoding": "utf8"})
        except (psycopg.ProgrammingError, TypeError) as error:
            raise self._refusal_of_options(error) from None

    def _list(self) -> dict[Table, _Relation]:
        relations = {}
        for relation in map(_Relation._make, self._db.execute(_RELATIONS)):
            table = Table.in_schema("" if relation.is_in_default_schema else relation.schema, relation.name)
            table.default_schema = relation.schema if relation.is_in_default_schema else ""
            if relation.kind in "rp" or self._choices.asks_for(table):
                relations[table] = relation
        return relations

    def _list_and_lock(self) -> dict[Table, _Relation]:
        """A table that is truncated or rewritten after a transaction's moment looks empty to it.

        The first query fixes that moment, and LOCK is none. Where the user may not LOCK, a query takes the
        same lock, but may be too late.
        """
        for _ in range(_ATTEMPTS):
            wanted = self._readable(self._list())
            self._db.rollback()
            with suppress(psycopg.errors.UndefinedTable, psycopg.errors.DeadlockDetected):
                locks = [f"LOCK {name} IN ACCESS SHARE MODE" for name, may in wanted.items() if may]
                locks += [f"SELECT FROM {name} LIMIT 0" for name, may in wanted.items() if not may]
                self._db.execute(";".join([*locks, _SETTINGS]))
                relations = self._list()
                if self._readable(relations) == wanted and not self._db.execute(_REWRITTEN).rowcount:
                    return relations
            self._db.rollback()
        raise BuildError(f"The tables of {self.name} keep being replaced. Try again when that has ended.")

    def _readable(self, relations: dict[Table, _Relation]) -> dict[str, bool]:
        """The address of each table to read, and whether the user may lock it."""
        read = (relation for table, relation in relations.items() if self._is_read(table))
        return {relation.address: relation.is_lockable for relation in read if relation.is_readable}

    def _check_row_security(self) -> None:
        guarded = [
            table for table, each in self._relations.items() if each.hides_rows and self._is_read(table)
        ]
        if unasked := [table.name for table in guarded if not self._choices.asks_for(table)]:
            raise BuildError(
                f"{self.name}: row-level security may hide rows of {', '.join(unasked)} from this user. "
                f"Log in as one who sees all rows. Or give --include {unasked[0]} to index only those that "
                "this user sees, or --exclude."
            )
        for table in guarded:
            self._warn(f"{table.name} has only the rows that row-level security shows to this user")

    def _describe(self, tables: dict[int, Table]) -> None:
        def ask(query: str) -> Rows:
            return self._db.execute(query, [list(tables)]).fetchall()

        for oid, name, kind, is_nondeterministic in ask(_COLUMNS):
            tables[oid].columns.append(_column(name, kind, is_nondeterministic))
        for oid, is_primary, names in ask(_UNIQUE_KEYS):
            if is_primary:
                tables[oid].primary_key = tables[oid].find(names)
            else:
                tables[oid].unique_keys.append(tables[oid].find(names))
        for oid, names, parent, targets in ask(_FOREIGN_KEYS):
            declare_foreign_key(tables[oid], names, tables.get(parent), targets)
        for oid, schema, name, is_in_default_schema in ask(_HEIRS):
            tables[oid].heirs.append(name if is_in_default_schema else f"{schema}.{name}")

    def _fetch(self, table: Table, cells: str) -> Iterator[Rows]:
        with self._db.cursor("rows") as cursor:
            cursor.execute(f"SELECT {cells} FROM {self._relations[table].address}")
            while rows := cursor.fetchmany(FETCHED_ROWS):
                yield rows

    def _as_text(self, column: Column) -> str:
        if column.storage == "binary":
            return f"encode({quote(column.name)}, 'hex')"
        return f"{quote(column.name)}{'::numeric' * (column.declared_type == 'money')}::text"


def _column(name: str, kind: str, is_nondeterministic: bool) -> Column:
    kind = "citext" if kind.endswith(".citext") else kind  # The extension may be in any schema.
    storage = next((storage for storage, kinds in _STORAGES.items() if kind in kinds), None)
    return Column(
        name,
        storage or "text",
        Ignores.CASE | Ignores.ACCENTS if is_nondeterministic else _IGNORED.get(kind, Ignores.NOTHING),
        needs_cast=not storage or kind == "money",
        is_single=kind == "real",
        declared_type=kind,
        is_nondeterministic=is_nondeterministic,
    )
