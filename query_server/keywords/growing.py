"""Grows the lightest trees of a subgraph, best first, and finds where unread edges could give lighter ones.

A tree starts at a holder of the anchor. While it lacks a term, a *branch* leaves any of its nodes and
grows, an edge at a time, to the first node that holds that term. Each partial tree is a *sprout*, and the
next to grow is the one that can end up lightest (A*).

A tree weighs its nodes, its edges and, for each term, its heaviest holder. So growing never lightens it.
"""

from typing import NamedTuple

import numpy as np

from gqbe_protocol.arrays import Int32s, Int64s
from gqbe_protocol.graph import scramble
from gqbe_protocol.kernel import inline, kernel
from gqbe_protocol.keyword_probes import FIRST_TERM, LIGHTEST_END, OWN_WEIGHT
from gqbe_protocol.keyword_weights import UNREACHABLE
from query_server.keywords.bounds import ANCHOR, LOOKAHEAD, Bounds
from query_server.keywords.heap import pop, push
from query_server.keywords.subgraph import Adjacency

_MOST_SPROUTS = 1 << 19
_MOST_ARCS_TRIED = 1 << 22

# The columns of the sprouts. A sprout is its PARENT with NODE added, by EDGE from the node that the
# parent got DEPTH-th, on the way to the term TARGET.
_PARENT, _NODE, _EDGE, _DEPTH, _TARGET, _STRUCTURE = range(6)
# The rows that describe the sprout at hand: by node, and then by term.
_MEMBER, _JOINING_EDGE, _NEIGHBOURS = range(3)
_HOLDERS, _HEAVIEST, _NEAREST = range(3)


class Trees(NamedTuple):
    """Tree `i` has the nodes `places[starts[i]:starts[i + 1]]`. No two have the same nodes."""

    starts: Int64s
    places: Int32s
    edges: Int32s
    """For each node, the edge that joins it to an earlier one, or -1."""
    structure_weights: Int64s
    weights: Int64s


class Growth(NamedTuple):
    trees: Trees
    exits: Int32s
    """By term and node: the least weight of a tree with a branch that leaves there for the term."""
    needs: Int64s
    """By term: the least weight of an exit by a tree that lacks the term."""
    first_exit: int
    ceiling: int
    """Only exits up to this weight matter for now. If there is none, the trees are the lightest of all."""
    is_complete: bool
    """False if there were too many sprouts."""


@inline
def _plant(sprouts: Int32s, sprout: int, row: tuple[int, ...]) -> None:
    for column in range(len(row)):
        sprouts[sprout, column] = row[column]


@inline
def _unfold(sprouts: Int32s, sprout: int, by_node: Int32s) -> int:
    """Lists a sprout's nodes in the order of their joining. Returns how many they are."""
    size, ancestor = 0, sprout
    while ancestor >= 0:
        by_node[_NEIGHBOURS, size] = 0
        size, ancestor = size + 1, sprouts[ancestor, _PARENT]
    for depth in range(size - 1, -1, -1):
        by_node[_MEMBER, depth], by_node[_JOINING_EDGE, depth] = (
            sprouts[sprout, _NODE],
            sprouts[sprout, _EDGE],
        )
        if depth:
            by_node[_NEIGHBOURS, depth] += 1
            by_node[_NEIGHBOURS, sprouts[sprout, _DEPTH]] += 1
        sprout = sprouts[sprout, _PARENT]
    return size


@inline
def _tally(rows: Int32s, remaining: Int32s, by_node: Int32s, size: int, by_term: Int64s) -> tuple[int, int]:
    """Fills `by_term`. Returns how many terms are missing, and the first of them."""
    missing = target = 0
    for term in range(by_term.shape[1] - 1, -1, -1):
        holders, heaviest, nearest = 0, 0, UNREACHABLE
        for depth in range(size):
            weight = rows[by_node[_MEMBER, depth], FIRST_TERM + term]
            if weight < UNREACHABLE:
                holders, heaviest = holders + 1, max(heaviest, weight)
            nearest = min(nearest, remaining[by_node[_MEMBER, depth], term])
        by_term[_HOLDERS, term], by_term[_HEAVIEST, term], by_term[_NEAREST, term] = (
            holders,
            heaviest,
            nearest,
        )
        if not holders:
            missing, target = missing + 1, term
    return missing, target


