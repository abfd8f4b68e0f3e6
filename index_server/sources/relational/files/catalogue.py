"""All of a build's files of tables, as one database."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from index_server.sources.relational.choices import Choices
from index_server.sources.relational.files.asides import Asides
from index_server.sources.relational.files.grouping import Group, group_parts
from index_server.sources.relational.files.part import Part, quote_rows
from index_server.sources.relational.keys.names import column_name
from index_server.sources.relational.schema import Column, Storage, Table
from index_server.sources.sink import Sink, text_table
from index_server.sources.tabular.notations import TYPED, is_value
from index_server.sources.tabular.spool import Batches, Spool
from index_server.sources.tabular.table import LINE
from index_server.sources.tabular.values import WrittenColumn, settle_columns

_SPELLINGS: dict[Storage, str] = {
    "number": r"^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$",
    "date": r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?$",
    "boolean": r"^(true|false)$",
}


class Files:
    dialect = "duckdb"
    is_files = True

    def __init__(self, parts: Sequence[Part], choices: Choices, sink: Sink) -> None:
        paths = {part.path for part in parts}
        folder = Path(os.path.commonpath([path.absolute().parent for path in paths]))
        self.name = str(paths.pop() if len(paths) == 1 else folder)
        self._choices, self._sink = choices, sink
        for part in parts:
            if not part.header:
                for warning in (*part.warnings, f"{part.place} holds no table."):
                    sink.warn(warning)
        self._groups = {
            each.name: each for each in group_parts([part for part in parts if part.header], folder)
        }
        self._habits = {habit for group in self._groups.values() for habit in _habits(group.parts[0])}

    def tables(self) -> list[Table]:
        return list(map(self._table, self._groups.values()))

    def _table(self, group: Group) -> Table:
        table = Table(group.name, list(map(Column, group.columns)), part_column=group.part_column)
        table.parts = [part.origin for part in group.parts]
        first = group.parts[0]
        # pandas and R write an index under an empty name.
        is_index = not first.header[0] and any(first.header)
        firsts = (row[0].removeprefix(TYPED) for row in first.sample if any(row))
        table.columns[0].is_hidden = is_index and all(map(str.isdecimal, firsts))
        hidden = {part.origin.columns[place] for part in group.parts for place in part.hidden_columns}
        for column in table.find(sorted(hidden)):
            if not column_name(column.name).says_id and not self._choices.brings_back(table, column):
                column.is_hidden = True
                self._sink.warn(
                    f"{first.place}: the column {column.name!r} is hidden, and is left out. "
                    f"To read it, give --include {table.describe([column])!r}."
                )
        return table

    def rows(self, table: Table, columns: Sequence[Column]) -> Iterator[pa.Table]:
        group = self._groups[table.name]
        first = group.parts[0]
        is_declared = all(part.types for part in group.parts)
        written = (
            {}
            if is_declared
            else {each: WrittenColumn(each.name) for each in columns if each.name != table.part_column}
        )
        self._say_what_it_is(group)
        with Spool() as spool:
            parts = [self._cleaned(table, part, columns, spool) for part in group.parts]
            for batch in (batch for batches in parts for batch in batches()) if written else ():
                for column, cells in written.items():
                    cells.tally.add(batch[column.name])
            place = first.place if len(parts) == 1 else f"{self.name}, table {table.name}"
            settle_columns(
                written.values(),
                first.origin.separator,
                lambda doubt: self._sink.warn(f"{place}: {doubt}"),
                self._habits,
            )

            done, possible = (
                0,
                {
                    column: list(_SPELLINGS)
                    for column in columns
                    if not _is_declared(column, group.parts[:1], _is_text)
                },
            )
            used: set[Column] = set()
            numbers = {column for column in columns if _is_declared(column, group.parts, _is_exact_number)}
            for batch in (batch for batches in parts for batch in batches()):
                texts = []
                for column in columns:
                    cells = (
                        written[column].respell(batch[column.name])
                        if column in written
                        else batch[column.name]
                    )
                    texts.append(cells := pc.if_else(pc.equal(cells, ""), None, cells))
                    if cells.null_count < len(cells) and column in possible:
                        used.add(column)
                        if possible[column] and column not in numbers:
                            spelt = cells.unique()
                            possible[column] = [
                                each for each in possible[column] if _is_spelt_as(spelt, each)
                            ]
                positions = pa.array(np.arange(done + 1, (done := done + len(batch)) + 1))
                yield pa.table([positions, *texts], ["position", *(column.name for column in columns)])
        unnamed = {
            name
            for part in group.parts
            for name, cell in zip(part.origin.columns, part.header, strict=True)
            if not cell
        }
        for column in possible.keys() - used:  # One with neither a name nor a value only spaces the others.
            column.is_hidden |= column.name in unnamed
        for column in used:
            column.storage = next(iter(possible[column]), "text")
        for column, cells in written.items():
            _describe(column, cells, is_text_file=bool(first.origin.separator))
        for column in columns:
            column.reading = column.reading or "cell" * any(_is_padded(column, part) for part in group.parts)

    def _say_what_it_is(self, group: Group) -> None:
        first = group.parts[0]
        for warning in (warning for part in group.parts for warning in part.warnings):
            self._sink.warn(warning)
        if first.aside_name:
            self._sink.warn(
                f"{first.place}: a further table, {group.name}, starts in row {first.origin.first_row}."
            )
        if group.part_column:
            self._sink.warn(
                f"{self.name}: {len(group.parts)} parts such as {first.origin.label} are the one table "
                f"{group.name}. Its column {group.part_column} tells them apart."
            )

    def _cleaned(self, table: Table, part: Part, columns: Sequence[Column], spool: Spool) -> Batches:
        """The part's rows without totals and notes, in the table's columns."""
        raw = spool.keep(part.batches()) if part.types is None else part.batches
        skipped = self._skip_asides(table, part, raw) if part.is_laid_out else []
        names = {name: f"c{place}" for place, name in enumerate(part.origin.columns)}

        def batches() -> Iterator[pa.Table]:
            for batch in raw():
                if skipped:
                    batch = batch.filter(pc.invert(pc.is_in(batch[LINE], pa.array(skipped))))
                cells = {"": batch[LINE]}
                for name in (column.name for column in columns):
                    constant = part.origin.label if name == table.part_column else ""
                    cells[name] = batch[names[name]] if name in names else pa.repeat(constant, len(batch))
                yield pa.table(cells)

        return batches

    def _skip_asides(self, table: Table, part: Part, batches: Batches) -> list[int]:
        asides, unit = Asides(part, batches), "line" if part.origin.separator else "row"
        for found, verdict in (
            (asides.skipped, "skipped as totals or notes"),
            (asides.doubtful, "kept as data, since they are not the sum of other rows"),
            (asides.lonely, "kept as data, though they may be headings"),
        ):
            if found:
                quoted = quote_rows({each.line: [each.text] for each in found}, unit)
                self._sink.warn(f"{part.place}: {verdict}: {quoted}.")
        for each in asides.skipped:
            cells = zip(part.origin.columns, each.cells, strict=True)
            # Its label and its gaps tell it from the rows of data.
            test = {
                name: cell for name, cell in cells if not cell or (cell == each.text and not is_value(cell))
            }
            if test not in table.skipped_rows:
                table.skipped_rows.append(test)
        return [each.line for each in asides.skipped]


def _habits(part: Part) -> set[str | None]:
    """How the first rows write their dates."""
    if part.types or not part.sample:
        return set()
    columns = list(map(WrittenColumn, part.header))
    for column, cells in zip(columns, text_table(part.sample, part.header).columns, strict=True):
        column.tally.add(cells)
    return {column.tally.habit for column in columns}


def _is_padded(column: Column, part: Part) -> bool:
    if part.padded is None:
        return column.storage == "text" and column.name in part.origin.columns
    return any(
        name == column.name and f"c{place}" in part.padded for place, name in enumerate(part.origin.columns)
    )


def _is_declared(column: Column, parts: Sequence[Part], test: Callable[[pa.DataType], bool]) -> bool:
    kinds = (
        dict(zip(part.origin.columns, part.types or (), strict=False)).get(column.name) for part in parts
    )
    return all(kind is not None and test(kind) for kind in kinds)


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _is_exact_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_decimal(kind))


def _describe(column: Column, cells: WrittenColumn, is_text_file: bool) -> None:
    column.reading = cells.sql
    if cells.tally.habit == "time" and (cells.notation or "time" not in cells.tally.respelt):
        column.declared_type = "time"
    if cells.notation and cells.notation.kind != "text":
        column.storage = cells.notation.kind
    elif not is_text_file and not cells.tally.has_typed_cells:
        column.storage = "text"
    if cells.verdict.value_type == "text":
        column.storage = "text"
    if cells.verdict.value_type or is_text_file:
        column.value_type = cells.verdict.value_type


def _is_spelt_as(cells: pa.Array, storage: Storage) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, _SPELLINGS[storage])).as_py())
