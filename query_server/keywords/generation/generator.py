"""Generates the lightest trees of the whole graph, reading only what could change them."""

import math
from collections.abc import Sequence
from operator import sub

import numpy as np

from gqbe_common.keyword_weights import POINTS, UNREACHABLE, least_schema_points
from gqbe_common.probes.keywords import NODE_BITS, RankPostings
from query_server.cluster.reader import GraphReader
from query_server.keywords.generation.arrivals import ANCHOR
from query_server.keywords.generation.best_first import Growth, grow_trees
from query_server.keywords.generation.bounds import Bounds, find_bounds
from query_server.keywords.generation.frontier import plan_reading
from query_server.keywords.generation.subgraph import Subgraph
from query_server.keywords.generation.targets import in_own_text, is_mostly_schema, prepare
from query_server.keywords.generation.trees import Trees, collect_trees, lightest_of
from query_server.keywords.understanding.lexicon import Lexicon
from query_server.keywords.understanding.terms import FIRST_HOLDERS, Target

NO_LIMIT = UNREACHABLE - 1
_ROWS_OF_AN_ENTRY = 3
"""A node or an edge that has been read is in about this many tables."""
_ANCHOR_GROWTH = 8
_MOST_INFLATION = 4
_MOST_OWN_HOLDERS = 4096
_LEAST_WORK_TO_BOUND, _HOLDERS_BY_ENTRY = 300, 100
"""A shard may have to skim all holders for those, so a search asks once it has spent about as much."""
_RELATION_SLACK = 12 * POINTS


def slack_of(edge_count: int, targets: Sequence[Target]) -> int:
    """How much heavier than the lightest tree an answer may be.

    The more edges and terms, the more ways connect them by chance, and the more it costs to seek those.
    """
    slack = round(320 * POINTS / math.log(edge_count + math.e) * 3 / min(max(len(targets), 3), 6))
    return min(slack, _RELATION_SLACK) if asks_for_edges(targets) else slack


def asks_for_edges(targets: Sequence[Target]) -> bool:
    return any(target.steps for target in targets)


