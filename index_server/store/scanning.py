"""Runs a program over this shard's rows of a large table, a batch at a time and an instruction at a time."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gqbe_common.columns import Domain, read_layout
from gqbe_common.kernels.arrays import Bytes, Floats, Int32s, Int64s, UInt32s
from gqbe_common.kernels.compiling import inline, kernel, widen
from gqbe_common.operators import add_exactly, operate
from gqbe_common.probes.columns import (
    CELLS,
    CHOOSE,
    CODES,
    COLUMN,
    COMBINE,
    CONSTANT,
    KEEP,
    KEEP_TRUE,
    LEAST,
    LOOK_UP,
    NUMBERS,
    OPERATE,
    SUM,
    TOTAL_WIDTH,
    WIDTH,
    ReadColumn,
    ReadColumnReply,
    ScanColumns,
    ScanColumnsReply,
)
from gqbe_common.probes.protocol import demand
from index_server.store.adjacency.columns import Columns, column_cells, first_rows
from index_server.store.adjacency.edges import edges_of
from index_server.store.handlers import answers
from index_server.store.snapshot.shard import Shard
from index_server.store.values.layout import SharedCodes, Values

_BATCH = 1024
"""The results of some instructions fit the processor's nearest cache."""
_ROWS_FOR_A_THREAD, _ROWS_FOR_A_GROUP, _MOST_THREADS = 1 << 18, 32, 8
_EMPTY = float("nan")


@answers(ReadColumn)
def _read_column(shard: Shard, probe: ReadColumn) -> ReadColumnReply:
    position = read_layout(shard.info.columns).column(probe.table, probe.step)
    cells = np.empty(0, np.uint32) if position is None else column_cells(shard, position).astype(np.uint32)
    return ReadColumnReply(cells, np.array([len(cells)]))


