"""Finds the matches of a core that start at some nodes.

Reading takes a round for each level of the core, and gives a *factorised* join: each variable's distinct
nodes, with the edges between them. Its size is the sum of those, where the matches can be their product.
So the matches are listed only afterwards: all of them, the best ones, or an even sample.
"""

from typing import NamedTuple

import numpy as np

from gqbe_common.kernels.arrays import Flags, Int32s, Int64s, int32s
from gqbe_common.kernels.compiling import kernel
from gqbe_common.kernels.hash_table import number_keys
from query_server.cluster.following import follow
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, together
from query_server.execute.match.postings import Seeds
from query_server.query.core import Core, Hop
from query_server.query.model import UNBOUND

NEVER = -(1 << 40)
"""The points of a node that fails a required condition. No other points make up for them."""
ANCHOR_BITS = 31

_PAIRS_AT_ONCE = 1 << 18


class Link(NamedTuple):
    """The edges of a hop: the list of each node at its source holds places of nodes at its target."""

    hop: Hop
    starts: Int64s
    places: Int32s


class Factorised(NamedTuple):
    core: Core
    root: int
    nodes: Int32s
    """`UNBOUND`, and then the nodes of one variable after the other. A *place* is a position in this."""
    spans: dict[int, slice]
    links: list[Link]
    """Each starts where the root is or where an earlier one ends."""
    complete: bool
    """False if some lists were cut to fit the room."""

    def sample(self, most: int) -> tuple[Int32s, float]:
        """All matches if they are at most so many, or else an even share; and how many each stands for."""
        rows, multiple = self._roots(), 1.0
        for link in self.links:
            sources = self._sources(rows, link)
            stride = max(1.0, _count_pairs(link.starts, sources) / most)
            rows = self._bind(rows, link, *_list_pairs(link.starts, link.places, sources, stride))
            multiple *= stride
        return self.nodes[rows], multiple

    def best(self, reader: GraphReader, points: Int64s, floor: int, beam: int) -> tuple[Int32s, int]:
        """The matches whose places have at least `floor` points in all, as places.

        Of more than `beam`, those that come first in `rank_key` stay. Also returns the highest key that a
        match which was dropped may have, or -1.
        """
        bounds, onward = points.copy(), {}
        for hop, starts, places in reversed(self.links):
            onward[hop] = _best_in_lists(starts, places, bounds)
            bounds[self.spans[hop.source]] += onward[hop]
        rows, dropped = self._roots(), -1
        totals = bounds[rows[:, self.root]]
        rows, totals = rows[totals >= floor], totals[totals >= floor]
        for link in self._anchor_first():
            sources = self._sources(rows, link)
            kept = [(np.empty(0, np.int32), np.empty(0, np.int32), totals[:0])]
            for part in _cut(np.diff(link.starts)[sources]):
                if reader.out_of_time():
                    break
                picks = np.arange(part.start, part.stop, dtype=np.int32)
                if dropped >= 0 and sum(len(each[0]) for each in kept) >= beam:
                    picks = picks[self._keys(totals[part], rows[part, self.core.anchor]) > dropped]
                positions, places = _list_pairs(link.starts, link.places, sources[picks], 1.0)
                reader.charge(4 * self.core.width * len(places))
                sums = (totals[picks] - onward[link.hop][sources[picks]])[positions] + bounds[places]
                fit = np.flatnonzero(sums >= max(floor, dropped >> ANCHOR_BITS))
                kept.append((picks[positions[fit]], places[fit], sums[fit]))
                if sum(len(each[0]) for each in kept) > beam:
                    parents, places, sums = map(np.concatenate, zip(*kept, strict=True))
                    is_anchor = link.hop.target == self.core.anchor
                    keys = self._keys(sums, places if is_anchor else rows[parents, self.core.anchor])
                    order = np.argpartition(-keys, beam)
                    dropped, fit = max(dropped, int(keys[order[beam]])), order[:beam]
                    kept = [(parents[fit], places[fit], sums[fit])]
            parents, places, sums = map(np.concatenate, zip(*kept, strict=True))
            distinct = self._are_apart(rows, link, parents, places)
            rows, totals = _extend(rows, parents, places, link.hop.target, distinct), sums[distinct]
        return rows, dropped

    def _anchor_first(self) -> list[Link]:
        """Once the anchor is known, a row's key is a close bound on those of all that grow from it."""
        on_route = {self.core.anchor}
        for hop, _, _ in reversed(self.links):
            if hop.target in on_route:
                on_route.add(hop.source)
        return sorted(self.links, key=lambda link: link.hop.target not in on_route)

    def _keys(self, points: Int64s, anchors: Int32s) -> Int64s:
        """An anchor that is not known yet counts as the best."""
        return rank_key(points, np.maximum(self.nodes[anchors], 0))

    def _roots(self) -> Int32s:
        span = self.spans[self.root]
        rows = np.zeros((span.stop - span.start, self.core.width), np.int32)
        rows[:, self.root] = np.arange(span.start, span.stop)
        return rows

    def _sources(self, rows: Int32s, link: Link) -> Int32s:
        return rows[:, link.hop.source] - np.int32(self.spans[link.hop.source].start)

    def _bind(self, rows: Int32s, link: Link, parents: Int32s, places: Int32s) -> Int32s:
        return _extend(rows, parents, places, link.hop.target, self._are_apart(rows, link, parents, places))

    def _are_apart(self, rows: Int32s, link: Link, parents: Int32s, places: Int32s) -> Flags:
        others = [sum(pair) - link.hop.target for pair in self.core.apart if link.hop.target in pair]
        if not others:
            return np.ones(len(parents), np.bool_)
        return _are_distinct(rows, parents, places, self.nodes, int32s(others))


