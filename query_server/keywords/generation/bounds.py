"""Lower bounds on what it takes to reach each term from each node, over edges read or not.

A path over unread edges leaves the subgraph by an unopened end, and comes back by another or never.
So it weighs at least the way to the nearest unopened end, plus the term's *radius*: the least weight
from an unopened end to a holder of the term. That is how two frontiers meet in the middle.
"""

from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Flags, Int32s, Int64s
from gqbe_common.kernels.compiling import kernel, widen
from gqbe_common.kernels.heap import pop, push
from gqbe_common.keyword_weights import (
    LEAST_END_POINTS,
    LEAST_HOLDER_POINTS,
    NODE_POINTS,
    POINTS,
    UNREACHABLE,
)
from gqbe_common.probes.keywords import FIRST_TERM, LIGHTEST_END, OWN_WEIGHT
from query_server.keywords.generation.arcs import ARC_ARRIVAL, ARC_WEIGHT, NEIGHBOUR
from query_server.keywords.generation.arrivals import ANCHOR, BY_OTHER_EDGE, ROOT, edge_holds

LOOKAHEAD = 10 * POINTS
"""How far a search looks past the first weight at which an unread edge could matter."""


class Bounds(NamedTuple):
    remaining: Int32s
    """By node and term: the least that a branch from the node to the term adds to a tree."""
    entries: Int32s
    """By term and node: the least weight from the node's unopened ends, over edges read, to the term."""
    radii: Int64s
    forks: Int64s
    """By two terms: the least that branches from one node to both of them add."""


@kernel
def find_bounds(
    rows: Int32s, arrivals: Int32s, starts: Int64s, arcs: Int32s, is_listed: Flags, least_keywords: Int64s
) -> tuple[Int32s, Int32s, Int64s, Int64s]:
    """The fields of `Bounds`. A term is *listed* if all of its holders are in the subgraph.

    Otherwise it weighs at least its `least_keywords` in those that are not.
    """
    node_count, term_count = len(rows), len(is_listed)
    remaining = np.zeros((node_count, term_count), np.int32)
    entries = np.full((term_count, node_count), UNREACHABLE, np.int32)
    radii, forks = np.zeros(term_count, np.int64), np.zeros((term_count, term_count), np.int64)
    is_dead_end = np.zeros(node_count, np.bool_)
    exits, distances = np.empty(node_count, np.int32), np.empty(node_count, np.int32)

    # Where only a root counts as the anchor, no other node has all the terms.
    lacking = np.full(node_count, 2 * (arrivals[BY_OTHER_EDGE, ANCHOR] == UNREACHABLE), np.int32)
    is_sought, is_on_edges = np.zeros(term_count, np.bool_), np.zeros(term_count, np.bool_)
    for term in range(term_count):
        is_sought[term] = arrivals[ROOT, term] == UNREACHABLE
        for arrival in range(len(arrivals)):
            is_on_edges[term] |= edge_holds(arrivals, arrival, term)
    anchor = anchor_count = 0
    for place in range(node_count):
        exits[place], distances[place] = rows[place, LIGHTEST_END], UNREACHABLE
        is_anchor = rows[place, FIRST_TERM + ANCHOR] < UNREACHABLE
        if is_anchor:
            anchor, anchor_count = place, anchor_count + 1
        for term in range(term_count):
            if rows[place, FIRST_TERM + term] == UNREACHABLE:
                lacking[place] += 1
                is_sought[term] |= is_anchor
    _spread(rows, starts, arcs, is_dead_end, exits, distances, widen(UNREACHABLE))

    for term in range(term_count):
        if not is_sought[term]:
            continue
        for place in range(node_count):
            distances[place] = rows[place, FIRST_TERM + term]
            # A branch through a node with all the other terms would make the rest of its tree redundant.
            is_dead_end[place] = lacking[place] == (distances[place] == UNREACHABLE)
            for arc in range(starts[place], starts[place + 1] * is_on_edges[term]):
                if edge_holds(arrivals, arcs[arc, ARC_ARRIVAL], term):
                    weight = arcs[arc, ARC_WEIGHT] + arrivals[arcs[arc, ARC_ARRIVAL], term]
                    distances[place] = min(distances[place], weight + rows[arcs[arc, NEIGHBOUR], OWN_WEIGHT])
        is_dead_end[anchor] |= anchor_count == 1
        unseen = LEAST_END_POINTS if is_on_edges[term] else LEAST_HOLDER_POINTS + least_keywords[term]
        radius = widen(UNREACHABLE if is_listed[term] else unseen)
        radii[term] = radius = _spread(rows, starts, arcs, is_dead_end, distances, exits, radius)
        for place in range(node_count):
            remaining[place, term] = min(distances[place], exits[place] + radius)
            if not is_dead_end[place]:
                entry = distances[place] + rows[place, OWN_WEIGHT] + rows[place, LIGHTEST_END]
                entries[term, place] = min(entry, UNREACHABLE)
        for other in range(term):
            # They fork at a node that has not been read, which may hold an unlisted term, or at one that has.
            # A radius may run through the first, in the fringe, and so include its own weight.
            fork = max(radius * is_listed[term] + radii[other] * is_listed[other] - NODE_POINTS, 0)
            for place in range(node_count * is_sought[other]):
                fork = min(fork, remaining[place, term] + remaining[place, other])
            forks[other, term] = (
                0 if is_on_edges[term] or is_on_edges[other] else fork
            )  # One edge may hold both.
    return remaining, entries, radii, forks


@kernel
def _spread(
    rows: Int32s,
    starts: Int64s,
    arcs: Int32s,
    is_dead_end: Flags,
    distances: Int32s,
    exits: Int32s,
    radius: int,
) -> int:
    """Dijkstra's algorithm from where `distances` are set. A distance leaves out its node's own weight.

    Returns the radius, which is at most the one given, and skips the nodes that are nearer by `exits`.
    """
    heap = np.empty(2 * len(arcs), np.int64)
    size = swept = 0
    # One sweep takes the place of putting every source on the heap.
    while swept < len(distances) or size:
        if swept < len(distances):
            place, distance, swept = swept, widen(distances[swept]), swept + 1
        else:
            size, distance, place = pop(heap, size)
        if distance == UNREACHABLE or distance > distances[place] or is_dead_end[place]:
            continue
        distance += rows[place, OWN_WEIGHT]
        radius = min(radius, distance + rows[place, LIGHTEST_END])
        for arc in range(starts[place], starts[place + 1]):
            neighbour, farther = widen(arcs[arc, NEIGHBOUR]), distance + arcs[arc, ARC_WEIGHT]
            if farther < distances[neighbour] and farther < radius + max(exits[neighbour], LOOKAHEAD):
                distances[neighbour] = farther
                if starts[neighbour + 1] - starts[neighbour] > 1:
                    size = push(heap, size, farther, neighbour)
                elif not is_dead_end[neighbour]:  # Most nodes lead nowhere else, and can skip the heap.
                    radius = min(
                        radius, farther + rows[neighbour, OWN_WEIGHT] + rows[neighbour, LIGHTEST_END]
                    )
    return radius
