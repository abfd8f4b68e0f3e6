"""A database's rows as text, copied beside the staging tables.

The source is read once, and everything else is asked of the copies. So all kinds of database give one graph.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import pyarrow as pa

from gqbe.errors import BuildError
from index_server.sources.options import TOO_LONG
from index_server.sources.relational.schema import Catalogue, Column, Ignores, Table
from index_server.sources.sink import Sink, has_long_value, sql_text

NO_PARENT = (
    "",
    "0",
    "0.0",
    "-1",
    "-1.0",
    "null",
    "none",
    "nil",
    "n/a",
    "na",
    "nan",
    "\\n",
    "-",
    "00000000-0000-0000-0000-000000000000",
)
_SAMPLE_ROWS = 2000
_UNPADDED = r"(?s)[^ \t\n\r](.*[^ \t\n\r])?"

_FOLDS = {
    Ignores.ASCII_CASE: "translate({}, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')",
    Ignores.CASE: "lower({})",
    Ignores.ACCENTS: "strip_accents({})",
    Ignores.TRAILING_SPACES: "rtrim({}, ' ')",
}


class Copies:
    def __init__(self, catalogues: dict[Table, Catalogue], sink: Sink) -> None:
        self.catalogues = catalogues
        self._sink = sink
        self._tables: dict[Table, str] = {}
        self._cells: dict[Column, str] = {}
        self._owners: dict[Column, Table] = {}
        self.row_counts: dict[Table, int] = {}
        self.sample = cache(self._sample)
        self.is_unique = cache(self._is_unique)

    def add(self, table: Table, columns: Sequence[Column]) -> None:
        """The columns that are not given are null in the copy."""
        name = self._tables[table] = f"copy_{len(self._tables)}"
        cells = {column: f"c{place}" for place, column in enumerate(table.columns)}
        self._cells |= cells
        self._owners |= dict.fromkeys(table.columns, table)
        self.row_counts[table] = 0
        declared = ", ".join(f"{cell} VARCHAR" for cell in cells.values())
        self._sink.execute(f"CREATE TABLE {name} (position BIGINT, {declared})")
        names = ["position", *(cells[column] for column in columns)]
        batches = self.catalogues[table].rows(table, columns)
        for batch in _read_ahead(batches) if self.catalogues[table].is_files else batches:
            if has_long_value(batch):
                raise BuildError(
                    f"{self.catalogues[table].name}, table {table.name}: a value is {TOO_LONG}. "
                    "Leave its column out with --exclude."
                )
            self._sink.insert(batch.rename_columns(names), f"INSERT INTO {name} BY NAME FROM batch")
            self.row_counts[table] += batch.num_rows

    def replace(self, column: Column, texts: dict[int, str]) -> None:
        """Change a column's cells at these positions."""
        if texts:
            table, cell = self._tables[self._owners[column]], self._cells[column]
            changes = pa.table({"place": list(texts), "text": list(texts.values())})
            self._sink.insert(changes, f"UPDATE {table} SET {cell} = text FROM batch WHERE position = place")
            self.sample.cache_clear()

    def derive(self, table: Table, column: Column, sql: str) -> None:
        """Give the table a column whose cells are computed from its others."""
        cell = self._cells[column] = f"c{len(table.columns)}"
        self._owners[column] = table
        table.columns.append(column)
        rows = f"SELECT *, {sql} AS {cell} FROM {self.table(table)}"
        self._sink.execute(f"CREATE OR REPLACE TABLE {self._tables[table]} AS {rows}")

    def name(self, table: Table) -> str:
        return self._tables[table]

    def ask(self, query: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        return self._sink.staging.db.execute(query, parameters).fetchall()

    # SQL for the parts of a query. `row` is the alias of a copy.

    def table(self, table: Table, row: str = "child") -> str:
        return f"{self._tables[table]} AS {row}"

    def cell(self, column: Column, row: str = "child") -> str:
        """The value as the source spells it."""
        return f"{row}.{self._cells[column]}"

    def text(self, column: Column, row: str = "child") -> str:
        """The value as it is shown, or null. A fraction has no zeros at its end, whatever its scale."""
        cell = self.cell(column, row)
        if column.storage in ("number", "date") and not self.catalogues[self._owners[column]].is_files:
            short = f"rtrim(rtrim({cell}, '0'), '.')"
            return f"if(contains({cell}, '.') AND NOT regexp_matches({cell}, '[e+]'), {short}, {cell})"
        # Trimming is slow, and few cells need it.
        ends = " OR ".join(f"suffix({cell}, chr({code}))" for code in b" \t\n\r")
        return f"if({cell} < '!' OR {ends}, nullif(trim({cell}, e' \\t\\n\\r'), ''), {cell})"

    def row_id(self, table: Table, row: str = "child") -> str:
        """`table/key1/key2`."""
        parts = (
            f"replace(replace({self.cell(key, row)}, '%', '%25'), '/', '%2F')" for key in table.id_columns
        )
        position = f"{row}.position"
        # Rows with a null in their key are told apart by position. No escaped key starts like this.
        keys = (
            f"coalesce({' || chr(47) || '.join(parts)}, '%00' || {position})"
            if table.id_columns
            else position
        )
        return f"{sql_text(f'{table.name}/')} || {keys}"

    def is_set(self, columns: Sequence[Column], row: str = "child") -> str:
        return " AND ".join(f"{self.cell(column, row)} IS NOT NULL" for column in columns)

    def says_none(self, columns: Sequence[Column]) -> str:
        """Whether a reference has what people put there for no row."""
        marks = ", ".join(map(sql_text, NO_PARENT))
        return f"({' OR '.join(f'lower(trim({self.cell(column)})) IN ({marks})' for column in columns)})"

    def matches(self, columns: Sequence[Column], targets: Sequence[Column], *, exactly: bool = False) -> str:
        """Whether `child` refers to `parent`, by the type and collation of the parent's columns."""
        tests = []
        for column, target in zip(columns, targets, strict=True):
            sides = self.cell(column), self.cell(target, "parent")
            tests.append(" = ".join(side if exactly else _folded(side, target) for side in sides))
        return " AND ".join(tests)

    # What the values are like.

    def _sample(self, column: Column) -> list[str]:
        """The first values that are not empty."""
        query = f"SELECT {self.text(column)} AS text FROM {self.table(self._owners[column])} WHERE text <> ''"
        return [text for (text,) in self.ask(f"{query} LIMIT {_SAMPLE_ROWS}")]

    def _is_unique(self, *columns: Column) -> bool:
        """Whether every row has these columns, and no two rows agree in them."""
        table = self._owners[columns[0]]
        if len(columns) == 1:
            sample = self.sample(columns[0])
            if len(set(sample)) < len(sample) or len(sample) == self.row_counts[table]:
                return len(set(sample)) == self.row_counts[table]
        return self.count_distinct(columns) == self.row_counts[table]

    def count_distinct(self, columns: Sequence[Column]) -> int:
        cells, rows = ", ".join(map(self.cell, columns)), self.table(self._owners[columns[0]])
        return int(
            self.ask(
                f"SELECT count(*) FROM (SELECT DISTINCT {cells} FROM {rows} WHERE {self.is_set(columns)})"
            )[0][0]
        )

    def share_held(
        self, columns: Sequence[Column], targets: Sequence[Column], *, may_say_none: bool = False
    ) -> float:
        """Of the different values in `columns`, the share that `targets` hold. 0 or `NULL` may say none."""
        table, parent = self._owners[columns[0]], self._owners[targets[0]]
        is_filled = " AND ".join(f"{self.cell(column)} <> ''" for column in columns)
        values = (
            f"SELECT DISTINCT {', '.join(map(self.cell, columns))} FROM {self.table(table)} WHERE {is_filled}"
        )
        says_none = self.says_none(columns) if may_say_none else "false"
        for exactly in (True, False):  # The first is much the faster.
            is_held = (
                f"FROM {self.table(parent, 'parent')} WHERE {self.matches(columns, targets, exactly=exactly)}"
            )
            found = f"SELECT EXISTS ({is_held}) AS is_held, {says_none} AS says_none FROM ({values}) AS child"
            ((share,),) = self.ask(
                f"SELECT coalesce(avg(is_held::INT), 0) FROM ({found}) WHERE is_held OR NOT says_none"
            )
            if share == 1:
                break
        return float(share)

    def has_nulls(self, columns: Sequence[Column]) -> bool:
        rows = self.table(self._owners[columns[0]])
        return bool(self.ask(f"SELECT 1 FROM {rows} WHERE NOT ({self.is_set(columns)}) LIMIT 1"))

    def has_twins(self, column: Column) -> bool:
        """Whether its collation takes two different values for equal."""
        text, rows = self.text(column), self.table(self._owners[column])
        query = f"SELECT count(DISTINCT {text}) > count(DISTINCT {_folded(text, column)}) FROM {rows}"
        return bool(column.ignores and column.storage == "text" and self.ask(query)[0][0])

    def paddings(self, table: Table, columns: Sequence[Column]) -> dict[Column, str]:
        """For each column that has empty or padded values, the characters that pad them."""
        found = {}
        for column in columns:
            cell = self.cell(column)
            ((pad,),) = self.ask(
                f"""SELECT string_agg(DISTINCT regexp_replace({cell}, '{_UNPADDED}', ''), '')
                FROM {self.table(table)} WHERE {cell} IS DISTINCT FROM {self.text(column)}"""
            )
            if pad is not None:
                found[column] = "".join(sorted(set(pad), reverse=True))
        return found

    def held(self, column: Column, values: list[str]) -> set[str]:
        """Those of the values that the column has."""
        found = f"SELECT {self.text(column)} AS text FROM {self.table(self._owners[column])}"
        return {text for (text,) in self.ask(f"{found} WHERE text IN (SELECT unnest(?))", [values])}

    def count_between(self, column: Column, low: int, high: int) -> int:
        test = f"try_cast({self.cell(column)} AS BIGINT) BETWEEN {low} AND {high}"
        return int(self.ask(f"SELECT count(*) FROM {self.table(self._owners[column])} WHERE {test}")[0][0])


def _read_ahead(batches: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Another thread makes each batch while the one before is copied. A database's cursor could not move."""
    with ThreadPoolExecutor(1, "gqbe-build") as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            yield batch


def _folded(cell: str, target: Column) -> str:
    if target.storage == "number":  # As text, since no numeric type holds every key exactly.
        return rf"regexp_replace(trim({cell}), '^(?:\+|(-))?0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?$', '\1\2\3')"
    for flag in target.ignores:
        cell = _FOLDS[flag].format(cell)
    return cell