@inline
def _spare_leaves(rows: Int32s, by_node: Int32s, size: int, by_term: Int64s) -> int:
    """How many of the first `size` nodes are leaves that could be dropped."""
    spare = 0
    for depth in range(size):
        is_spare = by_node[_NEIGHBOURS, depth] == 1
        for term in range(by_term.shape[1]):
            if (
                by_term[_HOLDERS, term] == 1
                and rows[by_node[_MEMBER, depth], FIRST_TERM + term] < UNREACHABLE
            ):
                is_spare = False
        spare += is_spare
    return spare


@inline
def _least_for_two(to_target: int, to_other: int, nearest: int, fork: int) -> int:
    """A lower bound on the branch at hand together with one to another term.

    That one leaves either a node that is there already, or one that is yet to come. Then the ways to the
    two terms, and that between them, cover each edge twice.
    """
    return min(to_target + nearest, max(to_other, (to_target + to_other + fork) // 2))


@inline
def _least_by_node(
    rows: Int32s, remaining: Int32s, forks: Int64s, by_term: Int64s, target: int, place: int, haste: int
) -> int:
    """A lower bound on what the terms and the rest of the tree add to a sprout that gains a node."""
    keywords = 0
    for term in range(by_term.shape[1]):
        weight = rows[place, FIRST_TERM + term]
        keywords += max(by_term[_HEAVIEST, term], weight if weight < UNREACHABLE else 0)
    is_reached = rows[place, FIRST_TERM + target] < UNREACHABLE
    to_target = farthest = total = 0 if is_reached else remaining[place, target]
    for term in range(target + 1, by_term.shape[1]):
        if rows[place, FIRST_TERM + term] == UNREACHABLE and not by_term[_HOLDERS, term]:
            to_other, nearest = remaining[place, term], by_term[_NEAREST, term]
            fork = 0 if is_reached else forks[target, term]
            farthest = max(farthest, _least_for_two(to_target, to_other, nearest, fork))
            total += min(nearest, to_other)
    return int(keywords + (haste * total if haste else farthest))


@inline
def _least_by_exit(radii: Int64s, forks: Int64s, by_term: Int64s, target: int, end: int, haste: int) -> int:
    """The same bound for a branch that leaves the subgraph by an end of this weight."""
    to_target = farthest = total = end + radii[target]
    keywords = 0
    for term in range(by_term.shape[1]):
        keywords += by_term[_HEAVIEST, term]
        if term > target and not by_term[_HOLDERS, term]:
            nearest = by_term[_NEAREST, term]
            farthest = max(
                farthest, _least_for_two(to_target, end + radii[term], nearest, forks[target, term])
            )
            total += min(nearest, radii[term])
    return int(keywords + (haste * total if haste else farthest))


@inline
def _is_new(fingerprints: Int64s, count: int, by_node: Int32s, size: int) -> bool:
    """Whether no earlier tree has the same nodes, by a 64-bit hash of their set."""
    fingerprint = 0
    for depth in range(size):
        mixed = scramble(by_node[_MEMBER, depth])
        fingerprint += mixed << 32 | scramble(mixed)
    fingerprints[count] = fingerprint
    first = 0
    while fingerprints[first] != fingerprint:
        first += 1
    return first == count


@kernel
def _grow(
    rows: Int32s,
    adjacency: Adjacency,
    bounds: Bounds,
    wanted: int,
    ceiling: int,
    slack: int,
    haste: int,
) -> tuple[Int64s, Int32s, Int32s, Int64s, Int64s, Int32s, Int64s, int, int, bool]:
    arc_starts, neighbours, arc_weights, arc_edges = adjacency
    remaining, _, radii, forks = bounds
    node_count, term_count = remaining.shape
    sprouts = np.empty((node_count + _MOST_SPROUTS, 6), np.int32)
    heap = np.empty(len(sprouts), np.int64)
    by_node, by_term = np.empty((3, node_count), np.int32), np.zeros((3, term_count), np.int64)
    last_sprouts = np.full(node_count, -1, np.int32)
    exits, first_exit = np.full((term_count, node_count), UNREACHABLE, np.int32), UNREACHABLE
    starts, fingerprints = np.zeros(wanted + 1, np.int64), np.empty(wanted, np.int64)
    structure_weights, weights = np.empty(wanted, np.int64), np.empty(wanted, np.int64)
    places, edges = np.empty(8 * wanted, np.int32), np.empty(8 * wanted, np.int32)
    needs = np.full(term_count, UNREACHABLE, np.int64)
    count = planted = waiting = tried = 0

    by_term[_NEAREST] = UNREACHABLE
    for place in range(node_count - 1, -1, -1):
        if rows[place, FIRST_TERM + ANCHOR] < UNREACHABLE:
            own = np.int64(rows[place, OWN_WEIGHT])
            _plant(sprouts, planted, (-1, place, -1, 0, ANCHOR, own))
            least = own + _least_by_node(rows, remaining, forks, by_term, ANCHOR, place, haste)
            waiting, planted = push(heap, waiting, min(least, UNREACHABLE), planted), planted + 1

    while waiting and count < wanted and tried < _MOST_ARCS_TRIED:
        waiting, least, sprout = pop(heap, waiting)
        if least > ceiling:
            break
        size = _unfold(sprouts, sprout, by_node)
        missing, target = _tally(rows, remaining, by_node, size, by_term)
        tried += size * term_count
        # Each further branch can give one spare leaf a use.
        is_midway = int(by_term[_HOLDERS, sprouts[sprout, _TARGET]] == 0)
        if _spare_leaves(rows, by_node, size - is_midway, by_term) > missing - is_midway:
            continue
        structure = sprouts[sprout, _STRUCTURE]
        if not missing:
            if _is_new(fingerprints, count, by_node, size):
                while starts[count] + size > len(places):
                    places, edges = np.concatenate((places, places)), np.concatenate((edges, edges))
                for depth in range(size):
                    places[starts[count] + depth] = by_node[_MEMBER, depth]
                    edges[starts[count] + depth] = by_node[_JOINING_EDGE, depth]
                starts[count + 1], structure_weights[count], weights[count] = (
                    starts[count] + size,
                    structure,
                    least,
                )
                ceiling = min(ceiling, least - 1 if count + 1 == wanted else least + slack)
                count += 1
            continue

        for depth in range(size):
            last_sprouts[by_node[_MEMBER, depth]] = sprout
        for depth in range((size - 1) * is_midway, size):
            place = by_node[_MEMBER, depth]
            by_exit = structure + _least_by_exit(
                radii, forks, by_term, target, rows[place, LIGHTEST_END], haste
            )
            if by_exit < exits[target, place]:
                exits[target, place], first_exit = by_exit, min(first_exit, by_exit)
                ceiling = min(ceiling, first_exit + LOOKAHEAD)
                for term in range(target, term_count):
                    if not by_term[_HOLDERS, term]:
                        needs[term] = min(needs[term], by_exit)
            tried += arc_starts[place + 1] - arc_starts[place]
            # Backwards, so that of equal trees those with the best-known nodes come first.
            for arc in range(arc_starts[place + 1] - 1, arc_starts[place] - 1, -1):
                neighbour = np.int64(neighbours[arc])
                grown = structure + arc_weights[arc] + rows[neighbour, OWN_WEIGHT]
                least = grown + _least_by_node(rows, remaining, forks, by_term, target, neighbour, haste)
                if least > ceiling or last_sprouts[neighbour] == sprout:
                    continue
                if planted == len(sprouts):
                    tried = _MOST_ARCS_TRIED
                    break
                _plant(
                    sprouts, planted, (sprout, neighbour, int(np.int64(arc_edges[arc])), depth, target, grown)
                )
                waiting, planted = push(heap, waiting, least, planted), planted + 1

    trees = starts[: count + 1], places[: starts[count]], edges[: starts[count]]
    return (
        *trees,
        structure_weights[:count],
        weights[:count],
        exits,
        needs,
        first_exit,
        ceiling,
        tried < _MOST_ARCS_TRIED,
    )


def grow_trees(
    rows: Int32s,
    adjacency: Adjacency,
    bounds: Bounds,
    wanted: int,
    ceiling: int,
    slack: int,
    haste: int,
) -> Growth:
    """Up to `wanted` trees that weigh at most `ceiling`, and at most `slack` more than the first.

    With `haste`, the way to the missing terms is overrated that many times, which finds good trees sooner.
    """
    grown = _grow(rows, adjacency, bounds, wanted, ceiling, slack, haste)
    return Growth(Trees(*grown[:5]), *grown[5:])
