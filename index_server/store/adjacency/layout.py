"""The arrays that hold a shard's edges, but for those of large tables.

An edge is stored twice: with its subject, under an even step, and with its object, under the next odd one.
The neighbours of one node by one step are a *run*. Runs lie in the order (node, step), so all of a node's
edges are adjacent, and each step has a hash table from those of its nodes that have many runs to their runs.
"""

from typing import NamedTuple

import numpy as np

from gqbe_common.graph import scramble
from gqbe_common.kernels.arrays import Int32s, Int64s, UInt32s
from gqbe_common.kernels.compiling import inline
from index_server.store.snapshot.manifest import stored_as

EMPTY_SLOT = 0xFFFFFFFF
FEW_RUNS = 16
"""So many steps fill one cache line, which is read sooner than a slot far away."""


@stored_as("Tables")
class Tables(NamedTuple):
    node_starts: UInt32s
    node_pages: Int32s
    """The runs of the node at each position. `pages` says how to read these two."""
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
def span(starts: UInt32s, position: int) -> tuple[int, int]:
    """Where a list starts and ends, as signed numbers: numba makes floats of mixed signs."""
    return int(np.int64(starts[position])), int(np.int64(starts[position + 1]))