class Generator:
    """Alternates between growing trees in the subgraph and reading the edges that could give lighter ones."""

    def __init__(self, reader: GraphReader, lexicon: Lexicon, targets: Sequence[Target]) -> None:
        self.targets = targets
        self._sought = prepare(reader.info, targets)
        self.subgraph = Subgraph(reader, lexicon, self._sought)
        self._reader = reader
        self._slack = slack_of(reader.info.edge_count, targets)
        self._ceiling = NO_LIMIT
        self._inflation = 0
        self._asks = any(target.asks or target.steps for target in targets)
        self._most_nodes = NO_LIMIT
        self._found: list[Trees] = []
        self._unlisted = self.subgraph.unlisted
        self._least_keywords = np.zeros(len(targets), np.int64)
        self._unbounded = [term for term in range(1, len(targets)) if self._unlisted[term]]
        # A common anchor is listed a part at a time. No tree with another holder of it weighs less than this.
        self._next_anchor = UNREACHABLE
        self._anchor_limit = 0
        if self._sought.holders:
            self.subgraph.add_nodes(np.concatenate(self._sought.holders))

    def lightest_trees(self, wanted: int, limit: int = NO_LIMIT, most_nodes: int = NO_LIMIT) -> Trees | None:
        """The `wanted` lightest answers, or all of them. None if the lightest weighs more than `limit`.

        A later call with a higher limit carries on from what was read. Where a limit of the search's own
        was met, the reader is told.
        """
        self._ceiling, self._most_nodes = min(limit + self._slack, NO_LIMIT), most_nodes
        self._found.clear()
        if self._unlisted[ANCHOR] and not self._anchor_limit:
            self._list_anchors(FIRST_HOLDERS if len(self.targets) > 1 else wanted)
        while True:
            bounds, growth = self._grow(wanted)
            is_near = len(growth.weights) and growth.weights[0] <= limit
            unread = min(growth.first_exit, self._next_anchor)
            if unread > growth.ceiling or (unread > limit and not is_near):
                break
            if self._reader.out_of_time() or not self._read_more(bounds, growth):
                self.subgraph.close()
                self._next_anchor = UNREACHABLE
        if not self._found:
            return None
        # An inflated search can miss what an earlier, smaller one had found.
        trees = lightest_of(self._found, wanted, self._slack) if self._inflation else self._found[-1]
        return trees if trees.weights[0] <= limit else None

    def _grow(self, wanted: int) -> tuple[Bounds, Growth]:
        rows, arrivals, adjacency = self.subgraph.rows, self._sought.arrivals, self.subgraph.adjacency()
        bounds = Bounds(*find_bounds(rows, arrivals, *adjacency, self._unlisted == 0, self._least_keywords))
        while True:
            slack = NO_LIMIT if self._inflation else self._slack
            limits = wanted, self._ceiling, slack, self._inflation, self._most_nodes, self._sought.inner_terms
            growth = Growth(*grow_trees(rows, arrivals, *adjacency, bounds.remaining, *bounds[2:], *limits))
            if len(growth.weights):
                self._found.append(collect_trees(growth))
                if self._asks and self._keep_to_smallest(self._found[-1]):
                    continue
            if growth.is_complete or self._inflation == _MOST_INFLATION:
                break
            self._reader.cut_short("the terms can be connected in too many ways to compare them all")
            self._inflation, self._ceiling = max(1, 2 * self._inflation), NO_LIMIT
        if len(growth.weights) == wanted and not self._inflation:
            self._ceiling = int(growth.weights[-1])
        return bounds, growth

    def _keep_to_smallest(self, trees: Trees) -> bool:
        """Whether a tree is so small that the larger ones answer another question, which ends their search.

        The nationality of a person's spouse is not that person's, and an album of the same genre as one by
        Queen is not by Queen. Any smaller tree counts for a relation, and for a type one with no detour.
        """
        fewest = min(map(sub, trees.starts[1:].tolist(), trees.starts.tolist()))
        if fewest >= self._most_nodes or not (fewest <= len(self.targets) or asks_for_edges(self.targets)):
            return False
        self._most_nodes = fewest
        if trees.starts[-1] == fewest * len(trees.weights):
            return False
        self._found.clear()
        return True

    def _read_more(self, bounds: Bounds, growth: Growth) -> bool:
        """Returns False, and reads nothing, if it would pass the budget."""
        if self._next_anchor <= growth.first_exit:
            limit = min(self._anchor_limit * _ANCHOR_GROWTH, int(self._unlisted[ANCHOR]) + 1)
            if self._has_room(2 * limit):  # Holders are of no use without room for their edges.
                self._list_anchors(limit)
            else:
                self._next_anchor = UNREACHABLE
            return True
        if any(
            map(
                self._bound_holders,
                [term for term in self._unbounded if growth.needs[term] <= growth.ceiling],
            )
        ):
            return True
        plan = plan_reading(self.subgraph, bounds, growth)
        if not self._has_room(int(plan.size)):
            return False
        for term in plan.to_list.nonzero()[0].tolist():
            self._list_holders(term, int(self._unlisted[term]) + 1)
        if plan.heaviest.any():
            self.subgraph.goes_far = self._most_nodes > 2
            self.subgraph.open(plan.heaviest)
        return True

    def _bound_holders(self, term: int) -> bool:
        """For a term such as a type's name, adds the few holders that have it in their own text.

        The others weigh much more, which shortens the search for them. Returns whether it did.
        """
        if self.subgraph.size < max(_LEAST_WORK_TO_BOUND, self._unlisted[term] / _HOLDERS_BY_ENTRY):
            return False
        self._unbounded.remove(term)
        _, best_likelihoods, collection_shares = self._sought.models
        least = least_schema_points(best_likelihoods[term], collection_shares[term])
        if not (least and self._unlisted[term] and is_mostly_schema(self._sought.targets[term])):
            return False
        entries = self._reader.ask(RankPostings(*in_own_text(self._sought), term, _MOST_OWN_HOLDERS)).entries
        if len(entries) == _MOST_OWN_HOLDERS:
            return False
        self.subgraph.add_nodes(entries.astype(np.int32))
        self._least_keywords[term] = least
        return True

    def _has_room(self, entries: int) -> bool:
        return not self._reader.out_of_room(_ROWS_OF_AN_ENTRY * (self.subgraph.size + entries))

    def _list_anchors(self, limit: int) -> None:
        self._anchor_limit = limit
        self._next_anchor = self._list_holders(ANCHOR, limit)

    def _list_holders(self, term: int, limit: int) -> int:
        """Adds a term's most promising holders. Returns the least weight of a tree with another."""
        entries = self._reader.ask(RankPostings(*self._sought.models, term, limit)).entries
        self.subgraph.add_nodes(entries.astype(np.int32))
        if len(entries) == limit:
            return int(entries[-1]) >> NODE_BITS
        self._unlisted[term] = 0
        return UNREACHABLE
