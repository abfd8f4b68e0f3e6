"""What happens to a request between any transport and the engine: queue, budget, logs and metrics."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import structlog

from gqbe.errors import CancelledError, Error, OverloadedError, UnavailableError
from gqbe.requests import Request
from gqbe.results import Stats
from gqbe.v1.query_pb2 import DESCRIPTOR
from gqbe_common.probes.protocol import Call, ShardSet
from gqbe_common.rpc.logs import request_id_from
from gqbe_common.rpc.status import internal_error
from gqbe_common.rpc.tracing import Trace, untraced
from gqbe_common.rpc.workers import Workers
from query_server import engine
from query_server.api import metrics
from query_server.api.memory import Memory
from query_server.cluster.reader import Budget, LargeSearchError
from query_server.cluster.router import Router

log = structlog.get_logger()

SERVICE_NAME: str = DESCRIPTOR.services_by_name["QueryService"].full_name

_SECONDS_PAST_BUDGET = 30.0
"""A request ends this long after its budget at the latest, whatever deadline its caller set."""


class Job(NamedTuple):
    """A worker converts the messages too, since a large one would hold up the loop."""

    decode: Callable[[], Request]
    encode: Callable[[Any], Any]
    budget: Budget


class Done(NamedTuple):
    encoded: Any
    stats: Stats | None
    exact: bool


def perform(current_shards: Callable[[], ShardSet], job: Job, call: Call) -> Done:
    """A worker's part."""
    try:
        result = _search(current_shards, job.decode(), call, job.budget)
        return Done(job.encode(result), getattr(result, "stats", None), getattr(result, "exact", True))
    except (Error, LargeSearchError):
        raise
    except Exception:
        raise internal_error(call) from None


def _search(current_shards: Callable[[], ShardSet], request: Request, call: Call, budget: Budget) -> Any:
    shards = current_shards()
    try:
        return engine.answer(request, shards, call, budget)
    except UnavailableError:
        # If the snapshot lost a shard under the request, it starts again on the next best.
        if current_shards().info.snapshot_id == shards.info.snapshot_id:
            raise
    return engine.answer(request, current_shards(), call, budget)


class Dispatcher:
    def __init__(
        self, workers: Workers[Job], memory: Memory, trace: Trace = untraced, router: Router | None = None
    ) -> None:
        self._router = router
        self._workers = workers
        self._memory = memory
        self._trace = trace
        metrics.PENDING.set_function(lambda: workers.pending)

    async def answer(
        self, method: str, decode: Callable[[], Request], encode: Callable[[Any], Any], call: Call
    ) -> Any:
        """The request's encoded result, or a `gqbe.Error`. Cancelling the task stops the work.

        The worker may be another process, so `decode` and `encode` must be fit to pickle.
        """
        start = time.monotonic()
        call.request_id = request_id_from(call.request_id)
        call.deadline = min(call.deadline, start + self._memory.large.seconds + _SECONDS_PAST_BUDGET)
        done, code = Done(None, None, True), CancelledError.code
        try:
            with self._trace(f"{SERVICE_NAME}/{method}", call):
                done = await self._route(Job(decode, encode, self._memory.small), call)
            code = "OK"
            return done.encoded
        except Error as error:
            code = error.code
            raise
        finally:
            # The reply goes out first.
            asyncio.get_running_loop().call_soon(_record, method, code, time.monotonic() - start, done, call)

    async def _route(self, job: Job, call: Call) -> Any:
        """A worker keeps the routes that it began with, so a request that they fail tries any newer ones."""
        if self._router:
            routes = await self._router.settled_routes()
            try:
                return await self._run(job, call)
            except UnavailableError:
                if self._router.routes is routes:
                    raise
        return await self._run(job, call)

    async def _run(self, job: Job, call: Call) -> Any:
        with suppress(LargeSearchError):
            return await self._workers.run(job, call)
        with self._workers.keeping_place():
            await self._memory.take_share(call)
        try:
            return await self._workers.run(job._replace(budget=self._memory.large), call)
        finally:
            self._memory.return_share()


def _record(method: str, code: str, seconds: float, done: Done, call: Call) -> None:
    metrics.count_request(method, code, seconds)
    if call.retries:
        metrics.RETRIES.inc(call.retries)
    facts = {"request_id": call.request_id, "method": method, "code": code, "ms": round(seconds * 1e3, 2)}
    if done.stats:
        metrics.count_search(method, done.stats, done.exact)
        facts |= {"rounds": done.stats.rounds, "exact": done.exact}
    # A line for each refusal would add to an overload.
    (log.debug if code == OverloadedError.code else log.info)("answered", **facts)
