"""The pair of servers as its callers and its operator see it."""

from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, build_opener

import grpc
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

import gqbe
from gqbe.messages import from_message, to_message
from gqbe.requests import QueryRequest
from gqbe.v1.query_pb2_grpc import QueryServiceStub
from gqbe_app.local import LocalEngine
from gqbe_app.serving.warm_up import REQUESTS
from tests.servers.graphs import without_timings
from tests.servers.processes import cluster, is_serving

pytestmark = pytest.mark.slow

YAHOO = QueryRequest((("Jerry Yang", "Yahoo!"),))


def ask(server, request, *metadata):
    with grpc.insecure_channel(server.address) as channel:
        method = getattr(QueryServiceStub(channel), type(request).__name__.removesuffix("Request"))
        response, call = method.with_call(to_message(request), metadata=metadata, timeout=60)
    return from_message(response), dict(call.trailing_metadata())


def metrics_of(server):
    url = f"http://{server.address_of('metrics')}/metrics"
    with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
        families = text_string_to_metric_families(response.read().decode())
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def outcome(send):
    try:
        return without_timings(send())
    except gqbe.Error as error:
        return error.code, str(error)
    except grpc.RpcError as error:
        return error.code().name, error.details()


# This graph has no query for the report, and on a busy machine the search for one ends at its budget.
_QUICK = [each for each in REQUESTS if not getattr(each, "whole", False)]


@pytest.mark.parametrize("record", _QUICK, ids=lambda request: type(request).__name__)
def test_the_pair_answers_as_one_process_does(index, pair, record):
    expected = outcome(lambda: LocalEngine(index).send(record, None))
    assert outcome(lambda: ask(pair.query_server, record)[0]) == expected


@pytest.mark.parametrize(
    ("request_record", "advice"),
    [
        (QueryRequest(()), "Give at least one example"),
        (QueryRequest((("Yahoo!", "Google"), ("Apple",))), "Give every row the same columns"),
        (QueryRequest(YAHOO.examples, k=0), "k must be from 1"),
    ],
)
def test_a_mistake_gets_its_status_and_advice(pair, request_record, advice):
    with pytest.raises(grpc.RpcError, match=advice) as refusal:
        ask(pair.query_server, request_record)
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_a_request_id_crosses_the_hop(pair):
    result, trailers = ask(pair.query_server, YAHOO, ("x-request-id", "ticket-17"))
    assert trailers["x-request-id"] == "ticket-17"
    assert result.stats.bytes_moved > 0
    assert pair.query_server.wait_for("answered", request_id="ticket-17")["rounds"] == result.stats.rounds
    for shard, server in enumerate(pair.index_servers):
        assert server.wait_for("probed", request_id="ticket-17")["shard"] == shard


def test_an_id_unfit_for_a_log_is_replaced(pair):
    _, trailers = ask(pair.query_server, YAHOO, ("x-request-id", '", "forged": "'))
    assert trailers["x-request-id"].isalnum()


def test_both_servers_offer_health_and_reflection(pair):
    for server, service in ((pair.query_server, "QueryService"), (pair.index_servers[0], "IndexService")):
        name = f"gqbe.v1.{service}"
        assert all(is_serving(server.address, each) for each in ("", "liveness", name))
        with grpc.insecure_channel(server.address) as channel:
            reflected = ProtoReflectionDescriptorDatabase(channel)
            assert name in reflected.get_services()
            assert reflected.FindFileContainingSymbol(name).service[0].name == service
        assert not server.events("warm-up failed")


def test_metrics_count_stages_rounds_and_replicas(pair):
    ask(pair.query_server, YAHOO)
    before = metrics_of(pair.query_server)
    result, _ = ask(pair.query_server, YAHOO)
    after = metrics_of(pair.query_server)
    grown = {key: value - before.get(key, 0) for key, value in after.items()}
    assert grown["gqbe_requests_total", "OK", "Query"] == 1
    assert grown["gqbe_rounds_sum", "Query"] == result.stats.rounds
    assert grown["gqbe_inexact_results_total", "Query"] == 0
    assert all(grown["gqbe_stage_seconds_count", "Query", stage.name] == 1 for stage in result.stats.stages)
    assert [count for key, count in after.items() if key[0] == "gqbe_shard_replicas"] == [1, 1]
    assert metrics_of(pair.index_servers[0])["gqbe_index_round_seconds_count",] > 0


class Collector(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self):
        self.spans = []

    def Export(self, request, context):  # noqa: N802
        scopes = [scope for resource in request.resource_spans for scope in resource.scope_spans]
        self.spans += [span for scope in scopes for span in scope.spans]
        return trace_service_pb2.ExportTraceServiceResponse()


@pytest.fixture
def collector():
    collector, server = Collector(), grpc.server(ThreadPoolExecutor(2))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(collector, server)
    collector.url = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield collector
    server.stop(None)


def test_a_trace_spans_both_hops_by_the_rpc_conventions_and_quotes_no_user(index, collector):
    traced = ("--otlp-endpoint", collector.url)
    trace_id, caller = "ab" * 16, "cd" * 8
    with cluster(index, *traced, index_arguments=traced) as (front, shards):
        ask(front, YAHOO, ("traceparent", f"00-{trace_id}-{caller}-01"))
        with pytest.raises(grpc.RpcError, match="Jery Yang"):
            ask(front, QueryRequest((("Jery Yang", "Yahoo!"),)))
        assert [server.stop() for server in shards] == [0, 0]
        with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            ask(front, YAHOO)
        assert front.stop() == 0
    query, typo, outage = (span for span in collector.spans if span.name == "gqbe.v1.QueryService/Query")
    assert (query.trace_id.hex(), query.parent_span_id.hex()) == (trace_id, caller)
    probes = [span for span in collector.spans if span.parent_span_id == query.span_id]
    assert {span.name for span in probes} == {"gqbe.v1.IndexService/Probe"}

    for span, code, is_error in (
        (query, "OK", False),
        (typo, "NOT_FOUND", False),
        (outage, "UNAVAILABLE", True),
    ):
        attributes = {each.key: each.value.string_value for each in span.attributes}
        expected = {"rpc.system.name": "grpc", "rpc.method": span.name, "rpc.status_code": code}
        assert expected.items() <= attributes.items()
        assert (span.status.code == span.status.STATUS_CODE_ERROR) == ("error.type" in attributes) == is_error
    assert not any(b"Yang" in span.SerializeToString() for span in collector.spans)
