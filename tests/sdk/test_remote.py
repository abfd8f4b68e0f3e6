"""The client against a server that misbehaves on cue, over real sockets."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
import trustme
from grpc_status import rpc_status

import gqbe
from gqbe.messages import to_message, to_parts, to_status
from gqbe.results import Answer
from gqbe.v1 import query_pb2_grpc
from tests.sdk.records import ADA, founders

LARGE = founders(*[Answer((ADA._replace(description="x" * 20_000), ADA), float(n), ()) for n in range(300)])


class Scripted(query_pb2_grpc.QueryServiceServicer):
    def __init__(self, *failures):
        self.failures = list(failures)
        self.seen = []

    def Query(self, request, context):  # noqa: N802
        self._fail_if_due(context)
        return to_message(founders())

    def StreamQuery(self, request, context):  # noqa: N802
        first, *rest = to_parts(LARGE)
        yield first
        self._fail_if_due(context)
        yield from rest

    def _fail_if_due(self, context):
        self.seen.append((dict(context.invocation_metadata()).get("authorization"), context.time_remaining()))
        if self.failures:
            context.abort_with_status(rpc_status.to_status(to_status(self.failures.pop(0))))


@contextmanager
def serving(service, credentials=None, address="127.0.0.1:0"):
    server = grpc.server(ThreadPoolExecutor(2))
    query_pb2_grpc.add_QueryServiceServicer_to_server(service, server)
    port = server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None).wait()


@pytest.fixture
def silent_address():
    """Accepts connections and says nothing."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture(params=["blocking", "asyncio"])
def ask(request):
    def blocking(address, k=10, **options):
        with gqbe.connect(address, **options) as graph:
            return graph.query("ada", k)

    async def awaited(address, k=10, **options):
        async with gqbe.aio.connect(address, **options) as graph:
            return await graph.query("ada", k)

    return blocking if request.param == "blocking" else lambda *a, **kw: asyncio.run(awaited(*a, **kw))


def test_a_call_has_a_deadline_by_default(ask):
    with serving(service := Scripted()) as address:
        ask(address)
        ask(address, timeout=None)
    assert 20 < service.seen[0][1] < 31
    assert service.seen[1][1] > 1e6


def test_a_silent_server_runs_out_the_deadline(ask, silent_address):
    with pytest.raises(gqbe.DeadlineExceededError):
        ask(silent_address, timeout=0.05)


def test_only_an_unavailable_server_is_asked_again(ask):
    service = Scripted(gqbe.UnavailableError("1"), gqbe.UnavailableError("2"), gqbe.OverloadedError("Full."))
    with serving(service) as address, pytest.raises(gqbe.OverloadedError, match="Full"):
        ask(address)
    assert len(service.seen) == 3


def test_a_stream_past_4_mib_that_breaks_halfway_starts_again(ask):
    with serving(Scripted(gqbe.UnavailableError("Gone."))) as address:
        assert ask(address, k=1000) == LARGE


def test_a_restart_costs_no_call():
    with serving(Scripted()) as address:
        graph = gqbe.connect(address, retry_seconds=20)
        graph.query("ada")
    with graph, ThreadPoolExecutor(1) as thread:
        pending = thread.submit(graph.query, "ada")
        threading.Event().wait(0.1)
        with serving(Scripted(), address=address):
            assert pending.result() == founders()


def test_a_server_that_stays_down_is_named(ask):
    with serving(Scripted()) as address:
        pass
    with pytest.raises(gqbe.UnavailableError, match=f"Cannot reach {address}"):
        ask(address, retry_seconds=0.1)


def test_an_error_too_long_for_trailers_keeps_its_type(ask):
    candidates = [gqbe.Entity(f"id{n}", "東京" * 10, "都" * 500) for n in range(100)]
    error = gqbe.AmbiguousNameError(
        "東" * 5000, text="東" * 4096, candidates=candidates, suggestions=["京" * 20] * 50
    )
    with serving(Scripted(error)) as address, pytest.raises(gqbe.AmbiguousNameError) as raised:
        ask(address)
    assert raised.value.candidates[0].id == "id0"


