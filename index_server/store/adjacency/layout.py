"""The arrays that hold a shard's edges, and the hash table lookup on them.

An edge is stored twice: with its subject, under an even step, and with its object, under the next odd one.
The neighbours of one node by one step are a *run*. Runs lie in the order (node, step), so all of a node's
edges are adjacent, and each step has a hash table from its nodes to their runs.
"""

from typing import NamedTuple

import numpy as np

from gqbe_common.graph import scramble
from gqbe_common.kernels.arrays import Int32s, Int64s, UInt32s
from gqbe_common.kernels.compiling import inline
from gqbe_common.kernels.prefetch import AHEAD, prefetch
from index_server.store.snapshot.manifest import stored_as

EMPTY_SLOT = 0xFFFFFFFF
_FEW_RUNS = 16
"""So many steps fill one cache line, which is read sooner than a slot far away."""


@stored_as("Tables")
class Tables(NamedTuple):
    node_starts: UInt32s
    """The runs of the node at position `p` are `node_starts[p]` up to `node_starts[p + 1]`."""
    run_steps: Int32s
    run_starts: UInt32s
    """Run `r` is `neighbours[run_starts[r]:run_starts[r + 1]]`, which is sorted."""
    neighbours: Int32s
    slot_starts: Int64s
    """The hash table of step `s` is `slots[slot_starts[s]:slot_starts[s + 1]]`."""
    slots: UInt32s
    """Runs, placed by linear probing from `home_slot`."""
    key_starts: Int64s
    keys: Int32s
    """For each step, this shard's nodes that have it, sorted."""
    sample_starts: Int64s
    samples: Int32s
    """For each step, this shard's first `SAMPLE_SIZE` keys in the order of `scramble`."""


@inline
def slot_count(key_count: int) -> int:
    """The size of a table: at most three quarters full, and never without an empty slot."""
    return key_count + key_count // 3 + 1


@inline
def home_slot(node: int, size: int) -> int:
    return (scramble(node) * size) >> 32


@inline
def _position(node: int, shard_count: int) -> int:
    """A division takes as long as the rest of a look-up."""
    return node + 0 if shard_count == 1 else node // shard_count


@inline
def find_run(tables: Tables, shard_count: int, node: int, step: int) -> int:
    """The run of one of this shard's nodes by a step, or -1."""
    first_run, end_run = span(tables.node_starts, _position(node, shard_count))
    if end_run - first_run <= _FEW_RUNS:
        while first_run < end_run and tables.run_steps[first_run] < step:
            first_run += 1
        return first_run if first_run < end_run and tables.run_steps[first_run] == step else -1
    start, end = tables.slot_starts[step], tables.slot_starts[step + 1]
    slot = start + home_slot(node, end - start)
    while tables.slots[slot] != EMPTY_SLOT:
        # A slot needs no copy of its key: the run tells whose it is.
        if first_run <= tables.slots[slot] < end_run:
            return int(np.int64(tables.slots[slot]))
        slot = slot + 1 if slot + 1 < end else start
    return -1


@inline
def span(starts: UInt32s, position: int) -> tuple[int, int]:
    """Where a list starts and ends, as signed numbers: numba makes floats of mixed signs."""
    return int(np.int64(starts[position])), int(np.int64(starts[position + 1]))


@inline
def neighbour_span(tables: Tables, shard_count: int, node: int, step: int) -> tuple[int, int]:
    """Where a node's neighbours by a step start and end; empty if it has none."""
    run = find_run(tables, shard_count, node, step)
    return span(tables.run_starts, run) if run >= 0 else (0, 0)


@inline
def prefetch_runs(tables: Tables, shard_count: int, keys: Int32s, i: int) -> None:
    """At `keys[i]`, start the three dependent loads that lead to the edges of later keys, one each."""
    if i + 3 * AHEAD < len(keys):
        prefetch(tables.node_starts, _position(keys[i + 3 * AHEAD], shard_count))
        run = tables.node_starts[_position(keys[i + 2 * AHEAD], shard_count)]
        prefetch(tables.run_steps, run)
        prefetch(tables.run_starts, run)
        run = tables.node_starts[_position(keys[i + AHEAD], shard_count)]
        prefetch(tables.neighbours, tables.run_starts[run])


@inline
def prefetch_spans(tables: Tables, shard_count: int, keys: Int32s, steps: Int32s, i: int) -> None:
    """Like `prefetch_runs`, for a loop that looks each key up in the hash table of its step."""
    prefetch_runs(tables, shard_count, keys, i)
    if i + AHEAD < len(keys):
        first_run, end_run = span(tables.node_starts, _position(keys[i + AHEAD], shard_count))
        if end_run - first_run > _FEW_RUNS:
            start, end = tables.slot_starts[steps[i + AHEAD]], tables.slot_starts[steps[i + AHEAD] + 1]
            prefetch(tables.slots, start + home_slot(keys[i + AHEAD], end - start))