def read_join(reader: GraphReader, core: Core, root: int, seeds: Seeds, room: int) -> Rounds[Factorised]:
    """The join around distinct nodes at the root, with up to `room` edges for each hop.

    The last place of an optional variable is `UNBOUND`, and the empty lists lead there.
    """
    frames, spans, links, complete = {root: seeds.nodes}, {root: slice(1, 1 + len(seeds.nodes))}, [], True
    size, read = 1 + len(seeds.nodes), dict(zip(core.hops_from[root], seeds.edges, strict=False))
    for level in core.levels(root):
        lists = yield from together(
            [follow(reader.info, frames[hop.source], hop.step, room, read.get(hop)) for hop in level]
        )
        for hop, ((starts, neighbours), is_whole) in zip(level, lists, strict=True):
            frames[hop.target], places = number_keys(neighbours)
            places += size
            end = size + len(frames[hop.target])
            if hop.source in core.optional:
                starts = np.append(starts, starts[-1])
            if hop.target in core.optional:
                is_empty = starts[1:] == starts[:-1]
                places, end = np.insert(places, starts[:-1][is_empty], end), end + 1
                starts = starts + np.append(0, is_empty.cumsum())
            links.append(Link(hop, starts, places))
            spans[hop.target] = slice(size, end)
            size, complete = spans[hop.target].stop, complete and is_whole
    nodes = np.full(size, UNBOUND, np.int32)
    for variable, frame in frames.items():
        nodes[spans[variable].start :][: len(frame)] = frame
    return Factorised(core, root, nodes, spans, links, complete)


def rank_key(points: Int64s, anchors: Int32s) -> Int64s:
    """Higher for more points, and then for a better-known anchor."""
    return points << ANCHOR_BITS | (1 << ANCHOR_BITS) - 1 - anchors.astype(np.int64)


def _cut(sizes: Int64s) -> list[slice]:
    """Runs of rows that each give about `_PAIRS_AT_ONCE` pairs."""
    totals = sizes.cumsum()
    ends = totals.searchsorted(np.arange(_PAIRS_AT_ONCE, totals[-1] if len(totals) else 0, _PAIRS_AT_ONCE))
    bounds = sorted({0, *ends.tolist(), len(sizes)})
    return list(map(slice, bounds, bounds[1:]))


@kernel
def _count_pairs(starts: Int64s, sources: Int32s) -> int:
    count = 0
    for source in sources:
        count += starts[source + 1] - starts[source]
    return count


@kernel
def _list_pairs(starts: Int64s, places: Int32s, sources: Int32s, stride: float) -> tuple[Int32s, Int32s]:
    """Each row with each place in its source's list, or every so many of those pairs."""
    size = int(_count_pairs(starts, sources) / stride) + 1
    parents, picked = np.empty(size, np.int32), np.empty(size, np.int32)
    size = passed = wanted = 0
    for row, source in enumerate(sources):
        end = passed + starts[source + 1] - starts[source]
        while wanted < end:
            parents[size], picked[size] = row, places[starts[source] + wanted - passed]
            size += 1
            wanted = size if stride == 1 else int(size * stride)
        passed = end
    return parents[:size], picked[:size]


@kernel
def _best_in_lists(starts: Int64s, places: Int32s, points: Int64s) -> Int64s:
    best = np.full(len(starts) - 1, NEVER, np.int64)
    for source in range(len(best)):
        for i in range(starts[source], starts[source + 1]):
            best[source] = max(best[source], points[places[i]])
    return best


@kernel
def _are_distinct(rows: Int32s, parents: Int32s, places: Int32s, nodes: Int32s, others: Int32s) -> Flags:
    """Whether each new node differs from those that its row has at some other variables."""
    distinct = np.ones(len(parents), np.bool_)
    for i, parent in enumerate(parents):
        node = nodes[places[i]]
        for variable in others:
            distinct[i] &= node == UNBOUND or nodes[rows[parent, variable]] != node
    return distinct


@kernel
def _extend(rows: Int32s, parents: Int32s, places: Int32s, variable: int, wanted: Flags) -> Int32s:
    extended = np.empty((len(parents), rows.shape[1]), np.int32)
    size = 0
    for i, parent in enumerate(parents):
        for other in range(rows.shape[1]):
            extended[size, other] = rows[parent, other]
        extended[size, variable] = places[i]
        size += wanted[i]
    return extended[:size]
