"""A table as the build saw it: with the fields of its JSON, its cells read, and its totals left out."""

import json
import re
from dataclasses import replace

from gqbe_common.origins import ColumnOrigin, Origins
from query_server.execute.labels import Labels
from query_server.export import listing
from query_server.export.sql import syntax
from query_server.export.sql.syntax import Dialect, Sql, infix
from query_server.export.sql.values import has_zones, sample
from query_server.schema.catalog import NO_LABEL, column_id

POSITION = ""
"""In place of a column's name."""
ROW_POSITION = "row_position"

_FIELD = {
    "sqlite": "CASE WHEN JSON_VALID({0}) THEN JSON_EXTRACT({0}, {1}) END",
    "duckdb": "CASE WHEN JSON_VALID({0}) THEN JSON_EXTRACT_STRING({0}, {1}) END",
    "postgres": "CAST(SUBSTRING(CAST({0} AS TEXT) FROM '^\\s*\\{{.*') AS JSON) #>> ARRAY[{1}]",
    "mysql": "JSON_UNQUOTE(NULLIF(CONCAT(JSON_EXTRACT(IF(JSON_VALID({0}), {0}, NULL), {1})), 'null'))",
}
_CELL = "NULLIF(TRIM(CAST({0} AS TEXT), E' \\t\\n\\r' || CHR(160)), '')"
_JSON_FILE = re.compile(r"(?i)\.(nd)?jsonl?\b")
_TYPES = {"number": "DOUBLE", "date": "TIMESTAMP", "boolean": "BOOLEAN"}


class TidyTable:
    """One use of a table. It is a subquery only if that is needed for the columns that are read."""

    def __init__(self, labels: Labels, dialect: Dialect, table: str, fragile: dict[str, None]) -> None:
        """`fragile` gains the columns that DuckDB would spoil if it chose their types."""
        self._labels, self._dialect, self._table, self._fragile = labels, dialect, table, fragile
        self._origin = origin = labels.catalog.origins.tables[table]
        parts = filter(None, (origin.schema or origin.default_schema, origin.name))
        self._name = "ONLY " * bool(origin.heirs) + ".".join(map(dialect.identifier, parts))
        self._columns: dict[str, Sql] = {}

    def render(self, is_numbered: bool) -> str:
        origin, dialect, table = self._origin, self._dialect, self._name
        if not (is_numbered or origin.skipped_rows) and all(sql.name for sql in self._columns.values()):
            return table
        cells = [
            sql.text if sql.name else f"{sql} AS {dialect.identifier(name)}"
            for name, sql in self._columns.items()
        ]
        if is_numbered and dialect != "duckdb":  # Read from an index, the rows would have another order.
            cells = [
                "*",
                *(cell for cell, sql in zip(cells, self._columns.values(), strict=True) if not sql.name),
            ]
            table += " USE INDEX ()" * (dialect == "mysql")
        cells += [f"ROW_NUMBER() OVER () AS {ROW_POSITION}"] * is_numbered
        if filled := [
            self._bare(name) for part in origin.parts[:1] for name in part.columns[: part.filled_down]
        ]:
            above = [f"LAST_VALUE({each} IGNORE NULLS) OVER (ORDER BY rowid) AS {each}" for each in filled]
            table = f"(SELECT * REPLACE ({', '.join(above)}) FROM {table}{self._where()} ORDER BY rowid)"
        return f"(\n  SELECT {', '.join(cells or ['1'])}\n  FROM {table}{'' if filled else self._where()}\n)"

    def column(self, name: str) -> str:
        """What it is called outside."""
        origins, dialect = self._labels.catalog.origins, self._dialect
        if name == POSITION and dialect == "sqlite":
            name = "_rowid_" if column_id(self._table, "rowid") in origins.columns else "rowid"
        elif name == POSITION:
            return ROW_POSITION
        if name not in self._columns:
            self._columns[name] = self._read(name, _origin_of(origins, self._table, name))
        return name

    def _where(self) -> str:
        asides = syntax.any_of(
            syntax.all_of(
                infix(
                    syntax.coalesce(self._cell(self._bare(name)), Sql("''")), "=", self._dialect.string(text)
                )
                for name, text in row.items()
            )
            for row in self._origin.skipped_rows
        )
        return f"\n  WHERE {syntax.negated(asides)}" * bool(self._origin.skipped_rows)

    def _bare(self, name: str) -> Sql:
        """DuckDB loads the inner objects of a JSON file as structs."""
        if "." in name and any(_JSON_FILE.search(part.file) for part in self._origin.parts):
            return Sql(".".join(map(self._dialect.identifier, name.split("."))), nullable=True)
        return Sql(self._dialect.identifier(name), nullable=True, name=name)

    def _cell(self, column: Sql) -> Sql:
        return self._dialect.fill(_CELL, column)

    def _read(self, name: str, origin: ColumnOrigin | None) -> Sql:
        dialect, catalog, bare = self._dialect, self._labels.catalog, self._bare(name)
        if origin and origin.json_column:
            keys = [json.dumps(key, ensure_ascii=False) for key in origin.json_path]
            path = list(
                map(dialect.string, origin.json_path if dialect == "postgres" else [".".join(["$", *keys])])
            )
            return dialect.fill(_FIELD, self._bare(origin.json_column), syntax.listed(path))
        if not origin or not self._origin.parts:
            return bare
        id = column_id(origin.table, origin.name)
        label = catalog.column(id).label
        texts = [] if label == NO_LABEL or origin.storage == "text" else sample(self._labels, label)
        is_zoned = origin.storage == "date" and self._origin.parts[0].separator and has_zones(texts)
        if is_zoned or origin.value_type == "text" or "%d" in origin.reading:
            self._fragile[column_id(self._origin.name, name)] = None
        is_filled = any(name in part.columns[: part.filled_down] for part in self._origin.parts)
        if not (origin.reading or is_zoned or is_filled or self._origin.skipped_rows):
            return bare
        cell = self._cell(bare)
        # A cast to TIMESTAMP would convert a time that has a zone.
        value = Sql(
            f"LEFT({cell}, 19)"
            if is_zoned
            else re.sub(r"\bcell\b", lambda _: cell.text, origin.reading or "cell")
        )
        if kind := _TYPES.get(origin.storage):
            is_whole = origin.storage == "number" and all(re.fullmatch("-?[0-9]+", text) for text in texts)
            value = Sql(f"TRY_CAST({value} AS {'HUGEINT' if is_whole else kind})")
        if kind and texts and (strays := listing.values(catalog, label, only_strays=True)):
            is_stray = syntax.is_in(cell, list(map(dialect.string, strays)))
            return syntax.case(is_stray, cell, Sql(f"CAST({value} AS TEXT)"))
        return value


def _origin_of(origins: Origins, table: str, name: str) -> ColumnOrigin | None:
    """The column of a foreign key is read as the one that it refers to, from its own spelling."""
    if origin := origins.columns.get(column_id(table, name)):
        return origin
    for reference in origins.references.values():
        if reference.table == table and name in reference.columns:
            place = reference.columns.index(name)
            target = origins.columns.get(column_id(reference.parent, reference.parent_columns[place]))
            return target and replace(
                target, reading=dict(enumerate(reference.readings)).get(place, ""), json_column=""
            )
    return None
