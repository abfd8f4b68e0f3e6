"""Chooses the edges to read next.

An exit that is too light to ignore goes away if the trees' side opens it, or if its term's radius grows.
The two sides share that gap so that the fewest edges are read, which is why hubs are met and not opened.
"""

from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.keyword_weights import UNREACHABLE, similar_edges_at
from gqbe_common.probes.keywords import DEGREE, LIGHTEST_END
from query_server.keywords.generation.arcs import SOURCE
from query_server.keywords.generation.best_first import Growth
from query_server.keywords.generation.bounds import Bounds
from query_server.keywords.generation.fringe import ONWARD, SMALL_DEGREE, TARGET_DEGREE, exit_weight
from query_server.keywords.generation.subgraph import MOST_EDGES_OF_A_NODE, Subgraph

_STRIDES = 12
"""The parts into which a gap is cut."""
_USUAL_LABELS = 2
_LEAST_QUOTA = 1000
_EDGE_COST = 0.2
"""What it costs to read an edge into the fringe, where weighing a node and growing trees over it costs 1."""

_TRUNCATION_COST = 2 * MOST_EDGES_OF_A_NODE
"""Reading only a part of a hub's edges would end the search's exactness, so much else comes first."""

_Known = tuple[Int32s, Int32s, Int32s, float]
"""A subgraph's rows, unopened ends, fringe and hub size."""


class Plan(NamedTuple):
    heaviest: Int32s
    """For each node, the heaviest of its ends to open, or 0."""
    to_list: Flags
    """For each term, whether to add all of its holders."""
    size: float
    """About how many edges and holders that is."""


def plan_reading(subgraph: Subgraph, bounds: Bounds, growth: Growth) -> Plan:
    """Something for each term whose exits matter, and more while that at most doubles the work."""
    work = len(subgraph.nodes) + len(subgraph.edges) + int(_EDGE_COST * len(subgraph.fringe))
    known = subgraph.rows, subgraph.unopened, subgraph.fringe, subgraph.hub_size
    sides = growth.exits, growth.exits.min(axis=1).astype(np.int64), bounds.entries, bounds.radii
    return Plan(
        *_plan(known, *sides, subgraph.unlisted, growth.needs, growth.ceiling, max(_LEAST_QUOTA, work))
    )


@kernel
def _plan(
    known: _Known,
    exits: Int32s,
    first_exits: Int64s,
    entries: Int32s,
    radii: Int64s,
    unlisted_holders: Floats,
    needs: Int64s,
    ceiling: int,
    quota: int,
) -> tuple[Int32s, Flags, float]:
    rows = known[0]
    heaviest, to_list = np.zeros(len(rows), np.int32), np.zeros(len(radii), np.bool_)
    outward, inward = np.empty(_STRIDES + 1), np.empty(_STRIDES + 1)
    work = holders = 0.0
    for term in range(len(radii)):
        if needs[term] > ceiling:
            continue
        stride, first_exit = (ceiling - needs[term]) // _STRIDES + 1, first_exits[term]
        _count_work(known, exits[term], first_exit, stride, 0.0, outward)
        _count_work(known, entries[term], radii[term], stride, unlisted_holders[term], inward)
        out, back = _share_gap(outward, inward, (ceiling - first_exit) // stride + 1, quota)
        work += outward[out]
        # A term that trees seek only later raises their bounds too, and is worth a part of the work.
        while first_exit > needs[term] and back < _STRIDES and inward[back + 1] < work / 2:
            back += 1
        work += inward[back]
        _mark_ends(rows, exits[term], first_exit + out * stride, heaviest)
        _mark_ends(rows, entries[term], radii[term] + back * stride, heaviest)
        to_list[term] = back > 0 and unlisted_holders[term] > 0
        holders += unlisted_holders[term] if to_list[term] else 0
    return heaviest, to_list, holders + _count_edges(known, heaviest)


@inline
def _count_edges(known: _Known, heaviest: Int32s) -> float:
    """About how many edges a plan reads."""
    rows, unopened, fringe, hub_size = known
    count = 0.0
    for place in range(len(rows)):
        if unopened[place] <= heaviest[place]:
            count += _edges_within(rows, place, heaviest[place], hub_size)
    for edge in range(len(fringe)):
        count += _edges_ahead(fringe, edge) * (fringe[edge, ONWARD] <= heaviest[fringe[edge, SOURCE]])
    return count


@inline
def _edges_within(rows: Int32s, place: int, heaviest: int, hub_size: float) -> float:
    """About how many of a node's edges have an end there of at most this weight."""
    most = min(rows[place, DEGREE], MOST_EDGES_OF_A_NODE)
    return min(_USUAL_LABELS * similar_edges_at(heaviest, hub_size), float(most))


@inline
def _edges_ahead(fringe: Int32s, edge: int) -> int:
    """How many edges are read along with the weight of an edge's target."""
    return int(fringe[edge, TARGET_DEGREE] if fringe[edge, TARGET_DEGREE] <= SMALL_DEGREE else 0)


@inline
def _count_work(
    known: _Known, weights: Int32s, least: int, stride: int, holders: float, work: Floats
) -> None:
    """Estimates the `work`, in nodes weighed, of raising the least of `weights` by each number of strides."""
    rows, unopened, fringe, hub_size = known
    end = min(least + _STRIDES * stride, UNREACHABLE)
    for strides in range(_STRIDES + 1):
        work[strides] = holders if strides == 1 else 0
    for place in range(len(rows)):
        weight = weights[place] - rows[place, LIGHTEST_END] + unopened[place]
        if max(weight, weights[place]) < end:
            first, count = (weight - least) // stride + 1, 0.0
            for strides in range(first, _STRIDES + 1):
                if count < rows[place, DEGREE]:
                    more = _edges_within(rows, place, unopened[place] + (strides - first) * stride, hub_size)
                    work[strides] += _EDGE_COST * (more - count)
                    work[strides] += _TRUNCATION_COST * (count < MOST_EDGES_OF_A_NODE <= more)
                    count = more
    for edge in range(len(fringe)):
        source = fringe[edge, SOURCE]
        weight = weights[source] - rows[source, LIGHTEST_END] + exit_weight(fringe, edge)
        if max(weight, weights[source]) < end:
            work[(weight - least) // stride + 1] += 1 + _EDGE_COST * _edges_ahead(fringe, edge)
    for strides in range(_STRIDES):
        work[strides + 1] += work[strides]


@inline
def _share_gap(outward: Floats, inward: Floats, gap: int, quota: int) -> tuple[int, int]:
    """How many strides of the gap each side takes. The side that has read less takes the next."""
    out = back = 0
    while out + back < gap:
        is_outward = outward[out + 1] <= inward[back + 1]
        if out + back and outward[out + is_outward] + inward[back + (not is_outward)] > quota:
            break
        out, back = out + is_outward, back + (not is_outward)
    return out, back


@inline
def _mark_ends(rows: Int32s, weights: Int32s, goal: int, heaviest: Int32s) -> None:
    """Marks the ends that keep `weights` below the goal."""
    for place in range(len(rows)):
        if weights[place] < min(goal, UNREACHABLE):
            heaviest[place] = max(heaviest[place], rows[place, LIGHTEST_END] + goal - weights[place] - 1)
