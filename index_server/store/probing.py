"""Answers probes from the shards that this process holds."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from gqbe_common.graph import GraphInfo
from gqbe_common.probes.protocol import Call, Describe, Probe
from index_server.store.handlers import HANDLERS, answers
from index_server.store.snapshot.shard import Shard

# The module that answers each module of probes. It is loaded by the first of them to arrive.
HANDLER_MODULES = {
    "gqbe_common.probes.adjacency": "index_server.store.adjacency.joins",
    "gqbe_common.probes.features": "index_server.store.adjacency.features",
    "gqbe_common.probes.branches": "index_server.store.adjacency.branches",
    "gqbe_common.probes.columns": "index_server.store.scanning",
    "gqbe_common.probes.seeds": "index_server.store.seeds",
    "gqbe_common.probes.values": "index_server.store.values.handlers",
    "gqbe_common.probes.names": "index_server.store.names.handlers",
    "gqbe_common.probes.postings": "index_server.store.postings.handlers",
    "gqbe_common.probes.keywords": "index_server.store.postings.handlers",
}


def answer_probes(shard: Shard, probes: Sequence[Probe[Any]], call: Call) -> list[Any]:
    replies = []
    for probe in probes:
        call.check()
        replies.append(answer_probe(shard, probe))
    return replies


def answer_probe(shard: Shard, probe: Probe[Any]) -> Any:
    if type(probe) not in HANDLERS:
        import_module(HANDLER_MODULES[type(probe).__module__])
    return HANDLERS[type(probe)](shard, probe)


@answers(Describe)
def _describe(shard: Shard, probe: Describe) -> GraphInfo:
    return shard.info


class LocalShards:
    """A `ShardSet` in this process."""

    def __init__(self, shards: Sequence[Shard]) -> None:
        self._shards = shards
        self.built_at = shards[0].built_at

    @property
    def info(self) -> GraphInfo:
        return self._shards[0].info

    def send(self, batches: Sequence[Sequence[Probe[Any]]], call: Call) -> list[list[Any]]:
        return [answer_probes(shard, batch, call) for shard, batch in zip(self._shards, batches, strict=True)]
