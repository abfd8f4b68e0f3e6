"""The *fringe*: edges that have been read from one end, while the node at the other has not been weighed.

Most nodes that a search reaches lead nowhere, and weighing them would be most of its work. A tree that takes
an edge of the fringe must go on from the far node by an unread edge, unless that node is reached twice or
holds a term. Its number tells its degree, and so the least that going on costs. Until a tree can afford
that, the edge only counts as a heavier unopened end of its source.
"""

from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Int32s, Int64s, lower_bound
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.kernels.hash_table import number_keys
from gqbe_common.keyword_weights import UNREACHABLE, end_points, node_points
from gqbe_common.probes.keywords import DEGREE, LIGHTEST_END
from query_server.keywords.generation.arcs import SOURCE, STEP, TARGET, WEIGHT
from query_server.keywords.generation.arrivals import BY_OTHER_EDGE

# The columns after those of `Subgraph.edges`, though here TARGET is a node and WEIGHT is the near end's.
# ONWARD is the least weight up to and with an end by which a tree leaves the target. PLACE is the target's
# or, while it has none, a negative number that all edges to it share.
ONWARD, TARGET_DEGREE, STATE, PLACE = range(4, 8)
COLUMNS = 8

# The states. The target of an UNTESTED edge may hold a common term. A NEEDED edge may complete a tree.
IDLE, UNTESTED, NEEDED = range(3)

SMALL_DEGREE = 128
"""A node with no more edges than this may be opened in the round in which it is weighed."""
_UNREACHED, _MET = -1, -2


class Taken(NamedTuple):
    """Edges on their way from the fringe into the subgraph."""

    new: Int32s
    """Those of their targets that had no place."""
    leeways: Int32s
    """For each of those, by how much a tree can more than afford to go on from it. If so, it is *due*."""
    edges: Int32s
    far_keys: Int32s
    far_steps: Int32s
    """Each edge as its target sees it."""
    rest: Int32s
    untested: Int32s
    """Positions in the `rest` of the fringe."""


@inline
def exit_weight(fringe: Int32s, edge: int) -> int:
    """What an edge weighs as an unopened end."""
    return int(fringe[edge, ONWARD if fringe[edge, STATE] == IDLE else WEIGHT])


@inline
def degree_rank(degree_starts: Int32s, node: int) -> int:
    """The position of a node's degree in `GraphInfo.degrees`."""
    return lower_bound(degree_starts, 0, len(degree_starts), node + 1) - 1


@kernel
def extend_fringe(
    fringe: Int32s,
    sources: Int64s,
    starts: Int64s,
    targets: Int32s,
    steps: Int32s,
    near_ends: Int32s,
    arrival_of_step: Int32s,
    degree_starts: Int32s,
    degrees: Int64s,
    hub_size: float,
    state: int,
) -> Int32s:
    """Adds the edges of an `OpenEdgesReply`, in this state unless they hold a term themselves."""
    grown = np.empty((len(fringe) + len(targets), COLUMNS), np.int32)
    for edge in range(len(fringe)):
        for column in range(COLUMNS):
            grown[edge, column] = fringe[edge, column]
    passages, rank, first, end = np.zeros(len(degrees), np.int32), 0, 0, 0
    for i, source in enumerate(sources):
        for j in range(starts[i], starts[i + 1]):
            if not first <= targets[j] < end:  # Neighbours are sorted, so many in a row have one degree.
                rank = degree_rank(degree_starts, targets[j])
                first, end = (
                    degree_starts[rank],
                    degree_starts[rank + 1] if rank + 1 < len(degrees) else 1 << 31,
                )
            degree, edge = degrees[rank], len(fringe) + j
            if not passages[rank]:
                passages[rank] = 2 * end_points(1, degree, hub_size) + node_points(degree, False)
            grown[edge, SOURCE], grown[edge, TARGET], grown[edge, STEP] = source, targets[j], steps[j]
            grown[edge, WEIGHT], grown[edge, TARGET_DEGREE] = near_ends[j], degree
            grown[edge, ONWARD] = near_ends[j] + passages[rank] if degree > 1 else UNREACHABLE
            is_plain = arrival_of_step[steps[j]] == arrival_of_step[steps[j] ^ 1] == BY_OTHER_EDGE
            grown[edge, STATE] = state if is_plain else NEEDED
    return grown


