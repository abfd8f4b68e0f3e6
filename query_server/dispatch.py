"""What happens to a request between any transport and the engine: queue, budget, logs and metrics."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, TypeVar

import structlog

from gqbe.errors import CancelledError, Error, OverloadedError, UnavailableError
from gqbe.requests import Request
from gqbe_protocol.probe import Call, ShardSet
from gqbe_serving.logs import request_id_from
from gqbe_serving.status import internal_error
from gqbe_serving.tracing import Trace, untraced
from gqbe_serving.workers import Workers
from query_server import engine, metrics
from query_server.shards.reader import Budget

log = structlog.get_logger()

Encoded = TypeVar("Encoded")

_SECONDS_PAST_BUDGET = 30.0
"""A request ends this long after its budget at the latest, whatever deadline its caller set."""


class Dispatcher:
    def __init__(
        self,
        current_shards: Callable[[], ShardSet],
        workers: Workers,
        budget: Budget,
        trace: Trace = untraced,
    ) -> None:
        self._current_shards = current_shards
        self._workers = workers
        self._budget = budget
        self._trace = trace
        metrics.PENDING.set_function(lambda: workers.pending)

    async def answer(self, request: Request, call: Call) -> Any:
        """The request's result, or a `gqbe.Error`. Cancelling the task stops the work."""
        method = type(request).__name__.removesuffix("Request")
        return await self.answer_encoded(method, lambda: request, lambda result: result, call)

    async def answer_encoded(
        self, method: str, decode: Callable[[], Request], encode: Callable[[Any], Encoded], call: Call
    ) -> Encoded:
        """As `answer`, with the conversions in the worker too: large messages would hold the loop."""
        start = time.monotonic()
        call.request_id = request_id_from(call.request_id)
        call.deadline = min(call.deadline, start + self._budget.seconds + _SECONDS_PAST_BUDGET)
        result, code = None, CancelledError.code

        def work() -> Encoded:
            nonlocal result
            try:
                with self._trace(method, call):
                    result = self._search(decode(), call)
                    return encode(result)
            except Error:
                raise
            except Exception:
                raise internal_error(call) from None

        try:
            encoded = await self._workers.run(work, call)
            code = "OK"
            return encoded
        except Error as error:
            code = error.code
            raise
        finally:
            # The reply goes out first.
            asyncio.get_running_loop().call_soon(
                _record, method, code, time.monotonic() - start, result, call
            )

    def _search(self, request: Request, call: Call) -> Any:
        shards = self._current_shards()
        try:
            return engine.answer(request, shards, call, self._budget)
        except UnavailableError:
            # If the snapshot was retired under the request, it starts again on the one that took over.
            if self._current_shards() is shards:
                raise
        return engine.answer(request, self._current_shards(), call, self._budget)


def _record(method: str, code: str, seconds: float, result: Any, call: Call) -> None:
    metrics.count_request(method, code, seconds)
    facts = {"request_id": call.request_id, "method": method, "code": code, "ms": round(seconds * 1e3, 2)}
    if hasattr(result, "stats"):
        metrics.count_search(method, result.stats, result.exact)
        facts |= {"rounds": result.stats.rounds, "exact": result.exact}
    # A line for each refusal would add to an overload.
    (log.debug if code == OverloadedError.code else log.info)("answered", **facts)
