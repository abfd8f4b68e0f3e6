"""Answers the probe that reads whole labels."""

import numpy as np

from gqbe_common.kernels.arrays import Ragged, int32s
from gqbe_common.probes.adjacency import UNLIMITED
from gqbe_common.probes.branches import ReadTables, ReadTablesReply
from index_server.store.adjacency.edges import edges_of
from index_server.store.adjacency.joins import keys_of, read_neighbours
from index_server.store.handlers import answers
from index_server.store.snapshot.shard import Shard


@answers(ReadTables)
def _read_tables(shard: Shard, probe: ReadTables) -> ReadTablesReply:
    lists = [int32s([]), *(keys_of(shard, step, 0, UNLIMITED) for step in probe.steps.tolist())]
    keys, counts = np.concatenate(lists), np.array(list(map(len, lists)))
    _, starts, neighbours = read_neighbours(
        edges_of(shard), shard.count, keys, probe.steps.repeat(counts[1:]), 0, UNLIMITED
    )
    return ReadTablesReply(Ragged(counts.cumsum(), keys), Ragged(starts, neighbours))
