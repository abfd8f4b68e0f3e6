"""Finds the index servers behind some addresses, and notices when they come and go."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing
from functools import partial

import grpc
import structlog

from gqbe.errors import Error
from gqbe.v1.index_pb2 import WatchRequest
from gqbe.v1.index_pb2_grpc import IndexServiceStub
from gqbe_common.rpc.address import Address
from gqbe_common.rpc.security import ClientSecurity
from query_server.cluster.replica import Replica
from query_server.cluster.stream import StreamEndedError, open_channel

log = structlog.get_logger()

_RESOLVE_SECONDS = 1.0
_RETRY_SECONDS = 0.2


class Discovery:
    def __init__(
        self,
        security: ClientSecurity,
        on_found: Callable[[Replica], Awaitable[None]],
        on_lost: Callable[[Replica], Awaitable[None]],
    ) -> None:
        self._security = security
        self._on_found = on_found
        self._on_lost = on_lost

    async def follow(self, name: Address, tried_all: asyncio.Event) -> None:
        """Watch every address that a name has, until cancelled. Say when each has been tried once."""
        listed: set[Address] = set()
        watched: set[Address] = set()
        untried: set[Address] = set()

        def tried(address: Address) -> None:
            untried.discard(address)
            if not untried:
                tried_all.set()

        async def watch(address: Address) -> None:
            """A server that answers is kept even when its name is gone, so a DNS outage harms nothing."""
            trouble = None
            while address in listed:
                trouble = await self._watch(address, name.host, partial(tried, address), trouble)
                tried(address)
                await asyncio.sleep(_RETRY_SECONDS)
            watched.remove(address)

        async with asyncio.TaskGroup() as watchers:
            while True:
                listed = await asyncio.to_thread(name.resolve)
                for address in listed - watched:
                    watched.add(address)
                    untried.add(address)
                    watchers.create_task(watch(address))
                if not untried:
                    tried_all.set()
                await asyncio.sleep(_RESOLVE_SECONDS)

    async def _watch(
        self, address: Address, host: str, on_use: Callable[[], None], logged: grpc.StatusCode | None
    ) -> grpc.StatusCode | None:
        """Use a server for as long as it answers. Return why it did not, which is logged if that is news."""
        async with open_channel(grpc.aio, address, host, self._security) as channel:
            watch = IndexServiceStub(channel).Watch(WatchRequest(), metadata=self._security.metadata)
            try:
                async for holding in watch:
                    logged = None
                    replica = Replica(address, host, holding, self._security)
                    with closing(replica):
                        await self._on_found(replica)
                        try:
                            on_use()
                            await watch.code()
                        finally:
                            await self._on_lost(replica)
            except grpc.aio.AioRpcError as error:
                if error.code() != logged:
                    log.warning("index server unreachable", address=str(address), why=error.details())
                return error.code()
            except (Error, StreamEndedError) as error:
                log.warning("index server unusable", address=str(address), why=str(error))
                await asyncio.sleep(_RESOLVE_SECONDS)
        return None
