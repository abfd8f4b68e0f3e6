"""The router and the index service over real sockets, with a probe whose pace the tests control."""

import asyncio
import threading
import time
from contextlib import AsyncExitStack, asynccontextmanager

import numpy as np
import pytest

from gqbe import errors
from gqbe.requests import LookupRequest, QueryRequest
from gqbe_common.kernels.arrays import int32s
from gqbe_common.probes.adjacency import Join, Keys
from gqbe_common.probes.protocol import BroadcastProbe, Call, probe
from gqbe_common.rpc.address import Address
from gqbe_common.rpc.health import Health
from gqbe_common.rpc.security import ClientSecurity, ServerSecurity
from gqbe_common.rpc.server import serve_grpc
from gqbe_common.rpc.tracing import untraced
from index_server.pacing import QUICK_SECONDS, Pacing
from index_server.service import SERVICE_NAME, IndexService
from index_server.store.handlers import HANDLERS
from index_server.store.probing import LocalShards
from index_server.store.snapshot.open import open_shard, open_snapshot
from query_server.api.dispatch import Job, perform
from query_server.cluster.reader import Budget
from query_server.cluster.router import Router


@probe("pause")
class Pause(BroadcastProbe[Keys]):
    seconds: float
    padding: bytes = b""


LONG_BATCH = [Pause(0.01, bytes(100))] * 3000


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The thread that answered each `Pause` so far."""
    threads = []

    def pause(shard, probe):
        threads.append(threading.current_thread())
        time.sleep(probe.seconds)
        return Keys(int32s([]))

    monkeypatch.setitem(HANDLERS, Pause, pause)
    return threads


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


class IndexServer:
    def __init__(self, index, shard):
        self.shard = open_shard(index, shard)
        self.service = IndexService(self.shard, 1, 0, untraced, ServerSecurity())
        self.workers = self.service.workers


@asynccontextmanager
async def routing(*servers):
    """A router that has found all these index servers."""
    async with AsyncExitStack() as stack:
        health, anywhere = Health(SERVICE_NAME), Address("127.0.0.1", 0)
        listeners = [
            serve_grpc(each.service.as_grpc(), health, anywhere, ServerSecurity(), 0) for each in servers
        ]
        addresses = [await stack.enter_async_context(listener) for listener in listeners]
        readiness = []

        async def note(ready):
            readiness.append(ready)

        router = Router(ClientSecurity(), note)
        async with router.following([address._replace(host="localhost") for address in addresses]):
            await until(lambda: readiness)
            router.readiness = readiness
            yield router


@pytest.fixture
def servers(index):
    return [IndexServer(index, 0), IndexServer(index, 1)]


def performed(current_shards, request, budget):
    return perform(current_shards, Job(lambda: request, lambda result: result, budget), Call()).encoded


def send(router, batch, call):
    return asyncio.create_task(asyncio.to_thread(router.routes.current().send, [batch, []], call))


async def test_probes_and_replies_larger_than_a_message_cross_in_chunks(index, servers):
    probe, call = Join(np.zeros(700_000, np.int32), np.arange(700_000, dtype=np.int32) % 20, limit=2), Call()
    async with routing(*servers) as router:
        replies = await send(router, [probe], call)
    np.testing.assert_equal(replies, LocalShards(open_snapshot(index)).send([[probe], []], Call()))
    assert call.bytes_moved > 3 * 4 * 2**20


async def test_cancelling_stops_the_work_on_the_shard(servers, pauses):
    async with routing(*servers) as router:
        sending = send(router, LONG_BATCH, call := Call())
        await until(lambda: pauses)
        call.cancelled = True
        with pytest.raises(errors.CancelledError):
            await sending
        await until(lambda: servers[0].workers.pending == 0)
        assert len(pauses) < len(LONG_BATCH) / 2


async def test_a_deadline_stops_the_work_on_the_shard(servers, pauses):
    async with routing(*servers) as router:
        with pytest.raises(errors.DeadlineExceededError):
            await send(router, LONG_BATCH, Call(deadline=time.monotonic() + 0.5))
        await until(lambda: servers[0].workers.pending == 0)
        assert len(pauses) <= 50


async def test_a_slow_batch_holds_up_no_quick_one_and_a_full_shard_says_so(servers, pauses):
    async with routing(*servers) as router:
        slow = send(router, LONG_BATCH, call := Call())
        await until(lambda: pauses)
        assert await send(router, [Pause(0)], Call())
        with pytest.raises(errors.OverloadedError, match="Shard 0"):
            await send(router, LONG_BATCH, Call())
        assert not slow.done()
        call.cancelled = True
        await asyncio.gather(slow, return_exceptions=True)


async def test_a_kind_of_probe_that_was_slow_leaves_the_event_loop(servers, pauses):
    async with routing(*servers) as router:
        await send(router, [Pause(0.1)], Call())
        await send(router, [Pause(0)], Call())
    assert [thread is threading.current_thread() for thread in pauses] == [True, False]


def test_only_a_slow_kind_is_kept_off_the_loop():
    pacing = Pacing()
    pacing.record([Join], QUICK_SECONDS / 2)
    pacing.record([Pause], 1.0)
    assert pacing.expects_quick([Join])
    assert not pacing.expects_quick([Join, Pause])


async def test_a_refused_probe_is_not_repeated_and_harms_no_other(servers):
    async with routing(*servers) as router:
        with pytest.raises(errors.InvalidRequestError, match="another shard"):
            await send(router, [Join(int32s([1]), int32s([0]))], Call())
        with pytest.raises(errors.Error, match="under the request id mine"):
            await send(router, [Pause(-1.0)], Call("mine"))
        assert await send(router, [Pause(0)], Call())


async def test_rounds_are_spread_over_replicas(index, servers, pauses):
    async with routing(*servers, IndexServer(index, 0)) as router:
        call = Call()
        both = [send(router, LONG_BATCH, call), send(router, LONG_BATCH, call)]
        await until(lambda: len(set(pauses)) == 2)
        call.cancelled = True
        endings = await asyncio.gather(*both, return_exceptions=True)
    assert all(isinstance(ending, errors.CancelledError) for ending in endings)


async def test_a_slow_replica_gets_few_rounds(index, servers, monkeypatch):
    slow, was_slow = IndexServer(index, 0), []

    def pause(shard, probe):
        was_slow.append(shard is slow.shard)
        time.sleep(0.1 * was_slow[-1])
        return Keys(int32s([]))

    monkeypatch.setitem(HANDLERS, Pause, pause)
    async with routing(*servers, slow) as router:
        for _ in range(100):
            await send(router, [Pause(0)], Call())
    assert sum(was_slow) < 30


async def test_shards_of_two_snapshots_make_no_graph(index, next_index):
    async with routing(IndexServer(index, 0), IndexServer(next_index, 1)) as router:
        assert router.readiness == [False]
        with pytest.raises(errors.UnavailableError, match=r"shard \d of snapshot"):
            await asyncio.to_thread(router.routes.current)


async def test_a_restarted_replica_does_not_bring_an_old_snapshot_back(index, next_index, servers):
    newer = [IndexServer(next_index, 0), IndexServer(next_index, 1)]
    async with routing(*newer, *servers, IndexServer(index, 0)) as router:
        assert router.routes.current().info.snapshot_id == open_shard(next_index, 0).info.snapshot_id


async def test_a_request_whose_snapshot_is_retired_starts_again_on_the_next(index, next_index, servers):
    async with routing(
        *servers, IndexServer(next_index, 0), retiring := IndexServer(next_index, 1)
    ) as router:
        first = [router.routes.current()]
        retiring.service.leave()
        await until(lambda: router.routes.current() is not first[0])
        result = await asyncio.to_thread(
            performed,
            lambda: first.pop() if first else router.routes.current(),
            LookupRequest("founder 1"),
            Budget(),
        )
    assert not first
    assert "founder_1" not in [entity.id for entity in result.entities]


def test_a_search_past_its_budget_is_marked_inexact(index):
    shards = LocalShards(open_snapshot(index))
    request = QueryRequest((("Jerry Yang", "Yahoo!"),), ranking="paper")
    result = performed(lambda: shards, request, Budget(seconds=0))
    assert (result.exact, result.inexact_reason) == (False, "the search ran out of time")
