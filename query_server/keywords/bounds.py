"""Lower bounds on what it takes to reach each term from each node, over edges read or not.

A path over unread edges leaves the subgraph by an unopened end, and comes back by another or never.
So it weighs at least the way to the nearest unopened end, plus the term's *radius*: the least weight
from an unopened end to a holder of the term. That is how two frontiers meet in the middle.
"""

from typing import NamedTuple

import numpy as np

from gqbe_protocol.arrays import Flags, Int32s, Int64s
from gqbe_protocol.kernel import kernel
from gqbe_protocol.keyword_probes import FIRST_TERM, LIGHTEST_END, OWN_WEIGHT
from gqbe_protocol.keyword_weights import LEAST_END_POINTS, UNREACHABLE
from query_server.keywords.heap import pop, push
from query_server.keywords.subgraph import Adjacency

ANCHOR = 0
"""The term at whose holders trees start to grow: the rarest."""


class Bounds(NamedTuple):
    remaining: Int32s
    """By node and term: the least that a branch from the node to the term adds to a tree."""
    entries: Int32s
    """By term and node: the least weight from the node's unopened ends, over edges read, to the term."""
    radii: Int64s


@kernel
def find_bounds(rows: Int32s, adjacency: Adjacency, is_listed: Flags) -> tuple[Int32s, Int32s, Int64s]:
    """The fields of `Bounds`. A term is *listed* if all of its holders are in the subgraph."""
    node_count, term_count = len(rows), len(is_listed)
    remaining = np.zeros((node_count, term_count), np.int32)
    entries = np.full((term_count, node_count), UNREACHABLE, np.int32)
    radii = np.full(term_count, UNREACHABLE, np.int64)
    heap = np.empty(node_count + len(adjacency.neighbours), np.int64)
    is_dead_end = np.zeros(node_count, np.bool_)
    exits, distances = np.empty(node_count, np.int32), np.empty(node_count, np.int32)

    lacking = np.zeros(node_count, np.int32)
    is_sought = np.zeros(term_count, np.bool_)
    anchor = anchor_count = 0
    for place in range(node_count):
        exits[place] = rows[place, LIGHTEST_END]
        is_anchor = rows[place, FIRST_TERM + ANCHOR] < UNREACHABLE
        if is_anchor:
            anchor, anchor_count = place, anchor_count + 1
        for term in range(term_count):
            if rows[place, FIRST_TERM + term] == UNREACHABLE:
                lacking[place] += 1
                is_sought[term] |= is_anchor
    _spread(rows, adjacency, is_dead_end, heap, exits)

    for term in range(term_count):
        if not is_sought[term]:
            continue
        for place in range(node_count):
            distances[place] = rows[place, FIRST_TERM + term]
            # A branch through a node with all the other terms would make the rest of its tree redundant.
            is_dead_end[place] = lacking[place] == (distances[place] == UNREACHABLE)
        is_dead_end[anchor] |= anchor_count == 1
        _spread(rows, adjacency, is_dead_end, heap, distances)
        radius = UNREACHABLE if is_listed[term] else LEAST_END_POINTS
        for place in range(node_count):
            if not is_dead_end[place]:
                entry = distances[place] + rows[place, OWN_WEIGHT] + rows[place, LIGHTEST_END]
                entries[term, place] = min(entry, UNREACHABLE)
                radius = min(radius, entry)
        radii[term] = radius
        for place in range(node_count):
            remaining[place, term] = min(distances[place], exits[place] + radius)
    return remaining, entries, radii


@kernel
def _spread(rows: Int32s, adjacency: Adjacency, is_dead_end: Flags, heap: Int64s, distances: Int32s) -> None:
    """Dijkstra's algorithm from where `distances` are set. A distance leaves out its node's own weight."""
    starts, neighbours, weights, _ = adjacency
    size = 0
    for place in range(len(distances)):
        if distances[place] < UNREACHABLE:
            size = push(heap, size, np.int64(distances[place]), place)
    while size:
        size, distance, place = pop(heap, size)
        if distance > distances[place] or is_dead_end[place]:
            continue
        for arc in range(starts[place], starts[place + 1]):
            neighbour, farther = neighbours[arc], distance + rows[place, OWN_WEIGHT] + weights[arc]
            if farther < distances[neighbour]:
                distances[neighbour] = farther
                if starts[neighbour + 1] - starts[neighbour] > 1:
                    size = push(heap, size, farther, np.int64(neighbour))
