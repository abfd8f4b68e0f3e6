"""Lists the nodes that may meet a condition, so that a search starts from few and not from all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Int32s, int32s
from gqbe_common.probes.adjacency import Join, Joined, Scan
from gqbe_common.probes.seeds import ScanEdges
from query_server.cluster.following import first_limit, follow
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, ask
from query_server.query import node_sets
from query_server.query.core import Core, fanout
from query_server.query.model import UNBOUND, Condition, Pattern

_HEAD_NODES = 1_024
_READ_AHEAD = 1 << 18
"""The most edges by one hop that come with the nodes of a scan."""


class Seeds(NamedTuple):
    """Distinct nodes at a variable, from which a join starts."""

    nodes: Int32s
    edges: Sequence[Joined] = ()
    """For each of the variable's hops, if they came with the nodes."""


class Head(NamedTuple):
    """What is known of a stored list already."""

    size: int
    nodes: Int32s
    """Its first few."""


@dataclass(slots=True)
class Postings:
    """Sorted nodes to try at a variable, read a part at a time.

    They are those that `step` leads from to `target`, or to anything. With no step they are `nodes` or,
    without those, all entities. With a step, `nodes` are the first few, if those are known.
    """

    variable: int
    size: int
    rows_per_node: float
    step: int | None = None
    target: int = UNBOUND
    nodes: Int32s | None = None
    taken: int = 0
    cursor: float = 0
    """Every node of the list below this has been taken."""

    @property
    def cost(self) -> float:
        """About how many matches the rest of the list gives."""
        return (self.size - self.taken) * self.rows_per_node

    def take(self, count: int) -> Rounds[Int32s]:
        if self.nodes is not None and len(self.nodes) >= min(self.size, self.taken + count):
            nodes = self.nodes[self.taken : self.taken + count]
        elif self.step is None:
            nodes = np.arange(self.taken, min(self.size, self.taken + count), dtype=np.int32)
        elif self.target == UNBOUND:
            nodes = (yield from ask(Scan(self.step, int(self.cursor), count))).keys
        else:
            join = Join(int32s([self.target]), int32s([self.step ^ 1]), count, self.taken)
            nodes = (yield from ask(join)).neighbours.values
        return self._advance(nodes)

    def take_seeds(self, reader: GraphReader, core: Core, count: int) -> Rounds[Seeds]:
        """As `take`. The shards that scan a step send the edges of the core's next hops too."""
        if not self._is_scan or not core.paths:
            return Seeds((yield from self.take(count)))
        seeds = yield from self._scan_edges(reader, core, count, is_sample=False)
        self._advance(seeds.nodes)
        return seeds

    def sample(self, reader: GraphReader, core: Core, count: int, most_read: int = 0) -> Rounds[Seeds]:
        """So many nodes from all over the list. Where the shards cannot sample, `most_read` are read."""
        if self._is_scan:
            return (yield from self._scan_edges(reader, core, count, is_sample=True))
        if self.step is None and self.nodes is None:
            return Seeds(int32s((np.arange(count) + 0.5) * (self.size / count)))
        nodes = yield from self.take(most_read)
        return Seeds(nodes[np.arange(count) * len(nodes) // count])

    @property
    def _is_scan(self) -> bool:
        return self.step is not None and self.target == UNBOUND

    def _scan_edges(self, reader: GraphReader, core: Core, count: int, is_sample: bool) -> Rounds[Seeds]:
        assert self.step is not None
        room, count = min(_READ_AHEAD, reader.room(8 * core.width)), min(count, self.size)
        listing = self.step, int(self.cursor), count, is_sample
        replies = yield [
            ScanEdges(*listing, step, first_limit(reader.info, count, step, room))
            for _, step, _ in core.hops_from[self.variable]
        ]
        return Seeds(replies[0].keys, [Joined(*reply[1:]) for reply in replies])

    def _advance(self, nodes: Int32s) -> Int32s:
        self.taken += len(nodes)
        self.cursor = math.inf if self.taken >= self.size else int(nodes[-1]) + 1
        return nodes


def scan(core: Core, variable: int) -> Postings:
    """All the nodes that can stand at a variable."""
    return Postings(
        variable, core.populations[variable], core.rows_per_node(variable), core.entry_steps[variable]
    )


def open_postings(
    reader: GraphReader, core: Core, condition: Condition, most: float, head: Head | None = None
) -> Rounds[Postings | None]:
    """A list of every node that meets a condition, and maybe of others. None if there is no such list.

    A list that the shards do not store is made here, if it takes at most `most` nodes. `head` spares the
    round that opens a stored one.
    """
    if not condition.at_least:
        return None
    info, variable, pattern = reader.info, condition.variable, condition.pattern
    rows_per_node = core.rows_per_node(variable)
    if not pattern.tests and len(pattern.branches) == 1:
        ((step, end),) = pattern.branches
        if not end.tests and (not end.branches or condition.other != UNBOUND):
            return Postings(variable, int(info.step_keys[step]), rows_per_node, step)
        if not end.branches and node_sets.size(targets := end.passing(info.node_count)) == 1:
            if head is None:
                counts, (_, first) = yield from ask(
                    Join(int32s(targets[:1]), int32s([step ^ 1]), _HEAD_NODES)
                )
                head = Head(int(counts[0]), first)
            return Postings(variable, head.size, rows_per_node, step, targets[0], head.nodes)
    most = min(most, reader.room(4))
    if estimate(info, pattern) > most or (nodes := (yield from _list(info, pattern, int(most)))) is None:
        return None
    return Postings(variable, len(nodes), rows_per_node, nodes=nodes)


def estimate(info: GraphInfo, pattern: Pattern) -> float:
    """About how many nodes `_list` gives for a pattern, if all keys of a step had as many neighbours."""
    own = node_sets.size(pattern.passing(info.node_count))
    return min([own, *(_estimate_through(info, *branch) for branch in pattern.branches)])


def _estimate_through(info: GraphInfo, step: int, end: Pattern) -> float:
    return min(estimate(info, end) * fanout(info, step ^ 1), int(info.step_keys[step]))


def _list(info: GraphInfo, pattern: Pattern, most: int) -> Rounds[Int32s | None]:
    """The nodes that have the pattern's rarest part, sorted. None if they turn out to be too many."""
    own = pattern.passing(info.node_count)
    rarest = min(pattern.branches, key=lambda branch: _estimate_through(info, *branch), default=None)
    if rarest is None or node_sets.size(own) <= _estimate_through(info, *rarest):
        return node_sets.members(own) if node_sets.size(own) <= most else None
    step, end = rarest
    if estimate(info, end) * fanout(info, step ^ 1) >= info.step_keys[step]:
        return (yield from ask(Scan(step))).keys if info.step_keys[step] <= most else None
    if (ends := (yield from _list(info, end, most))) is None:
        return None
    (_, nodes), complete = yield from follow(info, ends, step ^ 1, 4 * most)
    return node_sets.distinct(nodes) if complete else None
