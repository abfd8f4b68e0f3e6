"""A graph to ask, in this process or on a server, with blocking or with asyncio methods."""

from collections.abc import Callable, Coroutine
from functools import wraps
from inspect import Parameter, signature
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar, cast

from gqbe import arguments, calls
from gqbe.calls import Result, Steps
from gqbe.errors import InvalidRequestError
from gqbe.requests import Request

Arguments = ParamSpec("Arguments")
Method = TypeVar("Method", bound=Callable[..., Any])


class Transport(Protocol):
    def send(self, request: Request, timeout: float | None) -> Any: ...

    def close(self) -> None: ...


class AsyncTransport(Protocol):
    async def send(self, request: Request, timeout: float | None) -> Any: ...

    async def close(self) -> None: ...


def _blocking(call: Callable[Arguments, Steps[Result]]) -> "Callable[Concatenate[Graph, Arguments], Result]":
    def method(self: "Graph", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        steps, result = call(*args, **kwargs), None
        while True:
            try:
                request, timeout = steps.send(result)
            except StopIteration as done:
                return cast(Result, done.value)
            result = _if_open(self._transport).send(request, arguments.seconds(timeout))

    return _document(method, call)


def _awaitable(
    call: Callable[Arguments, Steps[Result]],
) -> "Callable[Concatenate[AsyncGraph, Arguments], Coroutine[Any, Any, Result]]":
    async def method(self: "AsyncGraph", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        steps, result = call(*args, **kwargs), None
        while True:
            try:
                request, timeout = steps.send(result)
            except StopIteration as done:
                return cast(Result, done.value)
            result = await _if_open(self._transport).send(request, arguments.seconds(timeout))

    return _document(method, call)


def _document(method: Method, call: Callable[..., Any]) -> Method:
    """Let `help` and notebooks show the call's own parameters and result."""
    inner = signature(call)
    wraps(call)(method).__signature__ = inner.replace(  # type: ignore[attr-defined]
        parameters=[Parameter("self", Parameter.POSITIONAL_ONLY), *inner.parameters.values()],
        return_annotation=inner.return_annotation.__args__[-1],
    )
    return method


def _if_open(transport: Result | None) -> Result:
    if transport is None:
        raise InvalidRequestError("The graph is closed. Open it or connect again.")
    return transport


class Graph:
    """What `gqbe.open` and `gqbe.connect` return. Many threads may share one."""

    def __init__(self, transport: Transport) -> None:
        self._transport: Transport | None = transport

    ask = _blocking(calls.ask)
    query = _blocking(calls.query)
    table = _blocking(calls.table)
    report = _blocking(calls.report)
    run = _blocking(calls.run)
    edit = _blocking(calls.edit)
    fill = _blocking(calls.fill)
    search = _blocking(calls.search)
    relate = _blocking(calls.relate)
    lookup = _blocking(calls.lookup)
    show = _blocking(calls.show)
    info = _blocking(calls.info)
    schema = _blocking(calls.schema)
    export = _blocking(calls.export)

    def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncGraph:
    """What `gqbe.aio.open` and `gqbe.aio.connect` return. Cancelling a call stops its work."""

    def __init__(self, transport: AsyncTransport) -> None:
        self._transport: AsyncTransport | None = transport

    ask = _awaitable(calls.ask)
    query = _awaitable(calls.query)
    table = _awaitable(calls.table)
    report = _awaitable(calls.report)
    run = _awaitable(calls.run)
    edit = _awaitable(calls.edit)
    fill = _awaitable(calls.fill)
    search = _awaitable(calls.search)
    relate = _awaitable(calls.relate)
    lookup = _awaitable(calls.lookup)
    show = _awaitable(calls.show)
    info = _awaitable(calls.info)
    schema = _awaitable(calls.schema)
    export = _awaitable(calls.export)

    async def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
