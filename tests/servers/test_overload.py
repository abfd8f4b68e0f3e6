"""One server under more load than it can serve, with queries that take tens of milliseconds."""

import asyncio
import statistics
import time

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import gqbe
from gqbe.messages import to_message
from gqbe.requests import QueryRequest
from gqbe.v1.query_pb2 import StreamQueryRequest
from gqbe.v1.query_pb2_grpc import QueryServiceStub
from tests.servers.graphs import CROWD_EXAMPLES, CROWD_SIZE
from tests.servers.processes import cluster, serve

pytestmark = pytest.mark.slow

WORKERS, QUEUE = 2, 8
EVERYONE = to_message(QueryRequest(tuple(CROWD_EXAMPLES), k=CROWD_SIZE))
HEAVY = to_message(QueryRequest(tuple(CROWD_EXAMPLES), k=2000)).SerializeToString()


@pytest.fixture(scope="module", params=["serve", "query-server"])
def server(request, crowd_index):
    limits = ("--workers", WORKERS, "--queue", QUEUE)
    if request.param == "serve":
        with serve(crowd_index, *limits) as server:
            yield server
    else:
        with cluster(crowd_index, *limits) as (server, _):
            yield server


def resident_bytes(server):
    process = psutil.Process(server.process.pid)
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))


async def ending(call):
    return (await call.code()).name, time.monotonic()


async def seconds_of(call):
    start = time.monotonic()
    await call
    return time.monotonic() - start


async def test_at_ten_times_its_capacity_a_server_refuses_the_excess_and_stays_healthy(server):
    async with grpc.aio.insecure_channel(server.address) as channel:
        query = channel.unary_unary("/gqbe.v1.QueryService/Query")
        check = health_pb2_grpc.HealthStub(channel).Check
        service_time = min([await seconds_of(query(HEAVY)) for _ in range(5)])
        memory = [resident_bytes(server)]
        queries, checks, start = [], [], time.monotonic()
        for number in range(600):
            await asyncio.sleep(start + number * service_time / 10 - time.monotonic())
            queries.append(asyncio.create_task(ending(query(HEAVY, timeout=60))))
            if number % 20 == 0:
                checks.append(asyncio.create_task(ending(check(health_pb2.HealthCheckRequest(), timeout=20))))
                memory.append(resident_bytes(server))
        endings = await asyncio.gather(*queries)
        health_codes = [code for code, _ in await asyncio.gather(*checks)]
        await query(HEAVY)

    codes = [code for code, _ in endings]
    assert set(codes) == {"OK", "RESOURCE_EXHAUSTED"}
    assert codes.count("RESOURCE_EXHAUSTED") > codes.count("OK") > WORKERS + QUEUE
    # A refusal does not queue, so it overtakes the last request that got in.
    overtook, admitted_until = [], 0.0
    for code, end in endings:
        if code == "OK":
            admitted_until = end
        else:
            overtook.append(end < admitted_until)
    assert statistics.mean(overtook) > 0.9
    assert set(health_codes) == {"OK"}
    assert max(memory) - memory[0] < 100 * 2**20


async def test_a_slow_query_holds_up_neither_quick_ones_nor_a_graceful_stop(crowd_index):
    with serve(crowd_index) as server:
        async with grpc.aio.insecure_channel(server.address) as channel:
            slow = channel.unary_stream("/gqbe.v1.QueryService/StreamQuery")(
                StreamQueryRequest(request=EVERYONE).SerializeToString()
            )
            first_part = asyncio.create_task(slow.read())
            await QueryServiceStub(channel).Query(to_message(QueryRequest(tuple(CROWD_EXAMPLES))))
            assert not first_part.done()
            stopping = asyncio.create_task(asyncio.to_thread(server.stop))
            await first_part
            while await slow.read() is not grpc.aio.EOF:
                pass
            assert await slow.code() == grpc.StatusCode.OK
        assert await stopping == 0


def test_a_large_result_streams_in_parts_that_any_client_accepts(crowd_index, server):
    with grpc.insecure_channel(server.address) as channel:
        parts = [
            each.part for each in QueryServiceStub(channel).StreamQuery(StreamQueryRequest(request=EVERYONE))
        ]
    assert sum(part.ByteSize() for part in parts) > 4 * 2**20
    with gqbe.open(crowd_index) as graph:
        expected = [answer.entities[0].id for answer in graph.query(CROWD_EXAMPLES, k=CROWD_SIZE).answers]
    assert [answer.entities[0].id for part in parts for answer in part.answers] == expected
