"""Sorts the index servers by snapshot and shard, and gives each new query its shards."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress

import structlog
from prometheus_client import Gauge

from gqbe.errors import Error
from gqbe_common.graph import GraphInfo
from gqbe_common.probes.protocol import Call, Describe
from gqbe_common.rpc.address import Address
from gqbe_common.rpc.security import ClientSecurity
from query_server.cluster.discovery import Discovery
from query_server.cluster.remote import RemoteShards, no_replica
from query_server.cluster.replica import Replica
from query_server.cluster.routes import Routes
from query_server.cluster.selection import Selection

log = structlog.get_logger()

_LOOK_SECONDS = 2.5
_LATECOMER_SECONDS = 1.0
_DESCRIBE_SECONDS = 10.0

_REPLICAS = Gauge("gqbe_shard_replicas", "Live replicas of each shard.", ["snapshot", "shard"])
_LIVE_SNAPSHOT = Gauge("gqbe_snapshot_live", "1 for the snapshot that new queries read.", ["snapshot"])


class Router:
    """It lives on the event loop. Workers get its `routes`."""

    def __init__(
        self,
        security: ClientSecurity,
        on_readiness: Callable[[bool], Awaitable[None]],
        pinned_id: str | None = None,
    ) -> None:
        self._discovery = Discovery(security, self._add, self._remove)
        self._selection = Selection(pinned_id)
        self._on_readiness = on_readiness
        self._snapshots: dict[str, RemoteShards] = {}
        self._selecting = asyncio.Lock()
        self._has_looked_around = False
        self._was_ready = asyncio.Event()
        self._published: object = None
        self.routes = Routes(why_none=self._why_none())
        self.on_change: Callable[[], None] = lambda: None
        """Called when `routes` has been replaced."""

    async def settled_routes(self) -> Routes:
        """Waits a little at first: servers that start together find each other after they listen."""
        if not self._was_ready.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(
                    _LATECOMER_SECONDS + (0 if self._has_looked_around else _LOOK_SECONDS)
                ):
                    await self._was_ready.wait()
        return self.routes

    def _why_none(self) -> str:
        known, pinned = self._snapshots, self._selection.pinned_id
        if pinned and pinned not in known:
            return (
                f"No index server holds snapshot {pinned}, which the query server's --snapshot names. "
                f"They hold: {', '.join(known) or 'none'}."
            )
        if known:
            shards = known[pinned] if pinned else min(known.values(), key=lambda s: len(s.missing_shards))
            return str(no_replica(shards.missing_shards, shards.info.snapshot_id))
        return (
            "No index server answers for shard 0 or any other. Start them; the query server's log says "
            "why it cannot reach each."
        )

    @asynccontextmanager
    async def following(self, names: Sequence[Address]) -> AsyncIterator[None]:
        tried = {name: asyncio.Event() for name in names}
        try:
            async with asyncio.TaskGroup() as group:
                jobs = [self._discovery.follow(name, event) for name, event in tried.items()]
                jobs.append(self._select_first(tried.values()))
                tasks = [group.create_task(job) for job in jobs]
                yield
                for task in tasks:
                    task.cancel()
        except* Error as errors:
            raise errors.exceptions[0] from None

    async def _select_first(self, tried: Iterable[asyncio.Event]) -> None:
        """Hear from every server before the first choice, or the quickest to answer would decide it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_LOOK_SECONDS):
                for event in tried:
                    await event.wait()
        self._has_looked_around = True
        await self._select()
        while True:
            await asyncio.sleep(_LATECOMER_SECONDS)
            if self._selection.undecided:
                await self._select()

    async def _add(self, replica: Replica) -> None:
        # Each replica is asked, which also shows that it speaks this release's protocol.
        info = await asyncio.to_thread(_describe, replica)
        self._snapshots.setdefault(replica.snapshot_id, RemoteShards(info)).add(replica)
        await self._note("index server found", replica)

    async def _remove(self, replica: Replica) -> None:
        self._snapshots[replica.snapshot_id].remove(replica)
        await self._note("index server lost", replica)

    async def _note(self, event: str, replica: Replica) -> None:
        if self._has_looked_around:
            await self._select()
        log.info(event, address=str(replica.address), snapshot=replica.snapshot_id, shard=replica.shard)

    async def _select(self) -> None:
        async with self._selecting:
            await self._selection.update(
                [each for each in self._snapshots.values() if not each.missing_shards]
            )
            if live := self._selection.live:
                self._was_ready.set()
            self._snapshots = {
                name: shards
                for name, shards in self._snapshots.items()
                if any(shards.replicas) or shards is live
            }
            self._publish_routes()
            self._publish_metrics()
            await self._on_readiness(bool(self._selection.ranked))

    def _publish_routes(self) -> None:
        live = self._selection.live
        routes = Routes(self._selection.ranked, live, "" if live else self._why_none())
        state = routes, [tuple(shards.replicas) for shards in (*routes.ranked, live) if shards]
        if state != self._published:
            self.routes, self._published = routes, state
            self.on_change()

    def _publish_metrics(self) -> None:
        _REPLICAS.clear()
        _LIVE_SNAPSHOT.clear()
        for name, shards in self._snapshots.items():
            _LIVE_SNAPSHOT.labels(name).set(shards is self._selection.live)
            for shard, replicas in enumerate(shards.replicas):
                _REPLICAS.labels(name, shard).set(len(replicas))


def _describe(replica: Replica) -> GraphInfo:
    probes, call = [Describe()], Call("describe", time.monotonic() + _DESCRIBE_SECONDS)
    info: GraphInfo = replica.finish(replica.begin(probes, call), probes, call)[0]
    return info
