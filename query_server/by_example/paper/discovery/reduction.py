"""Section III-C, the reduced neighbourhood graph.

Jerry Yang's education makes Stanford relevant, but not Stanford's other graduates: an edge is unimportant
if it only repeats the label and direction of an important edge at the same node.
"""

import numpy as np

from gqbe_protocol.arrays import Flags, Int32s, Int64s, holds
from gqbe_protocol.kernel import inline, kernel
from query_server.by_example.paper.discovery.edges import FAR, NEAR, STEP, Edges, ends_among


def drop_unimportant(edges: Edges, anchors: Int32s, also_important: Edges) -> Edges:
    """`edges` without those that are unimportant at their near end.

    An edge is important there if it leads to one of the sorted `anchors`, and so on to a query entity.
    """
    important = ends_among(edges, anchors) & (edges[:, NEAR] != edges[:, FAR])
    runs = _runs(np.concatenate((edges.compress(important, axis=0), also_important)))
    runs.sort()
    return edges.compress(important | ~_lie_in(edges, runs), axis=0)


@inline
def _run(node: int, step: int) -> int:
    return int(np.int64(node) << 32 | step)


@kernel
def _runs(edges: Edges) -> Int64s:
    runs = np.empty(len(edges), np.int64)
    for i in range(len(edges)):
        runs[i] = _run(edges[i, NEAR], edges[i, STEP])
    return runs


@kernel
def _lie_in(edges: Edges, runs: Int64s) -> Flags:
    found = np.empty(len(edges), np.bool_)
    for i in range(len(edges)):
        near, step = edges[i, NEAR], edges[i, STEP]
        found[i] = holds(runs, 0, len(runs), _run(near, step))
        if near == edges[i, FAR]:  # A self-loop has both directions.
            found[i] |= holds(runs, 0, len(runs), _run(near, step ^ 1))
    return found
