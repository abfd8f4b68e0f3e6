"""Tests candidates where they lie, and draws samples of them."""

import numpy as np

from gqbe_common.columns import read_layout
from gqbe_common.kernels.arrays import Flags, Int32s, Int64s, UInt64s, lower_bound
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.probes.adjacency import Keys
from gqbe_common.probes.features import HasNeighbours, HasNeighboursReply, Sample
from index_server.store.adjacency.columns import Columns
from index_server.store.adjacency.edges import (
    Edges,
    edges_of,
    neighbour_at,
    neighbour_span,
    packed_span,
    packed_step,
    packed_steps,
    prefetch_runs,
    runs_of,
    seek_neighbour,
)
from index_server.store.adjacency.layout import Tables, span
from index_server.store.handlers import answers
from index_server.store.snapshot.shard import Shard

_POSTINGS_PER_KEY = 128
"""Marking this many nodes in a dense array costs about as much as reading one key's edges."""
_MOST_DENSE_WORDS = 1 << 19
"""A longer array would not stay in the processor's cache."""


@answers(Sample)
def _sample(shard: Shard, probe: Sample) -> Keys:
    def first(group: Tables | Columns, at: int) -> Keys:
        start, end = group.sample_starts[at : at + 2].tolist()
        return Keys(group.samples[start : min(end, start + probe.size)].copy())

    packed = enumerate(read_layout(shard.info.columns).steps)
    others = [first(shard.arrays(Columns), at) for at, each in packed if each.step == probe.step]
    own = first(shard.arrays(Tables), probe.step)
    return probe.merge([own, *others]) if others else own


@answers(HasNeighbours)
def _has_neighbours(shard: Shard, probe: HasNeighbours) -> HasNeighboursReply:
    tables = shard.arrays(Tables)
    place = edges_of(shard), tables.key_starts, tables.keys, shard.number, shard.count, shard.info.node_count
    arguments = *place, probe.keys, probe.words, probe.steps, *probe.node_sets, probe.bits
    return HasNeighboursReply(_mask_keys(*arguments))


@kernel
def _mask_keys(
    edges: Edges,
    key_starts: Int64s,
    step_keys: Int32s,
    shard: int,
    shard_count: int,
    node_count: int,
    keys: Int32s,
    words: int,
    steps: Int32s,
    set_starts: Int64s,
    bounds: Int32s,
    bits: Int32s,
) -> UInt64s:
    """Each test is read from its cheaper side: the list of the nodes that pass it, or the keys' own edges."""
    is_dense = node_count * words <= min(_POSTINGS_PER_KEY * len(keys), _MOST_DENSE_WORDS)
    is_dense &= len(edges.packed) == 0  # Columns have no such lists.
    by_node = np.zeros(node_count * words if is_dense else 0, np.uint64)
    unread = np.ones(len(steps), np.bool_)
    for i, step in enumerate(steps):
        if not is_dense or set_starts[i + 1] - set_starts[i] != 2:
            continue
        low, high = bounds[set_starts[i]], bounds[set_starts[i] + 1]
        if high - low == node_count:
            postings = step_keys[key_starts[step] : key_starts[step + 1]]
        elif high - low == 1 and low % shard_count == shard:
            start, end = neighbour_span(edges, shard_count, low, step ^ 1)
            postings = edges.neighbours[start:end]
        else:
            continue
        unread[i] = False
        for node in postings:
            by_node[node * words + (bits[i] >> 6)] |= np.uint64(1) << np.uint64(bits[i] & 63)

    masks = np.zeros(len(keys) * words, np.uint64)
    if unread.any():
        _mask_by_edges(edges, shard_count, keys, masks, steps, set_starts, bounds, bits, unread)
    if is_dense:
        for i, key in enumerate(keys):
            for word in range(words):
                masks[i * words + word] |= by_node[key * words + word]
    return masks


@kernel
def _mask_by_edges(
    edges: Edges,
    shard_count: int,
    keys: Int32s,
    masks: UInt64s,
    steps: Int32s,
    set_starts: Int64s,
    bounds: Int32s,
    bits: Int32s,
    wanted: Flags,
) -> None:
    """One pass over each key's runs, which are adjacent, is cheaper than a hash probe for each test."""
    # The tests of each step, as linked lists that count from 1.
    first = np.zeros(len(edges.slot_starts), np.uint16)
    following = np.zeros(len(steps) + 1, np.uint16)
    for i, step in enumerate(steps):
        if wanted[i]:
            following[i + 1], first[step] = first[step], i + 1

    words = len(masks) // max(len(keys), 1)
    for i, key in enumerate(keys):
        prefetch_runs(edges, shard_count, keys, i)
        first_run, end_run = runs_of(edges, shard_count, key)
        first_packed, end_packed, row = packed_steps(edges, shard_count, key)
        for run in range(first_run, end_run + end_packed - first_packed):
            packed = first_packed + run - end_run
            test = np.int64(first[edges.run_steps[run] + 0 if run < end_run else packed_step(edges, packed)])
            while test:
                start, end = span(edges.run_starts, run) if run < end_run else packed_span(edges, packed, row)
                met = _meets(edges, start, end, bounds, set_starts[test - 1], set_starts[test])
                masks[i * words + (bits[test - 1] >> 6)] |= np.uint64(met) << np.uint64(bits[test - 1] & 63)
                test = np.int64(following[test])


@inline
def _meets(edges: Edges, start: int, end: int, bounds: Int32s, bound: int, last_bound: int) -> bool:
    """Whether one of the neighbours in a span lies in a set. Each list leaps to the other's next value."""
    if end - start == 1 and last_bound - bound == 2:
        node = neighbour_at(edges, start)
        return bool((bounds[bound] <= node) & (node < bounds[bound + 1]))
    while start < end:
        bound = lower_bound(bounds, bound, last_bound, neighbour_at(edges, start) + 1)
        if bound & 1 or bound == last_bound:
            return bound & 1 == 1
        start = seek_neighbour(edges, start + 1, end, bounds[bound])
    return False
