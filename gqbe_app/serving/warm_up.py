"""Runs every kernel once, on the sample graph, so that no caller waits for one to compile or load.

`python -m gqbe_app.serving.warm_up` fills the cache of compiled kernels, as an image's build does.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import structlog

from gqbe.errors import UnknownNameError, UnknownWordError
from gqbe.messages import from_message, to_message
from gqbe.requests import (
    FillRequest,
    InfoRequest,
    LookupRequest,
    QueryRequest,
    Request,
    SearchRequest,
    ShowRequest,
)
from gqbe_app.sample import sample_index
from gqbe_protocol import wire
from gqbe_protocol.probe import Call, Probe, ShardSet
from index_server.service import answer_batch, probe_types
from index_server.snapshot.open import open_shard
from index_server.snapshot.shard import Shard
from query_server.engine import answer
from query_server.shards.fan_out import fan_out
from query_server.shards.reader import Budget

log = structlog.get_logger()

_YAHOO, _GOOGLE, _APPLE = ("Jerry Yang", "Yahoo!"), ("Sergey Brin", "Google"), ("Steve Jobs", "Apple")

REQUESTS: tuple[Request, ...] = (
    QueryRequest((_YAHOO,)),
    QueryRequest((_YAHOO, _GOOGLE), counter_examples=(_APPLE,), attributes=("*",)),
    QueryRequest((("Jerry Yang",), ("Sergey Brin",))),
    QueryRequest((("Jerry Yang", "Sunnyvale"),)),
    QueryRequest(((*_YAHOO, "Stanford University"),)),
    QueryRequest((_YAHOO, _GOOGLE), ranking="paper"),
    QueryRequest((("Jerry Yang", "Sunnyvale"),), ranking="paper"),
    QueryRequest((("Google",),), ranking="paper"),
    QueryRequest((("Jery Yang", "Yahoo!"),)),
    FillRequest((_YAHOO, _GOOGLE), (("Bill Gates", ""), ("", "Netflix"))),
    SearchRequest("stanford yahoo company"),
    SearchRequest("stanfrod"),
    SearchRequest(entities=("Jerry Yang", "Larry Page")),
    LookupRequest("stanfrd"),
    ShowRequest("Yahoo!"),
    InfoRequest(),
)
_PATIENT = Budget(seconds=600.0)


def warm_up() -> None:
    shards = _Rehearsal(open_shard(sample_index(), 0))
    for request in REQUESTS:
        try:
            rehearse(request, shards)
        except Exception:  # A fault in one sort of request must not keep a server from the others.
            log.exception("warm-up failed", request=repr(request))


def rehearse(request: Request, shards: ShardSet) -> None:
    with suppress(UnknownNameError, UnknownWordError):  # Suggestions have kernels too.
        to_message(answer(from_message(to_message(request)), shards, Call(), _PATIENT))


class _Rehearsal:
    """A lone shard behind everything that a probe meets in a cluster, but for the network."""

    def __init__(self, shard: Shard, copies: int = 1) -> None:
        self.info = shard.info._replace(shard_count=copies)
        self._shard = shard
        self._probe_types = probe_types()
        self._doubled = _Rehearsal(shard, 2) if copies == 1 else None

    def send(self, batches: Sequence[Sequence[Probe[Any]]], call: Call) -> list[list[Any]]:
        if self._doubled:
            fan_out(self._doubled, batches[0], call)  # For the kernels that split and merge.
        return [self._answer(batch, call) for batch in batches]

    def _answer(self, batch: Sequence[Probe[Any]], call: Call) -> list[Any]:
        probes = wire.decode_probes([wire.encode_probes(batch)], self._probe_types)
        return wire.decode_replies([answer_batch(self._shard, probes, call)], batch)


if __name__ == "__main__":
    warm_up()