@kernel
def find_meetings(fringe: Int32s, nodes: Int32s) -> None:
    """Sets the places. An edge is needed if it leads to one of `nodes`, or to where another source leads."""
    keys = np.empty(len(nodes) + len(fringe), np.int32)
    for i in range(len(keys)):
        keys[i] = nodes[i] if i < len(nodes) else fringe[i - len(nodes), TARGET]
    distinct, numbers = number_keys(keys)
    sources = np.full(len(distinct), _UNREACHED, np.int32)
    for edge in range(len(fringe)):
        number, source = numbers[len(nodes) + edge], fringe[edge, SOURCE]
        is_first = number >= len(nodes) and sources[number] == _UNREACHED
        sources[number] = source if is_first or sources[number] == source else _MET
    for edge in range(len(fringe)):
        number = numbers[len(nodes) + edge]
        fringe[edge, PLACE] = number if number < len(nodes) else len(nodes) - 1 - number
        if sources[number] == _MET:
            fringe[edge, STATE] = NEEDED


@kernel
def set_lightest_ends(rows: Int32s, unopened: Int32s, fringe: Int32s) -> int:
    """Returns how many edges are not idle."""
    for place in range(len(rows)):
        rows[place, LIGHTEST_END] = unopened[place]
    busy = 0
    for edge in range(len(fringe)):
        source = fringe[edge, SOURCE]
        rows[source, LIGHTEST_END] = min(rows[source, LIGHTEST_END], exit_weight(fringe, edge))
        busy += fringe[edge, STATE] != IDLE
    return busy


@kernel
def take_edges(
    fringe: Int32s, heaviest: Int32s, node_count: int, takes_all: bool
) -> tuple[Int32s, Int32s, Int32s, Int32s, Int32s, Int32s, Int32s]:
    """The fields of `Taken`: all edges to the nodes that are needed, or due by their sources' `heaviest`."""
    strangers = 0
    for edge in range(len(fringe)):
        strangers = max(strangers, -fringe[edge, PLACE])
    places, new_count = np.full(strangers, -1, np.int32), 0
    new, leeways = np.empty(strangers, np.int32), np.full(strangers, -1, np.int32)
    for edge in range(len(fringe)):
        stranger, source = -1 - fringe[edge, PLACE], fringe[edge, SOURCE]
        leeway = heaviest[source] - fringe[edge, ONWARD] if source < len(heaviest) else -1
        if stranger >= 0 and (takes_all or leeway >= 0 or fringe[edge, STATE] == NEEDED):
            if places[stranger] < 0:
                places[stranger], new[new_count] = node_count + new_count, fringe[edge, TARGET]
                new_count += 1
            leeways[places[stranger] - node_count] = max(leeways[places[stranger] - node_count], leeway)

    edges, lists = np.empty((len(fringe), WEIGHT + 1), np.int32), np.empty((3, len(fringe)), np.int32)
    keys, steps, untested = lists[0], lists[1], lists[2]
    taken = left = doubts = 0
    for edge in range(len(fringe)):
        place = fringe[edge, PLACE] if fringe[edge, PLACE] >= 0 else places[-1 - fringe[edge, PLACE]]
        if place >= 0:
            edges[taken, SOURCE], edges[taken, TARGET] = fringe[edge, SOURCE], place
            edges[taken, STEP], edges[taken, WEIGHT] = fringe[edge, STEP], fringe[edge, WEIGHT]
            keys[taken], steps[taken], taken = fringe[edge, TARGET], fringe[edge, STEP] ^ 1, taken + 1
        else:
            for column in range(COLUMNS):
                fringe[left, column] = fringe[edge, column]
            untested[doubts] = left
            left, doubts = left + 1, doubts + (fringe[left, STATE] == UNTESTED)
    moved = edges[:taken], keys[:taken], steps[:taken]
    return new[:new_count], leeways[:new_count], *moved, fringe[:left], untested[:doubts]


@kernel
def add_far_ends(edges: Int32s, far_counts: Int32s, rows: Int32s, hub_size: float) -> None:
    """Completes the weights of edges that were taken, once their targets have rows."""
    for edge, count in enumerate(far_counts):
        edges[edge, WEIGHT] += end_points(count, rows[edges[edge, TARGET], DEGREE], hub_size)
