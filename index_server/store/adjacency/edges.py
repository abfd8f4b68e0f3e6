"""Reads a node's neighbours, whether its runs hold them or the columns of a large table.

Either way they are a span of *places*, which `neighbour_at` reads. A place below `_PACKED` is in
`Tables.neighbours`, and one from there on is among the packed numbers. A negative one holds its node itself.
"""

from typing import NamedTuple

import numpy as np

from gqbe_common.columns import cell_type, read_layout
from gqbe_common.kernels.arrays import Bytes, Int32s, Int64s, UInt32s, lower_bound
from gqbe_common.kernels.compiling import inline, kernel, widen
from gqbe_common.kernels.prefetch import AHEAD, prefetch
from index_server.store.adjacency.columns import Columns, first_rows
from index_server.store.adjacency.layout import EMPTY_SLOT, FEW_RUNS, Tables, home_slot, span
from index_server.store.packing import unpack
from index_server.store.pages import paged
from index_server.store.snapshot.shard import Shard

_PACKED = 1 << 32
# The columns of `Edges.stretches`. A node's row is its position plus the shift.
_FIRST_NODE, _END_NODE, _SHIFT, _FIRST_STEP, _END_STEP = range(5)
# The columns of `Edges.packed`. Lists have cells of no width.
_STEP, _WIDTH, _START, _ITEMS, _FIRST_TARGET, _END_TARGET = range(6)
# The columns of what `list_runs` fills.
STEP, START, END = range(3)


class Edges(NamedTuple):
    """The fields of `Tables` and `Columns` that kernels read, and what leads from a node to its columns."""

    node_starts: UInt32s
    node_pages: Int32s
    run_steps: Int32s
    run_starts: UInt32s
    neighbours: Int32s
    slot_starts: Int64s
    slots: UInt32s
    cells: Bytes
    blocks: UInt32s
    words: UInt32s
    stretches: Int64s
    """Those of all domains, in the order of their nodes."""
    packed: Int64s
    """A row for each packed step."""
    targets: Int64s
    """For each stretch, domain by domain: its first rank and its first node."""


def edges_of(shard: Shard) -> Edges:
    return shard.derived(_open_edges)


def _open_edges(shard: Shard) -> Edges:
    tables, (domains, steps, _) = shard.arrays(Tables), read_layout(shard.info.columns)
    types = np.int64, np.uint8, np.uint32, np.uint32, np.int64, np.int32
    columns = shard.arrays(Columns) if steps else Columns._make(np.frombuffer(b"", each) for each in types)
    places, cells, blocks, words = columns[:4]
    step_starts = np.searchsorted([each.keys for each in steps], np.arange(len(domains) + 1))
    target_starts = np.cumsum([0, *(len(each.firsts) for each in domains)])
    stretches, targets = [], list[tuple[int, int]]()
    for number, domain in enumerate(domains):
        shifts = (
            first_rows(domain, shard.number, shard.count)[:-1] + (shard.number - domain.firsts) // shard.count
        )
        own = zip(domain.firsts, domain.ends, shifts, strict=True)
        stretches += [(*each, *step_starts[number : number + 2]) for each in own]
        targets += zip(domain.ranks, domain.firsts, strict=False)
    packed = [
        (
            each.step,
            each.is_column * cell_type(domains[each.targets].size).itemsize,
            *places[2 * at : 2 * at + 2],
            *target_starts[each.targets : each.targets + 2],
        )
        for at, each in enumerate(steps)
    ]
    return Edges(
        *tables[:7],
        cells,
        blocks,
        words,
        np.array(sorted(stretches), np.int64).reshape(-1, _END_STEP + 1),
        np.array(packed, np.int64).reshape(-1, _END_TARGET + 1),
        np.array(targets, np.int64).reshape(-1, 2),
    )


@inline
def _position(node: int, shard_count: int) -> int:
    """A division takes as long as the rest of a look-up."""
    return node + 0 if shard_count == 1 else node // shard_count


@inline
def _start_of(edges: Edges, shard_count: int, node: int) -> int:
    """Its place in `node_starts`."""
    return widen(paged(edges.node_pages, _position(node, shard_count)))


@inline
def runs_of(edges: Edges, shard_count: int, node: int) -> tuple[int, int]:
    return span(edges.node_starts, _start_of(edges, shard_count, node))


@inline
def find_run(edges: Edges, shard_count: int, node: int, step: int) -> int:
    """The run of one of this shard's nodes by a step, or -1."""
    first_run, end_run = runs_of(edges, shard_count, node)
    if end_run - first_run <= FEW_RUNS:
        while first_run < end_run and edges.run_steps[first_run] < step:
            first_run += 1
        return first_run if first_run < end_run and edges.run_steps[first_run] == step else -1
    start, end = edges.slot_starts[step], edges.slot_starts[step + 1]
    slot = start + home_slot(node, end - start)
    while edges.slots[slot] != EMPTY_SLOT:
        # A slot needs no copy of its key: the run tells whose it is.
        if first_run <= edges.slots[slot] < end_run:
            return int(np.int64(edges.slots[slot]))
        slot = slot + 1 if slot + 1 < end else start
    return -1


