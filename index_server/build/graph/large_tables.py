"""Copies the staged columns to files, for the tasks of later stages."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gqbe_common.graph import Kind
from gqbe_common.kernels.arrays import Int32s
from index_server.build.tasks.exchange import read_parts, write_parts
from index_server.build.tasks.task import Task
from index_server.sources.columns import StagedColumns, StagedLabel

_PIECES_IN_A_PARTITION = 16
"""A piece's texts take several times their bytes while they are numbered."""
_ROWS_AT_ONCE = 1 << 18


class Piece(NamedTuple):
    """Some adjacent rows of a label."""

    path: Path
    parts: range

    def read(self) -> pa.Table:
        return read_parts(self.path, self.parts)


class LabelFile(NamedTuple):
    label: tuple[int, str]
    table: int
    parent: int | None
    """These two are positions among the tables. An attribute and a type have no parent."""
    pieces: list[Piece]


class LargeTables(NamedTuple):
    tables: list[str]
    """Sorted, with those that they refer to."""
    large: dict[str, int]
    """The number of rows of each that is large itself."""
    labels: list[LabelFile]
    size: int
    """Of the files, in bytes."""

    @property
    def value_pieces(self) -> list[tuple[tuple[int, str], Piece]]:
        return [(each.label, piece) for each in self.labels if each.parent is None for piece in each.pieces]


def unload_labels(task: Task, staged: StagedColumns) -> tuple[LargeTables, dict[str, Int32s]]:
    """Also returns how many of these edges each row has."""
    tables = sorted(staged.tables)
    degrees = {name: np.zeros(staged.tables[name].count, np.int32) for name in tables}
    files, size = [], 0
    for label in sorted(staged.labels):
        path, sizes = task.new_path("columns"), list[int]()
        write_parts(path, _parts(task, label, degrees, sizes))
        if sum(sizes):
            ends = np.cumsum(sizes) * _PIECES_IN_A_PARTITION // task.memory.largest_partition
            cuts = [0, *(np.flatnonzero(np.diff(ends)) + 1).tolist(), len(sizes)]
            pieces = [Piece(path, range(*each)) for each in pairwise(cuts)]
            parent = tables.index(label.parent) if label.parent else None
            files.append(LabelFile((int(label.kind), label.id), tables.index(label.table), parent, pieces))
            size += sum(sizes)
    large = {name: rows.count for name, rows in staged.tables.items() if rows.is_large}
    return LargeTables(tables, large, files, size), degrees


def _parts(
    task: Task, label: StagedLabel, degrees: dict[str, Int32s], sizes: list[int]
) -> Iterator[pa.Table]:
    for rows in task.stream(label.query, _ROWS_AT_ONCE):
        sizes.append(rows.nbytes if rows[0].null_count < len(rows) else 0)
        for column, table in (
            (("row", label.table), ("target", label.parent)) if label.kind == Kind.EDGE else ()
        ):
            np.add.at(degrees[table], rows[column].to_numpy(), np.int32(1))
        yield rows
