"""One server under more load than it can serve, with queries that take tens of milliseconds."""

import asyncio
import statistics
import time
from collections import defaultdict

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
from tests.servers.processes import serve

pytestmark = pytest.mark.slow

WORKERS, QUEUE = 2, 8
EVERYONE = to_message(QueryRequest(tuple(CROWD_EXAMPLES), k=CROWD_SIZE))
HEAVY = to_message(QueryRequest(tuple(CROWD_EXAMPLES), k=2000)).SerializeToString()


@pytest.fixture(scope="module")
def server(crowd_index):
    with serve(crowd_index, "--workers", WORKERS, "--queue", QUEUE) as server:
        yield server


async def timed(call):
    start = time.monotonic()
    return (await call.code()).name, time.monotonic() - start


async def test_at_ten_times_its_capacity_a_server_refuses_the_excess_and_stays_healthy(
    server, record_property
):
    async with grpc.aio.insecure_channel(server.address) as channel:
        query = channel.unary_unary("/gqbe.v1.QueryService/Query")
        check = health_pb2_grpc.HealthStub(channel).Check
        service_time = min([(await timed(query(HEAVY)))[1] for _ in range(5)])
        process = psutil.Process(server.process.pid)
        memory = [process.memory_info().rss]
        queries, checks, start = [], [], time.monotonic()
        for number in range(600):
            await asyncio.sleep(start + number * service_time / 10 - time.monotonic())
            queries.append(asyncio.create_task(timed(query(HEAVY, timeout=60))))
            if number % 20 == 0:
                checks.append(asyncio.create_task(timed(check(health_pb2.HealthCheckRequest(), timeout=5))))
                memory.append(process.memory_info().rss)
        seconds = defaultdict(list)
        for code, taken in await asyncio.gather(*queries):
            seconds[code].append(taken)
        health_codes, health_seconds = zip(*await asyncio.gather(*checks), strict=True)
        assert (await timed(query(HEAVY)))[0] == "OK"

    served, refused = seconds.pop("OK"), seconds.pop("RESOURCE_EXHAUSTED")
    record_property(
        "figures",
        (
            service_time,
            len(served),
            statistics.median(served),
            statistics.median(refused),
            max(refused),
            max(health_seconds),
            max(memory) - memory[0],
        ),
    )
    assert not seconds
    assert len(refused) > len(served) > WORKERS + QUEUE
    assert statistics.median(refused) < statistics.median(served) / 4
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
