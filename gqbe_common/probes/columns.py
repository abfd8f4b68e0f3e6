"""Probes that run through the columns of a large table. `gqbe_common.columns` has the words for them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Floats, Int32s, Int64s, Ragged, UInt32s, join_fields
from gqbe_common.operators import OPERATORS
from gqbe_common.probes.protocol import MAX_REPLY_VALUES, BroadcastProbe, demand, probe

MAX_INSTRUCTIONS = 1024
WIDTH = 4
"""An instruction is one of the following, and three operands. Later ones name it for its cells or numbers.

ZERO                           the cell 0
COLUMN    a step               each row's cell in that column
LOOK_UP   cells, a table       the table's cell at each
COMBINE   cells, cells, n      the first times n, plus the second
CODES     cells, a label       the code of each value of the label
NUMBERS   cells, a table       the table's number at each
CELLS     cells                each as a number
CONSTANT  a table              its first number
OPERATE   numbers, numbers, o  what the operator at this position makes of them
CHOOSE    three numbers        the second where the first is true, and otherwise the third
KEEP      cells, a table       drops the rows whose cell has 0 in the table
KEEP_TRUE numbers              drops the other rows

After rows are dropped, the results of earlier instructions no longer hold.
"""
ZERO, COLUMN, LOOK_UP, COMBINE, CODES, NUMBERS, CELLS, CONSTANT, OPERATE, CHOOSE, KEEP, KEEP_TRUE = range(12)

SUM, LEAST, GREATEST = range(3)
TOTAL_WIDTH = 3
"""A total gives how many numbers it took, their total, and for a sum what rounding took from that."""


class ReadColumnReply(NamedTuple):
    cells: UInt32s
    shards: Int64s
    """How many of them each shard gave. They follow each other, each in the order of its rows."""


@probe("read column")
class ReadColumn(BroadcastProbe[ReadColumnReply]):
    """The cells of a step for all rows of a table. None if the table has no such column."""

    table: str
    step: int

    def merge(self, replies: Sequence[ReadColumnReply]) -> ReadColumnReply:
        return ReadColumnReply._make(join_fields(replies))


class ScanColumnsReply(NamedTuple):
    keys: Int32s
    """The nodes of the rows that were kept or, with groups, the cell of each that has rows. They are sorted.

    Each shard, and each of its threads, tells of a group by itself. So a cell may repeat.
    """
    totals: Floats
    """For each group: its number of rows, and then `TOTAL_WIDTH` numbers for each total."""


@probe("scan columns")
class ScanColumns(BroadcastProbe[ScanColumnsReply]):
    """Filters the rows of a large table, computes numbers from their cells, and totals those by group."""

    table: str
    program: Int32s
    cell_tables: Ragged[np.uint32]
    number_tables: Ragged[np.float64]
    group_count: int
    """With 0 the rows are listed, up to `limit`. Otherwise the last instruction gives each row's group."""
    totals: Int32s
    """Two for each: `SUM`, `LEAST` or `GREATEST`, and an instruction."""
    limit: int

    def check(self, info: GraphInfo) -> None:
        count = len(self.program) // WIDTH
        demand(len(self.program) == count * WIDTH and 0 < count <= MAX_INSTRUCTIONS, "a program out of range")
        cells, numbers = (np.diff(each.starts) for each in (self.cell_tables, self.number_tables))
        demand(cells.all() and numbers.all(), "an empty table")
        for own, (code, *operands) in enumerate(self.program.reshape(-1, WIDTH).tolist()):
            ends = {
                ZERO: (1, 1, 1),
                COLUMN: (len(info.step_keys), 1, 1),
                LOOK_UP: (own, len(cells), 1),
                COMBINE: (own, own, 1 << 31),
                CODES: (own, len(info.label_ids), 1),
                NUMBERS: (own, len(numbers), 1),
                CELLS: (own, 1, 1),
                CONSTANT: (len(numbers), 1, 1),
                OPERATE: (own, own, len(OPERATORS)),
                CHOOSE: (own, own, own),
                KEEP: (own, len(cells), 1),
                KEEP_TRUE: (own, 1, 1),
            }.get(code, (0, 0, 0))
            demand(
                all(0 <= each < end for each, end in zip(operands, ends, strict=True)), "a bad instruction"
            )
        demand(len(self.totals) % 2 == 0 and len(self.totals) <= MAX_INSTRUCTIONS, "totals out of range")
        demand(np.all((self.totals >= 0) & (self.totals.reshape(-1, 2) < (3, count)).ravel()), "a bad total")
        demand(0 <= self.group_count * self.group_width <= MAX_REPLY_VALUES, "too many groups")
        demand(0 <= self.limit <= MAX_REPLY_VALUES, "a limit out of range")

    @property
    def group_width(self) -> int:
        return 1 + len(self.totals) // 2 * TOTAL_WIDTH

    def merge(self, replies: Sequence[ScanColumnsReply]) -> ScanColumnsReply:
        keys, totals = join_fields(replies)
        if not self.group_count:
            return ScanColumnsReply(np.sort(keys)[: self.limit], totals)
        order = keys.argsort(kind="stable")
        return ScanColumnsReply(keys[order], totals.reshape(-1, self.group_width)[order].ravel())
