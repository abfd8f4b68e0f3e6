"""Answers the probes that find nodes and read their edges, from the handlers of each half."""

import numpy as np

from gqbe_common.probes.adjacency import Join, Neighbourhood
from gqbe_common.probes.names import FindNames
from gqbe_common.probes.seeds import NamedNeighbourhood, NamedNeighbourhoodReply, ScanEdges, ScanEdgesReply
from index_server.store.handlers import answers
from index_server.store.probing import answer_probe
from index_server.store.snapshot.shard import Shard


@answers(ScanEdges)
def _scan_edges(shard: Shard, probe: ScanEdges) -> ScanEdgesReply:
    keys = answer_probe(shard, probe.listing()).keys
    steps = np.full(len(keys), probe.onward, np.int32)
    return ScanEdgesReply(keys, *answer_probe(shard, Join(keys, steps, probe.most_neighbours)))


@answers(NamedNeighbourhood)
def _named_neighbourhood(shard: Shard, probe: NamedNeighbourhood) -> NamedNeighbourhoodReply:
    names = answer_probe(shard, FindNames(probe.texts))
    around = answer_probe(shard, Neighbourhood(names.leaders, len(shard.info.step_keys), probe.limit))
    return NamedNeighbourhoodReply(*names, *around)
