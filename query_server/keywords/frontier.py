"""Chooses the edges to read next.

An exit that is too light to ignore goes away if the trees' side opens it, or if its term's radius grows.
The two sides share that gap so that the fewest edges are read, which is why hubs are met and not opened.
"""

import numpy as np

from gqbe_protocol.arrays import Flags, Floats, Int32s, Int64s
from gqbe_protocol.kernel import kernel
from gqbe_protocol.keyword_probes import DEGREE, LIGHTEST_END
from gqbe_protocol.keyword_weights import UNREACHABLE, similar_edges_at
from query_server.keywords.subgraph import MOST_EDGES_OF_A_NODE

_STRIDES = 12
_USUAL_LABELS = 2


@kernel
def plan_reading(
    rows: Int32s,
    exits: Int32s,
    needs: Int64s,
    entries: Int32s,
    radii: Int64s,
    unlisted_holders: Floats,
    ceiling: int,
    quota: int,
    hub_size: float,
) -> tuple[Int64s, Int32s, Flags, float]:
    """The nodes to open and up to what weight, the terms to list, and about how many edges that takes.

    For each term that has an exit up to `ceiling`, something is read, and then more within `quota`.
    """
    heaviest = np.zeros(len(rows), np.int32)
    to_list = np.zeros(len(radii), np.bool_)
    total = 0.0
    for term in range(len(radii)):
        if needs[term] > ceiling:
            continue
        stride = (ceiling - needs[term]) // _STRIDES + 1
        first_exit = np.int64(exits[term].min())
        inward = _edges_by_strides(rows, entries[term], radii[term], stride, hub_size)
        inward[1:] += unlisted_holders[term]
        out = back = 0
        if first_exit <= ceiling:
            outward = _edges_by_strides(rows, exits[term], first_exit, stride, hub_size)
            while out + back < _STRIDES and first_exit + (out + back) * stride <= ceiling:
                is_outward = outward[out + 1] <= inward[back + 1]
                if out + back and outward[out + is_outward] + inward[back + (not is_outward)] > quota:
                    break
                out, back = out + is_outward, back + (not is_outward)
            total += outward[out]
        # A term that trees seek later raises their bounds too, and is worth a part of the work.
        while first_exit > needs[term] and back < _STRIDES and inward[back + 1] < total / 2:
            back += 1
        for place in range(len(rows)):
            beyond = radii[term] + back * stride - entries[term, place] if back else 0
            if out:
                beyond = max(beyond, first_exit + out * stride - exits[term, place])
            if beyond > 0 and rows[place, LIGHTEST_END] < UNREACHABLE:
                heaviest[place] = max(heaviest[place], rows[place, LIGHTEST_END] + beyond - 1)
        to_list[term] = back > 0 and unlisted_holders[term] > 0
        total += inward[back]
    places = np.flatnonzero(heaviest)
    return places, heaviest[places], to_list, total


@kernel
def _edges_by_strides(rows: Int32s, weights: Int32s, least: int, stride: int, hub_size: float) -> Floats:
    """About how many edges must be read to raise the least of `weights` by each number of strides."""
    edges = np.zeros(_STRIDES + 1)
    for place in range(len(rows)):
        first = (weights[place] - least) // stride + 1
        if first <= _STRIDES and weights[place] < UNREACHABLE:
            count, most = 0.0, min(rows[place, DEGREE], MOST_EDGES_OF_A_NODE)
            for strides in range(first, _STRIDES + 1):
                if count < most:
                    heaviest = rows[place, LIGHTEST_END] + (strides - first) * stride
                    count = min(_USUAL_LABELS * similar_edges_at(heaviest, hub_size), most)
                edges[strides] += count
    return edges