@inline
def packed_steps(edges: Edges, shard_count: int, node: int) -> tuple[int, int, int]:
    """Where the packed steps of a node's domain start and end, and the node's row in them."""
    low, high = 0, len(edges.stretches)
    while low < high:
        middle = (low + high) >> 1
        if edges.stretches[middle, _END_NODE] <= node:
            low = middle + 1
        elif edges.stretches[middle, _FIRST_NODE] > node:
            high = middle
        else:
            row = _position(node, shard_count) + edges.stretches[middle, _SHIFT]
            return edges.stretches[middle, _FIRST_STEP], edges.stretches[middle, _END_STEP], row
    return 0, 0, 0


@inline
def packed_step(edges: Edges, packed: int) -> int:
    return widen(edges.packed[packed, _STEP])


@inline
def packed_span(edges: Edges, packed: int, row: int) -> tuple[int, int]:
    width, start = edges.packed[packed, _WIDTH], edges.packed[packed, _START]
    if width == 0:
        items = _PACKED + edges.packed[packed, _ITEMS]
        first = unpack(edges.blocks, edges.words, start + row)
        return items + first, items + unpack(edges.blocks, edges.words, start + row + 1)
    cell = 0
    for byte in range(width):
        cell |= widen(edges.cells[start + row * width + byte]) << 8 * byte
    low, high = edges.packed[packed, _FIRST_TARGET], edges.packed[packed, _END_TARGET] - 1
    while low < high:
        middle = (low + high + 1) >> 1
        if edges.targets[middle, 0] < cell:
            low = middle
        else:
            high = middle - 1
    end = edges.targets[low, 1] + cell - edges.targets[low, 0] - _PACKED
    return end - (cell > 0), end


@inline
def neighbour_span(edges: Edges, shard_count: int, node: int, step: int) -> tuple[int, int]:
    """Where a node's neighbours by a step start and end; empty if it has none."""
    first, end, row = packed_steps(edges, shard_count, node)
    for packed in range(first, end):
        if edges.packed[packed, _STEP] == step:
            return packed_span(edges, packed, row)
    run = find_run(edges, shard_count, node, step)
    return span(edges.run_starts, run) if run >= 0 else (0, 0)


@inline
def neighbour_at(edges: Edges, place: int) -> int:
    if 0 <= place < _PACKED:
        return widen(edges.neighbours[place])
    return place + _PACKED if place < 0 else unpack(edges.blocks, edges.words, place - _PACKED)


@inline
def copy_neighbours(edges: Edges, start: int, count: int, into: Int32s, offset: int) -> None:
    if 0 <= start < _PACKED:
        for i in range(count):
            into[offset + i] = edges.neighbours[start + i]
    else:
        for i in range(count):
            into[offset + i] = neighbour_at(edges, start + i)


@inline
def seek_neighbour(edges: Edges, start: int, end: int, wanted: int) -> int:
    """The first place in a span that holds at least `wanted`."""
    if 0 <= start < _PACKED:
        return lower_bound(edges.neighbours, start, end, wanted)
    while start < end:
        middle = (start + end) >> 1
        if neighbour_at(edges, middle) < wanted:
            start = middle + 1
        else:
            end = middle
    return start


@kernel
def room_for_runs(edges: Edges) -> Int64s:
    return np.empty((len(edges.slot_starts), 3), np.int64)


@inline
def list_runs(edges: Edges, shard_count: int, node: int, step_end: int, runs: Int64s) -> int:
    """Fills a row of `runs` for each of a node's steps below `step_end`, in order. Returns how many."""
    run, end_run = runs_of(edges, shard_count, node)
    packed, end_packed, row = packed_steps(edges, shard_count, node)
    count = 0
    while True:
        next_step = min(step_end, packed_step(edges, packed)) if packed < end_packed else step_end
        while run < end_run and edges.run_steps[run] < next_step:
            runs[count, STEP] = edges.run_steps[run]
            runs[count, START], runs[count, END] = span(edges.run_starts, run)
            run, count = run + 1, count + 1
        if next_step == step_end:
            return count
        start, end = packed_span(edges, packed, row)
        runs[count, STEP], runs[count, START], runs[count, END] = next_step, start, end
        packed, count = packed + 1, count + (start < end)


@inline
def prefetch_runs(edges: Edges, shard_count: int, keys: Int32s, i: int) -> None:
    """At `keys[i]`, start the three dependent loads that lead to the edges of later keys, one each."""
    if i + 3 * AHEAD < len(keys):
        prefetch(edges.node_starts, _start_of(edges, shard_count, keys[i + 3 * AHEAD]))
        run = edges.node_starts[_start_of(edges, shard_count, keys[i + 2 * AHEAD])]
        prefetch(edges.run_steps, run)
        prefetch(edges.run_starts, run)
        run = edges.node_starts[_start_of(edges, shard_count, keys[i + AHEAD])]
        prefetch(edges.neighbours, edges.run_starts[run])


@inline
def prefetch_spans(edges: Edges, shard_count: int, keys: Int32s, steps: Int32s, i: int) -> None:
    """Like `prefetch_runs`, for a loop that looks each key up in the hash table of its step."""
    prefetch_runs(edges, shard_count, keys, i)
    if i + AHEAD < len(keys):
        first_run, end_run = runs_of(edges, shard_count, keys[i + AHEAD])
        if end_run - first_run > FEW_RUNS:
            start, end = edges.slot_starts[steps[i + AHEAD]], edges.slot_starts[steps[i + AHEAD] + 1]
            prefetch(edges.slots, start + home_slot(keys[i + AHEAD], end - start))
