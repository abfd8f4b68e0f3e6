"""Generates the lightest trees of the whole graph, reading only what could change them."""

import math
from collections.abc import Sequence

import numpy as np

from gqbe_protocol.keyword_probes import LIGHTEST_END, NODE_BITS, RankHolders
from gqbe_protocol.keyword_weights import POINTS, UNREACHABLE
from query_server.keywords.bounds import ANCHOR, Bounds, find_bounds
from query_server.keywords.frontier import plan_reading
from query_server.keywords.growing import Growth, Trees, grow_trees
from query_server.keywords.subgraph import Subgraph
from query_server.keywords.terms import FIRST_HOLDERS, FoundTerm, model_terms
from query_server.shards.reader import GraphReader

_LEAST_QUOTA = 200
_IDS_OF_AN_EDGE = 8
"""About how many numbers a search holds for each edge or holder that it has read."""
_ANCHOR_GROWTH = 8
_MOST_HASTE = 4


def slack_of(edge_count: int) -> int:
    """How much heavier than the lightest tree an answer may be.

    The larger a graph, the more ways connect any nodes by chance, and the more it costs to seek them.
    """
    return round(POINTS * max(130 - 8 * math.log(edge_count + 1), 24))


class Generator:
    """Alternates between growing trees in the subgraph and reading the edges that could give lighter ones."""

    def __init__(self, reader: GraphReader, terms: Sequence[FoundTerm]) -> None:
        self.terms = sorted(terms, key=lambda term: term.holder_count)
        self.models = model_terms(self.terms)
        self.subgraph = Subgraph(reader, self.models)
        self._reader = reader
        self._unlisted = np.array(
            [t.holder_count * (t.holder_count >= FIRST_HOLDERS) for t in self.terms], float
        )
        self._anchor_limit = 0
        self._next_anchor = UNREACHABLE
        """The least weight of a tree whose anchor is not in the subgraph."""
        self._ceiling = UNREACHABLE - 1
        self._slack = slack_of(reader.info.edge_count)
        self._haste = 0

    def lightest_trees(self, wanted: int) -> Trees:
        """The `wanted` lightest answers, or all of them. Where a limit was met, the reader is told."""
        listed = [term.holders for term in self.terms if term.holder_count < FIRST_HOLDERS]
        if listed:
            self.subgraph.add_nodes(np.concatenate(listed))
        else:
            self._list_anchors(max(FIRST_HOLDERS, wanted))
        while True:
            bounds, growth = self._grow(wanted)
            if min(growth.first_exit, self._next_anchor) > growth.ceiling:
                return growth.trees
            if self._reader.out_of_time() or not self._read_more(bounds, growth):
                self.subgraph.rows[:, LIGHTEST_END] = UNREACHABLE
                return self._grow(wanted)[1].trees

    def _grow(self, wanted: int) -> tuple[Bounds, Growth]:
        rows, adjacency = self.subgraph.rows, self.subgraph.adjacency()
        bounds = Bounds(*find_bounds(rows, adjacency, self._unlisted == 0))
        while True:
            growth = grow_trees(rows, adjacency, bounds, wanted, self._ceiling, self._slack, self._haste)
            if growth.is_complete or self._haste == _MOST_HASTE:
                break
            self._reader.cut_short("the terms can be connected in too many ways to compare them all")
            self._haste, self._ceiling = max(1, 2 * self._haste), UNREACHABLE - 1
        weights = growth.trees.weights
        if len(weights) and not self._haste:
            self._ceiling = int(weights[-1]) if len(weights) == wanted else int(weights[0]) + self._slack
        return bounds, growth

    def _read_more(self, bounds: Bounds, growth: Growth) -> bool:
        """Returns False, and reads nothing, if it would pass the budget."""
        held = len(self.subgraph.nodes) + len(self.subgraph.edges)
        if self._next_anchor <= min(growth.first_exit, growth.ceiling):
            limit = min(self._anchor_limit * _ANCHOR_GROWTH, int(self._unlisted[ANCHOR]) + 1)
            if self._reader.out_of_room(_IDS_OF_AN_EDGE * (held + limit)):
                self._next_anchor = UNREACHABLE
            else:
                self._list_anchors(limit)
            return True
        places, heaviest, to_list, expected = plan_reading(
            self.subgraph.rows,
            growth.exits,
            growth.needs,
            bounds.entries,
            bounds.radii,
            self._unlisted,
            growth.ceiling,
            max(_LEAST_QUOTA, held),
            self.subgraph.hub_size,
        )
        if self._reader.out_of_room(_IDS_OF_AN_EDGE * (held + int(expected))):
            return False
        for term in to_list.nonzero()[0].tolist():
            self._list_holders(term, int(self._unlisted[term]) + 1)
        if len(places):
            self.subgraph.open(places, heaviest)
        return True

    def _list_anchors(self, limit: int) -> None:
        self._anchor_limit = limit
        self._next_anchor = self._list_holders(ANCHOR, limit)

    def _list_holders(self, term: int, limit: int) -> int:
        """Adds a term's most promising holders. Returns the least weight of a tree with another."""
        entries = self._reader.ask(RankHolders(*self.models, term, limit)).entries
        self.subgraph.add_nodes(entries.astype(np.int32))
        if len(entries) == limit:
            return int(entries[-1]) >> NODE_BITS
        self._unlisted[term] = 0
        return UNREACHABLE
