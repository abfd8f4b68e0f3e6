import json
import ssl
import urllib.request
from urllib.error import HTTPError
from urllib.parse import urlsplit

import jsonschema
import openapi_spec_validator
import pytest
import trustme
from google.protobuf import json_format

import gqbe
from gqbe.messages import from_message, to_message
from gqbe.v1.query_pb2 import QueryResponse
from gqbe_common.rpc.security import ServerSecurity
from protos import openapi
from query_server.api.web.api import MAX_BODY_BYTES
from tests.query_server.web.serving import serving

FOUNDERS = {"examples": [{"cells": ["Jerry Yang", "Yahoo!"]}], "k": 3}
FOUNDED = {"columns": [{"variable": "A"}, {"variable": "B"}], "core": [[["A", "founded", "B"]]]}


@pytest.fixture(scope="module")
def url():
    with serving() as address:
        yield address


def fetch(url, body=None, headers=None, tls=None, method=None):
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
    )
    try:
        response = opener.open(urllib.request.Request(url, data, headers or {}, method=method))
    except HTTPError as error:
        response = error
    with response:
        content = response.read()
    is_json = response.headers.get_content_type() == "application/json"
    return response.status, json.loads(content) if is_json else content, response.headers


def test_a_query_gives_the_result_of_the_sdk_in_protobufs_mapping(url):
    status, body, headers = fetch(f"{url}v1/query", FOUNDERS, {"X-Request-Id": "my-request"})
    with gqbe.open() as graph:
        expected = graph.query([("Jerry Yang", "Yahoo!")], k=3)
    result = from_message(json_format.ParseDict(body, QueryResponse()))
    assert (status, result.answers, result.query) == (200, expected.answers, expected.query)
    assert body["inexactReason"] == ""
    assert headers["X-Request-Id"] == "my-request"


def test_a_table_takes_plain_rows_and_gives_the_result_of_the_sdk(url):
    rows, refused = [["Titanic", 194], ["Interstellar", "169"]], [["Alien", 117]]
    _, body, _ = fetch(f"{url}v1/table", {"examples": rows, "counterExamples": refused})
    with gqbe.open() as graph:
        expected = to_message(graph.table(rows, counter_examples=refused))
    mapped = json_format.MessageToDict(expected, always_print_fields_with_no_presence=True)
    assert body | {"stats": None} == mapped | {"stats": None}

    edit = {"kind": "test", "operands": ["A", "is not", "Titanic"]}
    _, edited, _ = fetch(f"{url}v1/edit", {"query": body["query"], "edits": [edit]})
    _, fewer, _ = fetch(f"{url}v1/run", {"query": edited["query"]})
    assert "Interstellar" in str(fewer["rows"])
    assert "Titanic" not in str(fewer["rows"])


def test_the_description_is_valid_and_follows_the_proto(url):
    status, description, _ = fetch(f"{url}openapi.json")
    assert status == 200
    openapi_spec_validator.validate(description)
    assert description == openapi.describe(), "Run `make openapi`."


def assert_fits(description, body, document):
    """Unlike the description itself, this allows no field that it does not name."""
    schemas = {
        name: schema | {"unevaluatedProperties": name == "ErrorDetail"}
        for name, schema in description["components"]["schemas"].items()
    }
    jsonschema.validate(
        document, body["content"]["application/json"]["schema"] | {"components": {"schemas": schemas}}
    )


@pytest.mark.parametrize(
    ("method", "request_body", "expected"),
    [
        ("lookup", {"text": "kieslow"}, "Krzysztof Kieślowski"),
        ("show", {"entity": "Paris", "pageSize": 5}, "France"),
        ("query", FOUNDERS, "David Filo"),
        ("table", {"examples": [["Alien", 1979]], "where": ["B < 1950"]}, "Notorious"),
        ("run", {"saved": json.dumps(FOUNDED)}, "Larry Page"),
        ("report", {"rows": [["film", "year"], ["Alien", 1979], ["Jaws", 1975]]}, '"header": ["film"'),
        ("run", {"sql": "SELECT count(*) FROM Film"}, '"count": "1"'),
        ("edit", {"edits": [{"kind": "start", "operands": ["Film"]}]}, "number of genres"),
        ("schema", {}, "running time"),
        ("show", {"entity": "Cambridge"}, "AMBIGUOUS_NAME"),
        ("search", {"text": "hanks spielberg"}, "Saving Private Ryan"),
        ("fill", {"examples": [["France", "Paris"]], "rows": [{"cells": ["Japan", ""]}]}, "Tokyo"),
        ("info", {}, "snapshotId"),
    ],
)
def test_every_method_answers_as_described(url, method, request_body, expected):
    status, body, _ = fetch(f"{url}v1/{method}", request_body)
    assert expected in json.dumps(body, ensure_ascii=False)
    assert (status == 200) != expected.isupper()
    description = fetch(f"{url}openapi.json")[1]
    operation = description["paths"][f"/v1/{method}"]["post"]
    assert_fits(description, operation["requestBody"], request_body)
    assert_fits(description, operation["responses"]["200" if status == 200 else "default"], body)


