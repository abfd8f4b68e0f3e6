"""Hive's partitions: a folder called `type=knows` stands for a column of the tables in it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from index_server.sources.tabular.table import Batch, Body, Table

_FOLDER = re.compile(r"(\w[\w %-]*)=(.*)")
_MISSING = "__HIVE_DEFAULT_PARTITION__"


def with_partitions(table: Table, path: Path | None) -> Table:
    matches = (_FOLDER.fullmatch(folder.name) for folder in (path.absolute().parents if path else ()))
    found = [(unquote(match[1]), unquote(match[2])) for match in takewhile(bool, matches) if match]
    header = table.rows[table.dialect.title_lines] if table.rows else []
    values = {name: value.replace(_MISSING, "") for name, value in reversed(found) if name not in header}
    return _Partition(table, values) if values and any(header) else table


class _Partition:
    def __init__(self, table: Table, values: dict[str, str]) -> None:
        self._table, self._values = table, list(values.values())
        self.name, self.unit = table.name, table.unit
        self.types: list[pa.DataType] | None = table.types and [*table.types, *[pa.string()] * len(values)]
        self.dialect = replace(table.dialect, width=table.dialect.width + len(values))
        self.rows = [
            [*row, *(values if line == table.dialect.title_lines else self._values)] if any(row) else row
            for line, row in enumerate(table.rows)
        ]

    def batches(self, body: Body, columns: Sequence[int], ids: Collection[int]) -> Iterator[Batch]:
        width = self._table.dialect.width
        own = replace(body, header=body.header and body.header[:width], width=width)
        own_columns, own_ids = ([place for place in places if place < width] for places in (columns, ids))
        for cells, faults, padded in self._table.batches(own, own_columns, own_ids):
            for place, value in enumerate(self._values, width):
                cells = cells.append_column(f"c{place}", pa.repeat(value, cells.num_rows))
            yield Batch(cells, faults, padded)
