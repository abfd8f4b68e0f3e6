"""The part of the graph that a search has read so far, weighed for its terms."""

from typing import Any

import numpy as np

from gqbe_common.kernels.arrays import Int32s, Int64s
from gqbe_common.kernels.compiling import kernel
from gqbe_common.kernels.hash_table import number_keys
from gqbe_common.keyword_weights import UNREACHABLE, end_points, hub_size_of
from gqbe_common.probes.adjacency import Join
from gqbe_common.probes.keywords import FIRST_TERM, LIGHTEST_END, OpenEdges, OpenEdgesReply, WeighNodes
from gqbe_common.probes.names import ReadFacts
from gqbe_common.probes.postings import HoldTerms
from gqbe_common.probes.protocol import Probe
from query_server.cluster.reader import GraphReader
from query_server.keywords.generation import fringe
from query_server.keywords.generation.arcs import TARGET, WEIGHT, Adjacency, link_nodes
from query_server.keywords.generation.fringe import NEEDED, SMALL_DEGREE, STATE, degree_rank
from query_server.keywords.generation.targets import Sought
from query_server.keywords.understanding.lexicon import Lexicon
from query_server.keywords.understanding.texts import columns_of, is_in_column
from query_server.resolve.entities import read_facts

MOST_EDGES_OF_A_NODE = 100_000
_FEW_EDGES = 500
"""Weighing a whole fringe of this size costs less than a round."""
_EDGES_AHEAD = 200
"""While a subgraph is smaller than this, a round reads as many edges that nothing has asked for yet."""
_NOTHING = np.empty(0, np.int32)


class Subgraph:
    """Its nodes are known by their *place* in `nodes`.

    `rows` are from `WeighNodes`, but LIGHTEST_END is kept up to date as the node's lightest end that has
    not been opened, or is still in the `fringe`. An edge is missing only if both of its ends are such.
    """

    def __init__(self, reader: GraphReader, lexicon: Lexicon, sought: Sought) -> None:
        self._reader = reader
        self.sought = sought
        self._models = sought.models
        self._columns = [columns_of(lexicon, target.postings.term) for target in sought.targets]
        self._degrees = reader.info.degree_starts, reader.info.degrees
        self.hub_size = hub_size_of(reader.info)
        self.nodes: Int32s = _NOTHING
        self.rows: Int32s = np.empty((0, FIRST_TERM + len(sought.targets)), np.int32)
        self.edges: Int32s = np.empty((0, WEIGHT + 1), np.int32)
        self.fringe: Int32s = np.empty((0, fringe.COLUMNS), np.int32)
        self.unopened: Int32s = _NOTHING
        """Each node's lightest end that has not been read at all."""
        self.unlisted = sought.unlisted
        """For each term, how many holders it has, until all of them are here."""
        self.goes_far = len(sought.targets) > 1
        """Whether trees may go on from the nodes that come in, so that opening those at once can pay."""

    @property
    def size(self) -> int:
        return len(self.nodes) + len(self.edges) + len(self.fringe)

    def add_nodes(self, nodes: Int32s) -> None:
        """Read the weights of some nodes, in one round."""
        new = number_keys(np.concatenate((self.nodes, nodes)))[0][len(self.nodes) :]
        self._read(new, _NOTHING, _NOTHING, [])
        if len(self.fringe):
            fringe.find_meetings(self.fringe, self.nodes)
            fringe.set_lightest_ends(self.rows, self.unopened, self.fringe)

    def open(self, heaviest: Int32s) -> None:
        """Read on from each node's ends up to its `heaviest`, in one to three rounds."""
        is_busy = self._advance(heaviest)
        if is_busy and len(self.fringe) <= _FEW_EDGES:
            # What was only read ahead can wait for a round that is needed anyway.
            if (self.rows[: len(heaviest), LIGHTEST_END] <= heaviest).any():
                self._advance(_NOTHING)
            return
        while is_busy:
            is_busy = self._advance(_NOTHING)

    def close(self) -> None:
        """Give up on the edges that have not been read."""
        self.rows[:, LIGHTEST_END] = UNREACHABLE

    def adjacency(self) -> Adjacency:
        return Adjacency(*link_nodes(self.rows, self.edges, self.sought.arrival_of_step))

    def _advance(self, heaviest: Int32s) -> bool:
        """Takes edges from the fringe and opens ends, in one round. Returns whether any edge is not idle."""
        takes_all = len(self.fringe) <= _FEW_EDGES
        taken = fringe.Taken(*fringe.take_edges(self.fringe, heaviest, len(self.nodes), takes_all))
        self.fringe, untested = taken.rest, taken.untested
        probes: list[Probe[Any]] = [Join(taken.far_keys, taken.far_steps, limit=0)]
        if len(untested):
            probes.append(HoldTerms(self.fringe[untested, TARGET], self._models.terms))
            self.fringe[untested, STATE] = fringe.IDLE
        far_ends, *tests = self._read(taken.new, taken.leeways, heaviest, probes)
        for (holds,) in tests:
            self.fringe[untested[holds], STATE] = NEEDED
        fringe.add_far_ends(taken.edges, far_ends.counts, self.rows, self.hub_size)
        self.edges = np.concatenate((self.edges, taken.edges))
        return fringe.set_lightest_ends(self.rows, self.unopened, self.fringe) > 0

    def _read(self, new: Int32s, leeways: Int32s, heaviest: Int32s, others: list[Probe[Any]]) -> list[Any]:
        """Weighs the new nodes and opens ends. Returns the replies to the other probes of that round."""
        opening, ahead = [], _EDGES_AHEAD if self.size < _EDGES_AHEAD else 0
        if self.goes_far or len(heaviest):
            onward = (new, leeways) if self.goes_far else (_NOTHING, _NOTHING)
            places, ends = _ends_to_open(
                self.nodes, self.unopened, heaviest, *onward, ahead, *self._degrees, self.hub_size
            )
            opening = [OpenEdges(ends[0], ends[1], ends[2], MOST_EDGES_OF_A_NODE)] if len(places) else []
        weights, *replies = self._reader.ask_all([WeighNodes(new, *self._models), *opening, *others])
        self._append(new, weights.rows)
        if opening:
            self._extend_fringe(places, replies.pop(0))
        return replies

    def _extend_fringe(self, places: Int64s, opened: OpenEdgesReply) -> None:
        if opened.truncated.any():
            self._reader.cut_short(f"the search read only {MOST_EDGES_OF_A_NODE:,} of a hub's edges")
        self.unopened[places] = opened.next_ends
        edges = places, *opened.neighbours, opened.steps.values, opened.end_weights.values
        state = fringe.UNTESTED if self.unlisted.any() else fringe.IDLE
        self.fringe = fringe.extend_fringe(
            self.fringe, *edges, self.sought.arrival_of_step, *self._degrees, self.hub_size, state
        )
        fringe.find_meetings(self.fringe, self.nodes)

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
            sought = self.sought.targets[term].postings.term
            for position, holder in enumerate(holders.tolist()):
                if not is_in_column(read_facts(reply, position), sought):
                    weights[holder] = UNREACHABLE