def test_a_body_may_be_empty_or_have_the_protos_spelling(url):
    assert fetch(f"{url}v1/info", b"")[0] == 200
    assert fetch(f"{url}v1/table", {"examples": [["Alien"]], "counter_examples": [["Jaws"]]})[0] == 200


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("v1/query", FOUNDERS | {"k": 0}, 400, "k must be from 1"),
        ("v1/query", FOUNDERS | {"kk": 1}, 400, "kk"),
        ("v1/query", FOUNDERS | {"ranking": 9}, 400, "ranking"),
        ("v1/query", {"examples": ["Jerry Yang", "Yahoo!"]}, 400, "not a QueryRequest"),
        ("v1/table", {"examples": [["Titanic", None]]}, 400, "not a TableRequest"),
        ("v1/table", {"examples": [[["Titanic"]]]}, 400, "not a TableRequest"),
        ("v1/query", b'{"k": 1, "k": 2}', 400, "same field twice"),
        ("v1/query", b"{", 400, "not a QueryRequest"),
        ("v1/query", b"[1]", 400, "not a QueryRequest"),
        ("v1/query", b"null", 400, "not a QueryRequest"),
        ("v1/query", b"\xff", 400, "not a QueryRequest"),
        ("v1/query", b'{"\\ud800": 1}', 400, "not a QueryRequest"),
        ("v1/lookup", b'{"text": "\\ud800"}', 400, "not a LookupRequest"),
        pytest.param("v1/query", b"[" * 100_000, 400, "not a QueryRequest", id="deep"),
        pytest.param("v1/query", b" " * (MAX_BODY_BYTES + 1), 413, "MiB", id="large"),
        ("v1/show", {"entity": "Jerry Yung"}, 404, "Jerry Yang"),
        ("v1/query", None, 405, "POST"),
        ("v1/nothing", {}, 404, "/v1/ask"),
        ("page/%2E%2E/app.py", None, 404, "The page is at /"),
    ],
)
def test_a_mistake_gets_its_status_and_a_message(url, path, body, status, message):
    found, error, _ = fetch(url + path, body)
    assert found == status
    assert message in error["message"]


def test_an_ambiguous_name_comes_with_its_candidates(url):
    _, error, _ = fetch(f"{url}v1/show", {"entity": "Cambridge"})
    detail = error["details"][-1]
    assert detail["reason"] == "AMBIGUOUS_NAME"
    assert {each["id"] for each in detail["candidates"]} == {"cambridge_england", "cambridge_massachusetts"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "LocalHost:8080", "Origin": "http://localhost:8080"}, 200),
        ({"Host": "[::1]:8080"}, 200),
        ({"Host": "other.example:8080", "Origin": "http://other.example:8080"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "[localhost"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8080", "Origin": "http://localhost:8081"}, 403),
    ],
)
def test_only_our_own_host_and_origin_are_answered(url, headers, status):
    for path, body in (("", None), ("v1/info", {})):
        found, _, replied = fetch(url + path, body, headers)
        assert found == status
        assert "default-src 'none'" in replied["Content-Security-Policy"]
        assert "Access-Control-Allow-Origin" not in replied


def test_a_named_site_may_call_the_api_and_no_other():
    site = {"Origin": "https://app.example"}
    with serving(security=ServerSecurity(tokens=["right"]), sites=["HTTPS://App.example:443/"]) as url:
        status, _, headers = fetch(f"{url}v1/info", None, site, method="OPTIONS")
        assert (status, "authorization" in headers["Access-Control-Allow-Headers"]) == (204, True)
        for token, expected in (("right", 200), ("wrong", 401)):
            status, _, headers = fetch(f"{url}v1/info", {}, site | {"Authorization": f"Bearer {token}"})
            assert (status, headers["Access-Control-Allow-Origin"]) == (expected, site["Origin"])
        for other in ("http://app.example", "https://app.example.other.example", "null"):
            status, _, headers = fetch(f"{url}v1/info", {}, {"Origin": other})
            assert (status, headers["Access-Control-Allow-Origin"]) == (403, None)


@pytest.mark.parametrize("site", ["*", "null", "app.example", "https://app.example/page"])
def test_an_allowed_origin_is_one_site(site):
    with pytest.raises(gqbe.InvalidRequestError, match="one site"):
        serving(sites=[site])


def test_further_host_names_can_be_listed(monkeypatch):
    monkeypatch.setenv("GQBE_HTTP_NAMES", "one.example, Two.example")
    with serving() as url:
        statuses = [fetch(url, None, {"Host": f"{name}.example"})[0] for name in ("one", "two", "three")]
    assert statuses == [200, 200, 403]


def test_tls_and_the_token_guard_the_api_but_the_page_needs_no_token(tmp_path):
    authority, pem, tls = trustme.CA(), tmp_path / "server.pem", ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.configure_trust(tls)
    with serving(security=ServerSecurity(certificate=pem, key=pem, tokens=["right"])) as url:
        headers = [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer right"}]
        assert [fetch(f"{url}v1/info", {}, each, tls)[0] for each in headers] == [401, 401, 200]
        assert fetch(url, tls=tls)[0] == 200


def test_a_port_that_is_taken_is_named(url):
    address = urlsplit(url).netloc
    with pytest.raises(gqbe.Error, match=f"Cannot listen on {address}"), serving(address=address):
        pass
