"""Blocking work runs here, off the event loop and behind a bounded queue."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from gqbe.errors import OverloadedError
from gqbe_protocol.probe import Call

Result = TypeVar("Result")


class Workers:
    """Threads that one event loop hands work to."""

    def __init__(self, count: int, queue_size: int) -> None:
        self.pending = 0
        """Work that runs or waits. Abandoned work counts until it has really stopped."""
        self._capacity = count + queue_size
        self._queue: SimpleQueue[tuple[Callable[[], Any], Call, asyncio.Future[Any]]] = SimpleQueue()
        for number in range(count):
            threading.Thread(target=self._work, name=f"worker-{number}", daemon=True).start()

    async def run(self, work: Callable[[], Result], call: Call) -> Result:
        if self.pending >= self._capacity:
            raise OverloadedError("The server is overloaded. Try again in a moment.")
        self.pending += 1
        outcome: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._queue.put((work, call, outcome))
        try:
            return await outcome
        except asyncio.CancelledError:
            call.cancelled = True
            raise
        finally:
            del outcome  # An error's traceback holds this frame, so the two would wait for the collector.

    def _work(self) -> None:
        while True:
            self._do(*self._queue.get())

    def _do(self, work: Callable[[], Any], call: Call, outcome: asyncio.Future[Any]) -> None:
        try:
            call.check()
            self._report(outcome, outcome.set_result, work())
        except Exception as error:
            self._report(outcome, outcome.set_exception, error)

    def _report(self, outcome: asyncio.Future[Any], settle: Callable[[Any], None], value: Any) -> None:
        with suppress(RuntimeError):  # The server has stopped, and its loop is closed.
            outcome.get_loop().call_soon_threadsafe(self._finish, outcome, settle, value)

    def _finish(self, outcome: asyncio.Future[Any], settle: Callable[[Any], None], value: Any) -> None:
        self.pending -= 1
        if not outcome.cancelled():
            settle(value)
