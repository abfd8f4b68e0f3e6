"""Probes that find nodes and read their edges at once, since a shard owns the edges of the nodes it finds.

Each saves the round that would have asked for those edges.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Int32s, Int64s, Ragged, join_fields, take_lists
from gqbe_common.probes.adjacency import Scan, Surroundings
from gqbe_common.probes.features import Sample, in_sample_order
from gqbe_common.probes.merging import join_lists
from gqbe_common.probes.names import FindNames, FindNamesReply
from gqbe_common.probes.protocol import BroadcastProbe, demand, probe


class ScanEdgesReply(NamedTuple):
    keys: Int32s
    counts: Int32s
    neighbours: Ragged[np.int32]


@probe("scan edges")
class ScanEdges(BroadcastProbe[ScanEdgesReply]):
    """The keys of a `Scan` or of a `Sample`, each with what a `Join` by the step `onward` gives for it."""

    step: int
    start: int
    limit: int
    is_sample: bool
    onward: int
    most_neighbours: int

    def listing(self) -> Scan | Sample:
        return Sample(self.step, self.limit) if self.is_sample else Scan(self.step, self.start, self.limit)

    def check(self, info: GraphInfo) -> None:
        self.listing().check(info)
        Scan(self.onward, 0, self.most_neighbours).check(info)

    def merge(self, replies: Sequence[ScanEdgesReply]) -> ScanEdgesReply:
        keys, counts = join_fields(reply[:2] for reply in replies)
        order = (in_sample_order(keys) if self.is_sample else keys.argsort(kind="stable"))[: self.limit]
        neighbours = take_lists(*join_lists([reply.neighbours for reply in replies]), order)
        return ScanEdgesReply(keys[order], counts[order], Ragged(*neighbours))


class NamedNeighbourhoodReply(NamedTuple):
    """The fields of `FindNamesReply`, and then those of `Surroundings` for its leaders."""

    matches: Int64s
    leaders: Int32s
    stored_fields: bytes
    steps: Ragged[np.int32]
    counts: Ragged[np.int32]
    neighbours: Ragged[np.int32]

    @property
    def names(self) -> FindNamesReply:
        return FindNamesReply(*self[:3])

    def around(self, keys: Int32s) -> Surroundings | None:
        """What `Neighbourhood` would give for some keys. None unless all of them are here."""
        found, wanted = self.leaders.tolist(), keys.tolist()
        if found == wanted:
            return Surroundings(*self[3:])
        if not set(found).issuperset(wanted):
            return None
        picks: Int64s = np.array(list(map(found.index, wanted)), np.int64)
        return Surroundings._make(Ragged(*take_lists(*lists, picks)) for lists in self[3:])


@probe("named neighbourhood")
class NamedNeighbourhood(BroadcastProbe[NamedNeighbourhoodReply]):
    """`FindNames`, with the `Neighbourhood` by all steps of the entities that it puts first."""

    texts: bytes
    limit: int

    def check(self, info: GraphInfo) -> None:
        FindNames(self.texts).check(info)
        demand(self.limit >= 0, "a negative limit")

    def merge(self, replies: Sequence[NamedNeighbourhoodReply]) -> NamedNeighbourhoodReply:
        names = FindNames(self.texts).merge([reply.names for reply in replies])
        return NamedNeighbourhoodReply(
            *names, *map(join_lists, zip(*[reply[3:] for reply in replies], strict=True))
        )
