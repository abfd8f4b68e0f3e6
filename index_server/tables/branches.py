"""Answers the probes of the paper's ranking."""

import numpy as np

from gqbe_protocol.arrays import Ragged
from gqbe_protocol.branch_probes import Branches, ReadTables
from gqbe_protocol.probe import Call
from gqbe_protocol.table_probes import Join
from index_server.handlers import answers
from index_server.probing import answer_probes
from index_server.snapshot.shard import Shard
from index_server.tables.layout import Tables


@answers(ReadTables)
def _read_tables(shard: Shard, probe: ReadTables) -> Branches:
    tables = shard.arrays(Tables)
    starts, ends = tables.key_starts[probe.steps], tables.key_starts[probe.steps + 1]
    lists = [tables.keys[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    keys = Ragged(np.append(0, (ends - starts).cumsum()), np.concatenate([tables.keys[:0], *lists]))
    (joined,) = answer_probes(shard, [Join(keys.values, probe.steps.repeat(ends - starts))], Call())
    return Branches(keys, joined.neighbours)
