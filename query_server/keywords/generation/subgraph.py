"""The part of the graph that a search has read so far, weighed for its terms."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gqbe_common.kernels.arrays import Int32s
from gqbe_common.kernels.hash_table import number_keys
from gqbe_common.keyword_weights import UNREACHABLE, hub_size_of
from gqbe_common.probes.adjacency import Join
from gqbe_common.probes.keywords import FIRST_TERM, LIGHTEST_END, OpenEdges, WeighNodes
from gqbe_common.probes.names import ReadFacts
from gqbe_common.probes.postings import HoldTerms
from gqbe_common.probes.protocol import Probe
from query_server.cluster.reader import GraphReader
from query_server.keywords.generation import fringe
from query_server.keywords.generation.arcs import TARGET, Adjacency, link_nodes
from query_server.keywords.generation.targets import Sought
from query_server.keywords.understanding.lexicon import Lexicon
from query_server.keywords.understanding.texts import columns_of, is_in_column
from query_server.resolve.entities import read_facts

MOST_EDGES_OF_A_NODE = 100_000
_FEW_EDGES = 1000
"""Weighing a fringe of this size costs less than a round."""
_EDGES_AHEAD = 200
"""How many edges a round may read before they are asked for."""
_NOTHING = np.empty(0, np.int32)


class Subgraph:
    """Its nodes are known by their *place* in `nodes`.

    `rows` are from `WeighNodes`, but LIGHTEST_END is kept up to date as the node's lightest end that has
    not been opened. An edge is missing only if both of its ends are unopened, as those of the `fringe` count.
    """

    def __init__(self, reader: GraphReader, lexicon: Lexicon, sought: Sought) -> None:
        self._reader = reader
        self.sought = sought
        self._models = sought.models
        self._columns = [columns_of(lexicon, target.postings.term) for target in sought.targets]
        self.hub_size = hub_size_of(reader.info)
        self.nodes: Int32s = np.empty(0, np.int32)
        self.rows: Int32s = np.empty((0, FIRST_TERM + len(sought.targets)), np.int32)
        self.edges: Int32s = np.empty((0, 4), np.int32)
        self.fringe: Int32s = np.empty((0, fringe.COLUMNS), np.int32)
        self.unopened = _NOTHING
        """Each node's lightest end that has not been read at all."""
        self.unlisted = sought.unlisted
        """For each term, how many holders it has, until all of them are here."""

    @property
    def size(self) -> int:
        return len(self.nodes) + len(self.edges) + len(self.fringe)

    def add_nodes(self, nodes: Int32s) -> None:
        """Read the weights of some nodes, in one round."""
        new = number_keys(np.concatenate((self.nodes, nodes)))[0][len(self.nodes) :]
        self._read(new, _NOTHING, _EDGES_AHEAD if len(self.unlisted) > 1 else 0)
        fringe.set_lightest_ends(self.rows, self.unopened, self.fringe)

    def open(self, heaviest: Int32s, edges_ahead: int) -> None:
        """Read on from each node's ends up to its `heaviest`, in one to three rounds."""
        edges_ahead = max(edges_ahead, _EDGES_AHEAD)
        if not self._advance(heaviest, edges_ahead):
            return
        if len(self.fringe) <= _FEW_EDGES:
            if (self.rows[: len(heaviest), LIGHTEST_END] <= heaviest).any():
                self._advance(_NOTHING, _EDGES_AHEAD)
            return
        while self._advance(_NOTHING, 0):
            pass

    def close(self) -> None:
        """Give up on the edges that have not been read."""
        self.rows[:, LIGHTEST_END] = UNREACHABLE

    def adjacency(self) -> Adjacency:
        return Adjacency(*link_nodes(self.rows, self.edges, self.sought.arrival_of_step))

    def _advance(self, heaviest: Int32s, edges_ahead: int) -> int:
        """One round. Returns how many edges of the fringe wait for another."""
        takes_all = len(self.fringe) <= _FEW_EDGES
        new, edges, keys, steps, self.fringe, untested = fringe.take_edges(
            self.fringe, heaviest, len(self.nodes), takes_all
        )
        others: list[Probe[Any]] = [Join(keys, steps, limit=0)]
        if len(untested):
            others.append(HoldTerms(self.fringe[untested, TARGET], self._models.terms))
        far_ends, *tests = self._read(new, heaviest, edges_ahead, others)
        fringe.add_far_ends(edges, far_ends.counts, self.rows, self.hub_size)
        self.edges = np.concatenate((self.edges, edges))
        for (holds,) in tests:
            is_needed = holds | (self.fringe[untested, fringe.STATE] == fringe.NEEDED)
            self.fringe[untested, fringe.STATE] = is_needed * fringe.NEEDED
        return fringe.set_lightest_ends(self.rows, self.unopened, self.fringe)

    def _read(self, new: Int32s, heaviest: Int32s, ahead: int, others: Sequence[Probe[Any]] = ()) -> list[Any]:
        """Weighs the new nodes and opens ends. Returns the replies to the other probes of that round."""
        degrees = self._reader.info.degree_starts, self._reader.info.degrees
        places, *ends = fringe.plan_opening(self.nodes, self.unopened, heaviest, new, *degrees, ahead)
        opening = [OpenEdges(*ends, MOST_EDGES_OF_A_NODE)] if len(places) else []
        weights, *replies = self._reader.ask_all([WeighNodes(new, *self._models), *opening, *others])
        self._append(new, weights.rows)
        if opening:
            (starts, targets), (_, steps), (_, near_ends), self.unopened[places], truncated = replies.pop(0)
            if truncated.any():
                self._reader.cut_short(f"the search read only {MOST_EDGES_OF_A_NODE:,} of a hub's edges")
            state = fringe.UNTESTED if self.unlisted.any() else fringe.IDLE
            edges = places, starts, targets, steps, near_ends, self.sought.arrival_of_step
            self.fringe = fringe.extend_fringe(self.fringe, *edges, *degrees, self.hub_size, state)
        fringe.find_meetings(self.fringe, self.nodes)
        return replies

    def _append(self, nodes: Int32s, rows: Int32s) -> None:
        rows = rows.reshape(-1, self.rows.shape[1])
        for term, columns in enumerate(self._columns):
            if columns:
                self._keep_to_columns(nodes, rows[:, FIRST_TERM + term], term)
        self.nodes = np.concatenate((self.nodes, nodes))
        self.rows = np.concatenate((self.rows, rows))
        self.unopened = np.concatenate((self.unopened, rows[:, LIGHTEST_END]))

    def _keep_to_columns(self, nodes: Int32s, weights: Int32s, term: int) -> None:
        """For column:value, the text index only knows that a node has both. Its facts show which hold it."""
        (holders,) = (weights < UNREACHABLE).nonzero()
        if len(holders):
            reply = self._reader.ask(ReadFacts(nodes[holders], ["type"], self._columns[term]))
            sought, version = self.sought.targets[term].postings.term, self._reader.info.format_version
            for position, holder in enumerate(holders.tolist()):
                if not is_in_column(read_facts(reply, position), sought, version):
                    weights[holder] = UNREACHABLE
