"""Answers probes from the shards that this process holds."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from gqbe_protocol.graph import GraphInfo
from gqbe_protocol.probe import Call, Describe, Probe
from index_server.handlers import HANDLERS, answers
from index_server.snapshot.shard import Shard

# The module that answers each module of probes. It is loaded by the first of them to arrive.
HANDLER_MODULES = {
    "gqbe_protocol.table_probes": "index_server.tables.joins",
    "gqbe_protocol.feature_probes": "index_server.tables.features",
    "gqbe_protocol.branch_probes": "index_server.tables.branches",
    "gqbe_protocol.name_probes": "index_server.names.handlers",
    "gqbe_protocol.keyword_probes": "index_server.keywords.handlers",
}


def answer_probes(shard: Shard, probes: Sequence[Probe[Any]], call: Call) -> list[Any]:
    replies = []
    for probe in probes:
        call.check()
        if type(probe) not in HANDLERS:
            import_module(HANDLER_MODULES[type(probe).__module__])
        replies.append(HANDLERS[type(probe)](shard, probe))
    return replies


@answers(Describe)
def _describe(shard: Shard, probe: Describe) -> GraphInfo:
    return shard.info


class LocalShards:
    """A `ShardSet` in this process."""

    def __init__(self, shards: Sequence[Shard]) -> None:
        self._shards = shards

    @property
    def info(self) -> GraphInfo:
        return self._shards[0].info

    def send(self, batches: Sequence[Sequence[Probe[Any]]], call: Call) -> list[list[Any]]:
        return [answer_probes(shard, batch, call) for shard, batch in zip(self._shards, batches, strict=True)]
