"""Checks a condition that is a path of one or two steps between two variables."""

import numpy as np

from gqbe_common.kernels.arrays import Flags, Int32s, Int64s, holds
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.probes.adjacency import HasEdge
from query_server.cluster.following import follow
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, ask, together
from query_server.query.model import Condition


def check_between(
    reader: GraphReader,
    matches: Int32s,
    condition: Condition,
    distinct: dict[int, tuple[Int32s, Int32s]],
    peers: int,
) -> Rounds[Flags]:
    """Which matches have the path.

    `distinct` has `number_keys` of each end's nodes, and `peers` such conditions share the room.
    """
    first, *second = condition.pattern.steps()
    if not second:
        sources, targets = matches[:, condition.variable].copy(), matches[:, condition.other].copy()
        return (yield from ask(HasEdge(sources, np.full(len(matches), first, np.int32), targets))).found
    (sources, lefts), (targets, rights) = distinct[condition.variable], distinct[condition.other]
    room = reader.room(4) // peers
    halves = [follow(reader.info, sources, first, room), follow(reader.info, targets, second[0] ^ 1, room)]
    (left, left_is_whole), (right, right_is_whole) = yield from together(halves)
    if not (left_is_whole and right_is_whole):
        reader.ran_out_of_room()
    return _overlap(left.starts, left.values, lefts, right.starts, right.values, rights)


@kernel
def _overlap(
    left_starts: Int64s, left: Int32s, lefts: Int32s, right_starts: Int64s, right: Int32s, rights: Int32s
) -> Flags:
    """For each row, whether its two sorted lists share a node."""
    shared = np.zeros(len(lefts), np.bool_)
    for row in range(len(lefts)):
        start, end = left_starts[lefts[row]], left_starts[lefts[row] + 1]
        other_start, other_end = right_starts[rights[row]], right_starts[rights[row] + 1]
        if end - start <= other_end - other_start:
            shared[row] = _holds_any(right, other_start, other_end, left, start, end)
        else:
            shared[row] = _holds_any(left, start, end, right, other_start, other_end)
    return shared


@inline
def _holds_any(values: Int32s, start: int, end: int, wanted: Int32s, first: int, last: int) -> bool:
    while first < last and not holds(values, start, end, wanted[first]):
        first += 1
    return first < last
