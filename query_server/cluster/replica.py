"""One live index server, and the streams that are open to it."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import grpc

from gqbe.errors import Error
from gqbe.v1.index_pb2 import ProbeRequest, ProbeResponse, WatchResponse
from gqbe_common.probes import wire
from gqbe_common.probes.protocol import Call, Probe
from gqbe_common.rpc.address import Address
from gqbe_common.rpc.security import ClientSecurity
from query_server.cluster.stream import Stream, open_channel

_METHOD = "/gqbe.v1.IndexService/Probe"
_PATROL_SECONDS = 0.05
_FIRST_PACE, _WEIGHT_OF_A_ROUND = 0.001, 0.2

_rounds_under_way: dict[Stream, Call] = {}


class Replica:
    """Safe in many threads: a round takes a stream for itself, and returns it for the next."""

    def __init__(self, address: Address, host: str, holding: WatchResponse, security: ClientSecurity) -> None:
        self._recipe = address, host, holding, security
        self.address = address
        self.snapshot_id = holding.snapshot_id
        self.shard = holding.shard
        self.serving_since = holding.serving_since
        self.built_at = holding.built_at
        self.busy: dict[Stream, float] = {}
        """When each round under way began."""
        self.pace = _FIRST_PACE
        """The seconds that its recent rounds took."""
        self._idle: list[Stream] = []
        self._channel = open_channel(grpc, address, host, security)
        self._security = security
        self._closed = False
        _start_patrol()

    def __reduce__(self) -> tuple[Any, ...]:
        """In another process it connects anew."""
        return Replica, self._recipe

    def begin(self, probes: Sequence[Probe[Any]], call: Call, *, on_new_stream: bool = False) -> Stream:
        """Send a batch. The stream must go to `finish` or to `abandon`."""
        batch = wire.encode_probes(probes)
        call.bytes_moved += len(batch)
        try:
            stream = self._open_stream() if on_new_stream else self._idle.pop()
        except IndexError:
            stream = self._open_stream()
        self.busy[stream] = time.monotonic()
        _rounds_under_way[stream] = call
        for chunk, more in wire.cut_into_chunks(batch):
            stream.send(self._request(chunk, more, call))
        return stream

    def finish(self, stream: Stream, probes: Sequence[Probe[Any]], call: Call) -> list[Any]:
        chunks: list[bytes] = []
        more = True
        try:
            while more:
                response = ProbeResponse.FromString(stream.receive())
                chunks.append(response.chunk)
                more = response.more
        except BaseException:
            self.abandon(stream)
            raise
        self._end_round(stream)
        self._idle.append(stream)
        if self._closed:
            self.drop_idle_streams()
        call.bytes_moved += sum(map(len, chunks))
        return wire.decode_replies(chunks, probes)

    def abandon(self, stream: Stream) -> None:
        self._end_round(stream)
        stream.close()

    def drop_idle_streams(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def close(self) -> None:
        """Rounds under way fail, and are repeated elsewhere."""
        self._closed = True
        self._channel.close()
        self.drop_idle_streams()

    def _end_round(self, stream: Stream) -> None:
        self.pace += _WEIGHT_OF_A_ROUND * (time.monotonic() - self.busy.pop(stream) - self.pace)
        del _rounds_under_way[stream]

    def _open_stream(self) -> Stream:
        return Stream(self._channel, _METHOD, self._security.metadata)

    def _request(self, chunk: bytes, more: bool, call: Call) -> bytes:
        request = ProbeRequest(
            chunk=chunk,
            more=more,
            snapshot_id=self.snapshot_id,
            shard=self.shard,
            request_id=call.request_id,
            timeout_seconds=max(call.deadline - time.monotonic(), 1e-9),
        )
        if call.metadata:
            request.trace_context.update(call.metadata)
        return request.SerializeToString()


@cache
def _start_patrol() -> None:
    threading.Thread(target=_cancel_unwanted_rounds, name="patrol", daemon=True).start()


def _cancel_unwanted_rounds() -> None:
    """Wake the threads whose callers have left. The cancellation also reaches the shard."""
    while True:
        time.sleep(_PATROL_SECONDS)
        for stream, call in _rounds_under_way.copy().items():
            try:
                call.check()
            except Error:
                stream.close()
