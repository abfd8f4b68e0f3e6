"""`open` and `connect` for asyncio: `async with gqbe.aio.connect("host:port") as graph`."""

from typing import TYPE_CHECKING, Any, Unpack

from gqbe.graph import AsyncGraph
from gqbe.local import Path, open_engine
from gqbe.remote import ConnectOptions
from gqbe.requests import Request

if TYPE_CHECKING:
    from gqbe.local import LocalEngine


def open(index: Path | None = None) -> AsyncGraph:
    """Open the index in a folder, or the sample graph. Requests run on the loop's worker threads."""
    return AsyncGraph(_ThreadedEngine(open_engine(index)))


def connect(address: str, **options: Unpack[ConnectOptions]) -> AsyncGraph:
    """Like `gqbe.connect`."""
    from gqbe.remote.endpoint import Endpoint
    from gqbe.remote.transports import AsyncChannel

    return AsyncGraph(AsyncChannel(Endpoint(address, **options)))


class _ThreadedEngine:
    def __init__(self, engine: "LocalEngine") -> None:
        self._engine = engine

    async def send(self, request: Request, timeout: float | None) -> Any:
        import asyncio

        call = self._engine.new_call(timeout)
        try:
            return await asyncio.to_thread(self._engine.answer, request, call)
        finally:
            call.cancelled = True  # Cancelling a task does not stop its thread.

    async def close(self) -> None:
        self._engine.close()