async def test_the_blocking_client_works_inside_a_running_loop():
    with serving(Scripted()) as address, gqbe.connect(address) as graph:
        assert graph.query("ada") == founders()


def test_an_asyncio_client_outlives_a_loop():
    with serving(Scripted()) as address:
        graph = gqbe.aio.connect(address)
        assert asyncio.run(graph.query("ada")) == asyncio.run(graph.query("ada")) == founders()


def test_loopback_goes_round_a_proxy(ask, monkeypatch, silent_address):
    for variable in ("no_proxy", "NO_PROXY", "no_grpc_proxy"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("grpc_proxy", f"http://{silent_address}")
    with serving(Scripted()) as address:
        assert ask(address, timeout=5) == founders()


def test_a_token_comes_from_an_argument_a_file_or_the_environment(ask, tmp_path, monkeypatch):
    (tmp_path / "token").write_text("filed\r\nolder\r\n")
    with serving(service := Scripted()) as address:
        ask(address)
        monkeypatch.setenv("GQBE_TOKEN", "ambient")
        for options in ({}, {"token": "given"}, {"token_file": tmp_path / "token"}, {"token": ""}):
            ask(address, **options)
        monkeypatch.setenv("GQBE_TOKEN_FILE", str(tmp_path / "token"))
        ask(address)
    tokens = [header and header.removeprefix("Bearer ") for header, _ in service.seen]
    assert tokens == [None, "ambient", "given", "filed", None, "filed"]


@pytest.mark.parametrize("host", ["gqbe.invalid", "localhost.invalid", "127.0.0.1.invalid", "[2001:db8::1]"])
def test_a_token_never_leaves_the_host_in_clear_text(host):
    with pytest.raises(gqbe.InvalidRequestError, match="clear text") as raised:
        gqbe.connect(f"{host}:50051", token="secret")
    assert "secret" not in str(raised.value)


def test_tls_checks_both_ends(ask, tmp_path):
    authority, stranger = trustme.CA(), trustme.CA()
    server, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("client")
    pems = {
        "ca_cert": authority.cert_pem,
        "client_cert": client.cert_chain_pems[0],
        "client_key": client.private_key_pem,
    }
    for name, pem in (pems | {"stranger": stranger.cert_pem}).items():
        pem.write_to_path(tmp_path / name)
    files = {name: tmp_path / name for name in pems}
    identity = [(server.private_key_pem.bytes(), server.cert_chain_pems[0].bytes())]
    with serving(
        Scripted(), grpc.ssl_server_credentials(identity, authority.cert_pem.bytes(), True)
    ) as address:
        assert ask(address, **files) == founders()
        for options in ({}, {"ca_cert": files["ca_cert"]}, files | {"ca_cert": tmp_path / "stranger"}):
            with pytest.raises(gqbe.UnavailableError):
                ask(address, retry_seconds=0, **options)


@pytest.mark.parametrize(
    ("address", "options", "complaint"),
    [
        ("localhost", {}, "HOST:PORT"),
        ("http://localhost:1", {}, "HOST:PORT"),
        ("localhost:99999", {}, "HOST:PORT"),
        (50051, {}, "must be text"),
        ("localhost:1", {"token": "two\nlines"}, "one line"),
        ("localhost:1", {"token_file": "absent"}, "Cannot read"),
        ("localhost:1", {"ca_cert": gqbe.__file__}, "PEM"),
        ("localhost:1", {"timeout": "5"}, "seconds"),
    ],
)
def test_bad_settings_are_refused_before_any_connection(address, options, complaint):
    with pytest.raises(gqbe.InvalidRequestError, match=complaint):
        gqbe.connect(address, **options)