@answers(ScanColumns)
def _scan_columns(shard: Shard, probe: ScanColumns) -> ScanColumnsReply:
    info, layout = shard.info, read_layout(shard.info.columns)
    domain = next((each for each in layout.domains if each.table == probe.table), Domain.of("", []))
    program = probe.program.reshape(-1, WIDTH).astype(np.int64)
    for instruction in program:
        code, first, second, _ = instruction.tolist()
        if code == COLUMN:
            position = layout.column(probe.table, first)
            demand(position is not None, "an unknown column")
            assert position is not None
            width = column_cells(shard, position).itemsize
            instruction[1:3] = shard.arrays(Columns).places[2 * position] // width, width
        elif code == CODES:
            demand(layout.steps, "an unknown column")
            instruction[2:] = (
                info.value_starts[second] - info.entity_count,
                info.typed_ends[second] - info.entity_count,
            )
    is_shared = layout.steps and shard.count > 1
    codes = shard.shared_arrays(SharedCodes).codes if is_shared else shard.arrays(Values).codes
    cells, firsts = edges_of(shard).cells, first_rows(domain, shard.number, shard.count)
    columns = cells, cells.view("<u2"), cells.view("<u4")
    arrays = *columns, codes, *probe.cell_tables, *probe.number_tables, probe.totals

    def scan(first: int, end: int) -> ScanColumnsReply:
        groups = np.zeros((probe.group_count, probe.group_width))
        rows = _run(program, first, end, *arrays, groups, probe.limit)
        if probe.group_count:
            keys = np.flatnonzero(groups[:, 0])
            return ScanColumnsReply(
                keys.astype(np.int32), (groups if len(keys) == len(groups) else groups.take(keys, 0)).ravel()
            )
        stretches = firsts.searchsorted(rows, "right") - 1
        own_firsts = domain.firsts + (shard.number - domain.firsts) % shard.count
        nodes = own_firsts[stretches] + (rows - firsts[stretches]) * shard.count
        return ScanColumnsReply(nodes.astype(np.int32), np.empty(0))

    size = firsts.item(-1)
    worthwhile = size // (_ROWS_FOR_A_THREAD + _ROWS_FOR_A_GROUP * probe.group_count)
    if (parts := min(worthwhile, _MOST_THREADS, os.cpu_count() or 1)) < 2:
        return scan(0, size)
    cuts = [size * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(parts - 1) as threads:
        others = threads.map(scan, cuts[1:-1], cuts[2:])
        return probe.merge([scan(0, cuts[1]), *others])


@inline
def _gather(table: NDArray[Any], places: UInt32s, into: NDArray[Any], count: int) -> None:
    """A place past the table's end stands for its last, so no program can read beyond it."""
    last = np.uint32(len(table) - 1)
    for i in range(count):
        into[i] = table[places[i] if places[i] < last else last]


@inline
def _read_cells(column: NDArray[Any], rows: UInt32s, into: UInt32s, count: int, is_whole: bool) -> None:
    if is_whole:
        for i in range(count):
            into[i] = column[i]
    else:
        for i in range(count):
            into[i] = column[rows[i]]


@inline
def _read_codes(codes: Floats, cells: UInt32s, into: Floats, count: int) -> None:
    for i in range(count):
        place = np.uint32(cells[i] + 0xFFFFFFFF & 0xFFFFFFFF)
        into[i] = codes[place] if place < len(codes) else _EMPTY


@inline
def _add_to_groups(groups: Floats, field: int, kind: int, keys: UInt32s, numbers: Floats, count: int) -> None:
    for i in range(count):
        key, number = keys[i], numbers[i]
        if number == number:
            taken, total = groups[key, field], groups[key, field + 1]
            groups[key, field] = taken + 1
            if kind == SUM:
                groups[key, field + 1], lost = add_exactly(total, number)
                groups[key, field + 2] += lost
            elif taken == 0 or (number < total if kind == LEAST else number > total):
                groups[key, field + 1] = number


@kernel
def _run(
    program: Int64s,
    first_row: int,
    end_row: int,
    narrow: Bytes,
    middling: NDArray[np.uint16],
    wide: UInt32s,
    codes: Floats,
    cell_starts: Int64s,
    cell_tables: UInt32s,
    number_starts: Int64s,
    number_tables: Floats,
    totals: Int32s,
    groups: Floats,
    limit: int,
) -> Int64s:
    """Returns the rows that were kept, or fills `groups`. Columns and codes are given by their places."""
    cells, numbers = np.zeros((len(program), _BATCH), np.uint32), np.zeros((len(program), _BATCH))
    rows, every_row = np.empty(_BATCH, np.uint32), np.arange(_BATCH)
    kept, size = np.empty(0 if len(groups) else min(limit, end_row - first_row), np.int64), 0
    for start in range(first_row, end_row, _BATCH):
        count = whole = min(_BATCH, end_row - start)
        for i in range(count):
            rows[i] = every_row[i]
        for own in range(len(program)):
            code, first, second, third = program[own, 0], program[own, 1], program[own, 2], program[own, 3]
            own_cells, own_numbers = cells[own], numbers[own]
            if code == COLUMN and second == 1:
                _read_cells(narrow[first + start :], rows, own_cells, count, count == whole)
            elif code == COLUMN and second == 2:
                _read_cells(middling[first + start :], rows, own_cells, count, count == whole)
            elif code == COLUMN:
                _read_cells(wide[first + start :], rows, own_cells, count, count == whole)
            elif code in (LOOK_UP, KEEP):
                _gather(
                    cell_tables[cell_starts[second] : cell_starts[second + 1]], cells[first], own_cells, count
                )
            elif code == COMBINE:
                major, minor = cells[first], cells[second]
                for i in range(count):
                    own_cells[i] = major[i] * third + minor[i] & 0xFFFFFFFF
            elif code == CODES:
                _read_codes(codes[second:third], cells[first], own_numbers, count)
            elif code == NUMBERS:
                table = number_tables[number_starts[second] : number_starts[second + 1]]
                _gather(table, cells[first], own_numbers, count)
            elif code == CELLS:
                given = cells[first]
                for i in range(count):
                    own_numbers[i] = float(given[i]) if given[i] else _EMPTY
            elif code == CONSTANT and start == first_row:
                own_numbers[:] = number_tables[number_starts[first]]
            elif code == OPERATE:
                operate(third, numbers[first], numbers[second], own_numbers, count)
            elif code == CHOOSE:
                truths, then, otherwise = numbers[first], numbers[second], numbers[third]
                for i in range(count):
                    own_numbers[i] = then[i] if truths[i] == 1 else otherwise[i]
            elif code == KEEP_TRUE:
                truths = numbers[first]
                for i in range(count):
                    own_cells[i] = truths[i] == 1
            if code >= KEEP:
                count = _drop_rows(rows, own_cells, count)
        if len(groups):
            keys, last = cells[-1], np.uint32(len(groups) - 1)
            for i in range(count):
                keys[i] = keys[i] if keys[i] < last else last
                groups[keys[i], 0] += 1
            for total in range(len(totals) // 2):
                kind, taken = widen(totals[2 * total]), numbers[totals[2 * total + 1]]
                _add_to_groups(groups, 1 + total * TOTAL_WIDTH, kind, keys, taken, count)
        for i in range(min(count, len(kept) - size)):
            kept[size] = start + rows[i]
            size += 1
    return kept[:size]


@inline
def _drop_rows(rows: UInt32s, flags: UInt32s, count: int) -> int:
    size = 0
    for i in range(count):
        rows[np.uint32(size)] = rows[i]
        size += flags[i] != 0
    return size
