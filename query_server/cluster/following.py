"""Follows one step from many nodes, without ever holding more than there is room for."""

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Int32s, Ragged
from gqbe_common.probes.adjacency import UNLIMITED, Join, Joined
from query_server.cluster.rounds import Rounds, ask


def follow(
    info: GraphInfo, nodes: Int32s, step: int, room: int, read: Joined | None = None
) -> Rounds[tuple[Ragged[np.int32], bool]]:
    """The neighbours of distinct nodes, and whether they are all there.

    If they are more than `room`, each node keeps only its first few. `read` is a first reply, if the nodes
    came with one.
    """
    if read is None or read.counts.sum() > room:
        read = yield from ask(
            Join(nodes, np.full(len(nodes), step, np.int32), first_limit(info, len(nodes), step, room))
        )
    counts, neighbours = read
    wanted = int(counts.sum())
    if len(neighbours.values) < wanted <= room:
        _, neighbours = yield from ask(Join(nodes, np.full(len(nodes), step, np.int32)))
    return neighbours, len(neighbours.values) == wanted


def first_limit(info: GraphInfo, node_count: int, step: int, room: int) -> int:
    """A limit on each node's neighbours, which keeps a reply within the room before its size is known."""
    return UNLIMITED if info.label_edges[step >> 1] <= room else max(1, room // max(1, node_count))
