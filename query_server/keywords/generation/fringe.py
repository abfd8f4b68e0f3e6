"""The *fringe*: edges that have been read from one end, while the node at the other has not been weighed.

Most nodes that a search reaches lead nowhere, and weighing them would be most of its work. A tree that takes
an edge of the fringe must go on from the far node by an unread edge, unless that node is reached twice or
holds a term. Its number tells its degree, and so the least that going on costs. Until a tree can afford
that, the edge only counts as a heavier unopened end of its source.
"""

import numpy as np

from gqbe_common.kernels.arrays import Int32s, Int64s, lower_bound
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.kernels.hash_table import number_keys
from gqbe_common.keyword_weights import UNREACHABLE, end_points, node_points
from gqbe_common.probes.keywords import DEGREE, LIGHTEST_END
from query_server.keywords.generation.arcs import SOURCE, STEP, TARGET, WEIGHT
from query_server.keywords.generation.arrivals import BY_OTHER_EDGE

# The columns after those of `Subgraph.edges`. Here TARGET is a node and WEIGHT is that of the near end. ONWARD
# is the least weight up to and with an end by which a tree leaves the target. Edges to one node share a GROUP,
# which is the node's place if it has one.
ONWARD, TARGET_DEGREE, STATE, GROUP = range(4, 8)
COLUMNS = 8

# The states. The target of an UNTESTED edge may hold a common term. A NEEDED edge may complete a tree.
IDLE, UNTESTED, NEEDED = range(3)

SMALL_DEGREE = 128
"""A node with no more edges than this may be opened in the round in which it is weighed."""


@inline
def exit_weight(fringe: Int32s, edge: int) -> int:
    """What an edge weighs as an unopened end."""
    return int(fringe[edge, ONWARD if fringe[edge, STATE] == IDLE else WEIGHT])


@inline
def _degree_class(degree_starts: Int32s, node: int) -> int:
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
    first = end = degree = passage = 0
    for i, source in enumerate(sources):
        for j in range(starts[i], starts[i + 1]):
            if not first <= targets[j] < end:  # Neighbours are sorted, so many in a row have one degree.
                kind = _degree_class(degree_starts, targets[j])
                first, degree = degree_starts[kind], degrees[kind]
                end = degree_starts[kind + 1] if kind + 1 < len(degrees) else 1 << 31
                passage = 2 * end_points(1, degree, hub_size) + node_points(degree, False)
            edge = len(fringe) + j
            grown[edge, SOURCE], grown[edge, TARGET], grown[edge, STEP] = source, targets[j], steps[j]
            grown[edge, WEIGHT], grown[edge, TARGET_DEGREE] = near_ends[j], degree
            grown[edge, ONWARD] = near_ends[j] + passage if degree > 1 else UNREACHABLE
            is_plain = arrival_of_step[steps[j]] == arrival_of_step[steps[j] ^ 1] == BY_OTHER_EDGE
            grown[edge, STATE] = state if is_plain else NEEDED
    return grown


@kernel
def find_meetings(fringe: Int32s, nodes: Int32s) -> None:
    """Sets the groups. An edge is needed if it leads to one of `nodes`, or to where another source leads."""
    keys = np.empty(len(nodes) + len(fringe), np.int32)
    for i in range(len(keys)):
        keys[i] = nodes[i] if i < len(nodes) else fringe[i - len(nodes), TARGET]
    distinct, groups = number_keys(keys)
    unreached, met = -1, -2
    sources = np.full(len(distinct), unreached, np.int32)
    for edge in range(len(fringe)):
        group = fringe[edge, GROUP] = groups[len(nodes) + edge]
        is_first = group >= len(nodes) and sources[group] == unreached
        sources[group] = fringe[edge, SOURCE] if is_first or sources[group] == fringe[edge, SOURCE] else met
    for edge in range(len(fringe)):
        if sources[fringe[edge, GROUP]] == met:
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
) -> tuple[Int32s, Int32s, Int32s, Int32s, Int32s, Int32s]:
    """Takes the edges that are needed or within their source's `heaviest`, and all others to their targets.

    Returns the nodes that are new, the edges with places for targets, the keys and the steps that look them
    up from the far end, the rest of the fringe, and the positions of the untested edges in that.
    """
    places = np.full(node_count + len(fringe), -1, np.int32)
    new, new_count = np.empty(len(fringe), np.int32), 0
    for is_spare in range(1 + takes_all):
        for edge in range(len(fringe)):
            group, source = fringe[edge, GROUP], fringe[edge, SOURCE]
            is_due = source < len(heaviest) and fringe[edge, ONWARD] <= heaviest[source]
            if group < node_count:
                places[group] = group
            elif places[group] < 0 and (is_spare or is_due or fringe[edge, STATE] == NEEDED):
                places[group], new[new_count] = node_count + new_count, fringe[edge, TARGET]
                new_count += 1
    edges, (keys, steps, untested) = np.empty((len(fringe), 4), np.int32), np.empty((3, len(fringe)), np.int32)
    taken = left = doubts = 0
    for edge in range(len(fringe)):
        place = places[fringe[edge, GROUP]]
        if place >= 0:
            edges[taken, SOURCE], edges[taken, TARGET] = fringe[edge, SOURCE], place
            edges[taken, STEP], edges[taken, WEIGHT] = fringe[edge, STEP], fringe[edge, WEIGHT]
            keys[taken], steps[taken], taken = fringe[edge, TARGET], fringe[edge, STEP] ^ 1, taken + 1
            continue
        for column in range(COLUMNS):
            fringe[left, column] = fringe[edge, column]
        untested[doubts] = left
        left, doubts = left + 1, doubts + (fringe[left, STATE] == UNTESTED)
    return new[:new_count], edges[:taken], keys[:taken], steps[:taken], fringe[:left], untested[:doubts]


@kernel
def add_far_ends(edges: Int32s, far_counts: Int32s, rows: Int32s, hub_size: float) -> None:
    for edge, count in enumerate(far_counts):
        edges[edge, WEIGHT] += end_points(count, rows[edges[edge, TARGET], DEGREE], hub_size)


@kernel
def plan_opening(
    nodes: Int32s,
    unopened: Int32s,
    heaviest: Int32s,
    new: Int32s,
    degree_starts: Int32s,
    degrees: Int64s,
    allowance: int,
) -> tuple[Int64s, Int32s, Int32s, Int32s]:
    """The places to open, and the per-key fields of `OpenEdges` for them.

    They are those with an unopened end within `heaviest`, and small new nodes with `allowance` edges in all.
    """
    places, size = np.empty(len(heaviest) + len(new), np.int64), 0
    keys, least, most = np.empty((3, len(places)), np.int32)
    for place in range(len(heaviest)):
        if unopened[place] <= heaviest[place]:
            places[size], keys[size], least[size], most[size] = place, nodes[place], unopened[place], heaviest[place]
            size += 1
    for i in range(len(new) if allowance else 0):
        degree = degrees[_degree_class(degree_starts, new[i])]
        if degree <= min(SMALL_DEGREE, allowance):
            places[size], keys[size], least[size], most[size] = len(nodes) + i, new[i], 0, UNREACHABLE
            size, allowance = size + 1, allowance - degree
    return places[:size], keys[:size], least[:size], most[:size]
