"""Sets of nodes as rising bounds: a set holds the nodes from its first bound up to its second, and so on.

Values are numbered in order, so a range of any width takes two bounds.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain

import numpy as np

from gqbe_common.kernels.arrays import Flags, Int32s, Ragged

NodeSet = tuple[int, ...]


def between(first: int, end: int) -> NodeSet:
    return (first, end) if first < end else ()


def of_nodes(nodes: Iterable[int]) -> NodeSet:
    bounds: list[int] = []
    for node in sorted(set(nodes)):
        if bounds and bounds[-1] == node:
            bounds[-1] += 1
        else:
            bounds += node, node + 1
    return tuple(bounds)


def distinct(nodes: Int32s) -> Int32s:
    """Sorted. `np.unique` hashes them first, which takes thirty times as long."""
    ordered = np.sort(nodes)
    return np.concatenate((ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]))


def size(nodes: NodeSet) -> int:
    return sum(nodes[1::2]) - sum(nodes[::2])


def members(nodes: NodeSet) -> Int32s:
    ranges = (np.arange(*bounds, dtype=np.int32) for bounds in zip(nodes[::2], nodes[1::2], strict=True))
    return np.concatenate([np.empty(0, np.int32), *ranges])


def holds(nodes: NodeSet, candidates: Int32s) -> Flags:
    return (np.searchsorted(np.array(nodes, np.int32), candidates, "right") & 1).astype(np.bool_)


def intersection(one: NodeSet, other: NodeSet) -> NodeSet:
    bounds = np.union1d(one, other).astype(np.int32)
    inside = holds(one, bounds) & holds(other, bounds)
    return tuple(bounds[np.diff(inside, prepend=False)].tolist())


def without(whole: NodeSet, part: NodeSet) -> NodeSet:
    """`part` must lie within `whole`."""
    return tuple(sorted(set(whole) ^ set(part)))


def as_ragged(sets: Sequence[NodeSet]) -> Ragged[np.int32]:
    starts = np.fromiter(accumulate(map(len, sets), initial=0), np.int64, len(sets) + 1)
    return Ragged(starts, np.fromiter(chain.from_iterable(sets), np.int32, starts[-1]))
