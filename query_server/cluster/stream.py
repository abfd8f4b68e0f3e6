"""The connection to an index server, and a two-way gRPC stream that carries one round after another."""

from collections.abc import Sequence
from queue import SimpleQueue
from typing import Any

import grpc
from google.rpc.status_pb2 import Status

from gqbe_common.rpc.address import Address
from gqbe_common.rpc.security import ClientSecurity

_OPTIONS = (
    # gRPC's core answers pings however busy Python is, so a missed one means a frozen or lost server.
    ("grpc.keepalive_time_ms", 500),
    ("grpc.keepalive_timeout_ms", 2000),
    ("grpc.http2.ping_timeout_ms", 2000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.keepalive_permit_without_calls", 1),
    # The first is in truth the time allowed for connecting. The backoff would grow to two minutes.
    ("grpc.min_reconnect_backoff_ms", 2000),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 400),
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),
)


def open_channel(api: Any, address: Address, host: str, security: ClientSecurity) -> Any:
    """`api` is `grpc` or `grpc.aio`. `host` is the name that led to the address."""
    target = f"ipv{6 if ':' in address.host else 4}:{address}"
    if not security.tls_files:
        return api.insecure_channel(target, _OPTIONS)
    name = ("grpc.ssl_target_name_override", security.server_name or host)
    return api.secure_channel(target, grpc.ssl_channel_credentials(*security.tls_files), (*_OPTIONS, name))


class StreamEndedError(Exception):
    def __init__(self, status: Any) -> None:
        super().__init__(status.message)
        self.status = status
        """A `google.rpc.Status`. It has details only if the server's own code gave it."""


class Stream:
    """One thread at a time may use it, and any thread may close it."""

    def __init__(self, channel: grpc.Channel, method: str, metadata: Sequence[tuple[str, str]]) -> None:
        self._outgoing: SimpleQueue[bytes | None] = SimpleQueue()
        try:
            open_call: Any = channel.stream_stream(method)
            self._call = open_call(iter(self._outgoing.get, None), metadata=metadata)
        except ValueError:
            raise _ended(grpc.StatusCode.UNAVAILABLE, "The channel is closed.") from None

    def send(self, message: bytes) -> None:
        """It does not wait, so that all shards work on a round at once."""
        self._outgoing.put(message)

    def receive(self) -> bytes:
        try:
            message: bytes = next(self._call)
        except (StopIteration, ValueError):
            raise _ended(grpc.StatusCode.UNAVAILABLE, "The stream is closed.") from None
        except grpc.RpcError:
            if details := dict(self._call.trailing_metadata() or ()).get("grpc-status-details-bin"):
                raise StreamEndedError(Status.FromString(details)) from None
            raise _ended(self._call.code(), self._call.details()) from None
        return message

    def close(self) -> None:
        """Cancel the round under way, also on the shard."""
        self._call.cancel()
        self._outgoing.put(None)


def _ended(code: grpc.StatusCode, message: str) -> StreamEndedError:
    return StreamEndedError(Status(code=code.value[0], message=message))