@kernel
def _ends_to_open(
    nodes: Int32s,
    unopened: Int32s,
    heaviest: Int32s,
    new: Int32s,
    leeways: Int32s,
    ahead: int,
    degree_starts: Int32s,
    degrees: Int64s,
    hub_size: float,
) -> tuple[Int64s, Int32s]:
    """The places to open, and a row for each per-key field of `OpenEdges`.

    They are those with an unopened end within `heaviest`, small new nodes with at most `ahead` edges in all,
    and the other small ones as far as they are due.
    """
    places, size = np.empty(len(heaviest) + len(new), np.int64), 0
    limits = np.empty(len(places), np.int32)
    for place in range(len(heaviest)):
        places[size], limits[size], size = place, heaviest[place], size + (unopened[place] <= heaviest[place])
    for i, node in enumerate(new):
        leeway = leeways[i] if i < len(leeways) else -1
        degree = degrees[degree_rank(degree_starts, node)] if ahead or leeway >= 0 else UNREACHABLE
        if degree <= min(ahead, SMALL_DEGREE):
            places[size], limits[size], size, ahead = len(nodes) + i, UNREACHABLE, size + 1, ahead - degree
        elif degree <= SMALL_DEGREE and leeway >= 0:
            limits[size] = end_points(1, degree, hub_size) + leeway
            places[size], size = len(nodes) + i, size + 1
    ends = np.empty((3, size), np.int32)
    for i, place in enumerate(places[:size]):
        ends[0, i] = nodes[place] if place < len(nodes) else new[place - len(nodes)]
        ends[1, i], ends[2, i] = unopened[place] if place < len(nodes) else 0, limits[i]
    return places[:size], ends
