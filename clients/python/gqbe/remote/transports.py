"""Sends requests over a gRPC channel, blocking or with asyncio."""

import asyncio
import time
from typing import Any

import grpc

from gqbe.messages import from_message, from_parts, to_message
from gqbe.remote.attempts import Attempts
from gqbe.remote.endpoint import Endpoint
from gqbe.requests import QueryRequest, Request, RunRequest, TableRequest
from gqbe.v1.query_pb2 import StreamQueryRequest
from gqbe.v1.query_pb2_grpc import QueryServiceStub

_STREAM_ABOVE_K = 200
"""A stream costs more than a plain call, but spares both sides one huge message."""


class Channel:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._channel = _open_channel(grpc, endpoint)
        self._stub = QueryServiceStub(self._channel)

    def send(self, request: Request, timeout: float | None) -> Any:
        method, message = _route(request)
        attempts = Attempts(self._endpoint, timeout)
        while True:
            try:
                reply = getattr(self._stub, method)(
                    message, timeout=attempts.time_left(), metadata=self._endpoint.metadata
                )
                return from_parts(reply) if method.startswith("Stream") else from_message(reply)
            except grpc.RpcError as failure:
                time.sleep(attempts.pause_after(failure))

    def close(self) -> None:
        self._channel.close()


class AsyncChannel:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._loop: asyncio.AbstractEventLoop | None = None

    async def send(self, request: Request, timeout: float | None) -> Any:
        # A channel belongs to the loop that made it, so it is made at the first call in each.
        if self._loop is not asyncio.get_running_loop():
            self._loop = asyncio.get_running_loop()
            self._channel = _open_channel(grpc.aio, self._endpoint)
            self._stub = QueryServiceStub(self._channel)
        method, message = _route(request)
        attempts = Attempts(self._endpoint, timeout)
        while True:
            try:
                call = getattr(self._stub, method)(
                    message, timeout=attempts.time_left(), metadata=self._endpoint.metadata
                )
                if method.startswith("Stream"):
                    return await asyncio.to_thread(from_parts, [part async for part in call])
                return from_message(await call)
            except grpc.RpcError as failure:
                await asyncio.sleep(attempts.pause_after(failure))

    async def close(self) -> None:
        if self._loop is asyncio.get_running_loop():
            await self._channel.close()


def _open_channel(api: Any, endpoint: Endpoint) -> Any:
    if endpoint.credentials:
        return api.secure_channel(endpoint.target, endpoint.credentials, endpoint.options)
    return api.insecure_channel(endpoint.target, endpoint.options)


def _route(request: Request) -> tuple[str, Any]:
    """The service's method for a request, and the message to send it."""
    message = to_message(request)
    if isinstance(request, QueryRequest) and request.k > _STREAM_ABOVE_K:
        return "StreamQuery", StreamQueryRequest(request=message)
    method = type(request).__name__.removesuffix("Request")
    if isinstance(request, TableRequest | RunRequest):
        message.packed = True
        return f"Stream{method}", message
    return method, message
