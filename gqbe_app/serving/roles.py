"""The three ways to run a server."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import structlog

from gqbe_app.sample import sample_index
from gqbe_app.serving.folder import IndexFolder, loaded
from gqbe_app.serving.options import HopOptions, SearchOptions, ServerOptions
from gqbe_app.serving.process import ServerProcess
from gqbe_common.kernels.interpreting import interpret
from gqbe_common.kernels.registry import registry
from gqbe_common.machine import usable_bytes, usable_cores
from gqbe_common.rpc.address import Address
from gqbe_common.rpc.health import Health
from gqbe_common.rpc.processes import Processes
from gqbe_common.rpc.security import ClientSecurity, read_tokens
from gqbe_common.rpc.tracing import Trace
from gqbe_common.rpc.workers import Perform, Threads, Workers
from index_server import service as index_service
from index_server.store.probing import LocalShards
from index_server.store.snapshot.open import open_shard
from query_server.api.dispatch import SERVICE_NAME, Dispatcher, Job, perform
from query_server.api.memory import Memory
from query_server.api.service import query_service
from query_server.cluster.reader import Budget
from query_server.cluster.router import Router

log = structlog.get_logger()

_WARM_FORK_SERVER = "gqbe_app.serving.fork_server"
_FIRST_START = "The first start after installing compiles, for up to a minute."
_LEAST_WORKERS = 8
"""So that a few slow requests hold up no quick ones."""
_MOST_WORKERS = 64
_BYTES_A_SERVER, _BYTES_A_WORKER = 300 * 10**6, 50 * 10**6


def run_index_server(index: Path, number: int, options: ServerOptions) -> None:
    process = ServerProcess("gqbe-index-server", index_service.SERVICE_NAME, options)
    shard = loaded(open_shard(index, number))
    log.info("warming up", note=_FIRST_START)
    _warm_up_here()

    async def main(trace: Trace) -> None:
        service = index_service.IndexService(
            shard, _worker_count(options), options.queue, trace, process.security
        )
        await process.health.set_ready(True)
        await process.serve(service.as_grpc())

    process.run(main)


def run_query_server(hop: HopOptions, options: ServerOptions, search: SearchOptions) -> None:
    process = ServerProcess("gqbe-query-server", SERVICE_NAME, options)
    serve_queries = _query_server(process, options, search)
    hop_tokens = partial(read_tokens, hop.index_token_file, "GQBE_INDEX_TOKEN")
    security = ClientSecurity(
        ca=hop.index_ca,
        certificate=hop.index_cert,
        key=hop.index_key,
        server_name=hop.index_name,
        tokens=hop_tokens(),
        insecure=options.insecure,
    )
    process.reloaders += [lambda: security.set_tokens(hop_tokens()), security.load_certificates]
    names = [Address.parse(text) for text in hop.index_server]
    for name in names:
        security.check_exposure(name)
    readiness = _Readiness(process.health, "shards", "workers")
    router = Router(security, partial(readiness.note, "shards"), hop.snapshot)
    workers = _warm_workers(partial(perform, router.routes.current), options)

    def reroute() -> None:
        workers.renew(partial(perform, router.routes.current))

    router.on_change = reroute
    process.reloaders.append(reroute)  # Workers have copies of the tokens and certificates.

    async def main(trace: Trace) -> None:
        async with workers.running(partial(readiness.note, "workers")), router.following(names):
            await serve_queries(workers, trace, router)

    process.run(main)


def run_both(index: Path | None, options: ServerOptions, search: SearchOptions) -> None:
    process = ServerProcess("gqbe", SERVICE_NAME, options)
    serve_queries = _query_server(process, options, search)
    folder = IndexFolder(index or sample_index())

    def search_here() -> Perform[Job]:
        return partial(perform, partial(LocalShards, folder.shards))

    workers = _warm_workers(search_here(), options)

    async def main(trace: Trace) -> None:
        async with workers.running(process.health.set_ready):
            following = asyncio.create_task(folder.follow(lambda: workers.renew(search_here())))
            await serve_queries(workers, trace, None)
            following.cancel()

    process.run(main)


class _Readiness:
    """A server is ready while all its parts are."""

    def __init__(self, health: Health, *parts: str) -> None:
        self._health = health
        self._parts = dict.fromkeys(parts, False)

    async def note(self, part: str, is_ready: bool) -> None:
        self._parts[part] = is_ready
        await self._health.set_ready(all(self._parts.values()))


def _worker_count(options: ServerOptions) -> int:
    """Two for each core, since a worker also waits for shards or for its next job."""
    wanted = min(max(2 * usable_cores(), _LEAST_WORKERS), _MOST_WORKERS)
    return options.workers or max(1, min(wanted, (usable_bytes() - _BYTES_A_SERVER) // _BYTES_A_WORKER))


def _warm_workers(work: Perform[Job], options: ServerOptions) -> Workers[Job]:
    log.info("warming up", note=_FIRST_START)
    if sys.platform != "linux":  # Elsewhere, system libraries may not survive a fork.
        _warm_up_here()
        return Threads(work, _worker_count(options), options.queue)
    # This process runs a few small kernels, to compare snapshots, and need not hold numba for them.
    registry.stand_in = lambda kernel, arguments: interpret(kernel, arguments)[0]
    return Processes(work, _worker_count(options), options.queue, [_WARM_FORK_SERVER])


def _warm_up_here() -> None:
    from gqbe_app.serving.warm_up import warm_up  # It loads numba.

    warm_up()


def _query_server(
    process: ServerProcess, server: ServerOptions, options: SearchOptions
) -> Callable[[Workers[Job], Trace, Router | None], Awaitable[None]]:
    """Checks the options now, and serves later."""
    http = process.guarded(options.http) if options.http else None
    budget = Budget(options.budget_seconds, options.budget_rows)
    memory = Memory(budget, options.budget_megabytes << 20, _worker_count(server))

    async def serve_queries(workers: Workers[Job], trace: Trace, router: Router | None) -> None:
        dispatcher, others = Dispatcher(workers, memory, trace, router), []
        if http:
            from query_server.api.web.app import PageSettings, serve_http  # aiohttp is slow to import.

            settings = PageSettings(process.guarded(server.listen).port, budget.seconds)
            sites = options.allow_origin or ()
            others.append(serve_http(dispatcher, str(http), process.security, server.grace, settings, sites))
        await process.serve(query_service(dispatcher), others)

    return serve_queries
